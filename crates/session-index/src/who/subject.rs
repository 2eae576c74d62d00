//! Everything that the thing asked about could mean.

use std::path::{Path, PathBuf};

use towpath_command_evidence::output::{is_commit_id, pull_request_url};
use towpath_command_evidence::resolve;
use towpath_git_evidence::{CommitFacts, GitError, Located, Repositories};
use towpath_session_model::PullRequest;

use super::WhoError;

#[derive(Default)]
pub(super) struct Subject<'t> {
    /// The repository that the question was asked in.
    pub(super) repository: Option<PathBuf>,
    pub(super) commit: Option<CommitSubject>,
    pub(super) file: Option<FileSubject>,
    /// How the URL of the pull request ends, in lower case.
    pull_request: Option<String>,
    /// A branch or a work reference.
    pub(super) word: Option<&'t str>,
}

pub(super) struct CommitSubject {
    pub(super) id: String,
    /// With its repository, if git has it.
    pub(super) found: Option<(CommitFacts, PathBuf)>,
    /// The line that led to it.
    pub(super) line: Option<u32>,
}

pub(super) struct FileSubject {
    /// As it was asked for, and with symbolic links resolved.
    pub(super) paths: Vec<PathBuf>,
    /// Its repository, and its path from the top of a checkout.
    pub(super) in_repository: Option<(PathBuf, PathBuf)>,
}

impl<'t> Subject<'t> {
    pub(super) fn read(
        thing: &'t str,
        cwd: &Path,
        repositories: &dyn Repositories,
    ) -> Result<Self, WhoError> {
        let here = if let Located::In(checkout) = repositories.locate(cwd) {
            Some(checkout)
        } else {
            None
        };
        let mut subject = Self {
            repository: here.as_ref().map(|checkout| checkout.repository.clone()),
            ..Self::default()
        };
        if thing.is_empty() {
            return Ok(subject);
        }
        if let Some(url) = pull_request_url(thing) {
            subject.pull_request = Some(url.to_ascii_lowercase());
            return Ok(subject);
        }
        let with_line = thing
            .rsplit_once(':')
            .and_then(|(path, line)| Some((resolve(Some(cwd), path)?, line.parse().ok()?)));
        if let Some((file, line)) = with_line.filter(|_| !cwd.join(thing).exists()) {
            subject.file = Some(FileSubject::new(&file, repositories));
            subject.commit = blame(&file, line, repositories).map_err(|source| WhoError {
                file,
                line,
                source,
            })?;
            return Ok(subject);
        }

        let (repository, number) = thing.rsplit_once('#').unwrap_or(("", thing));
        if let Ok(number) = number.parse::<u32>() {
            subject.pull_request = Some(
                format!("/{}/pull/{number}", repository.to_ascii_lowercase()).replace("//", "/"),
            );
        }
        subject.word = Some(thing.strip_prefix("refs/heads/").unwrap_or(thing));
        subject.file = resolve(Some(cwd), thing).map(|file| FileSubject::new(&file, repositories));
        // A branch's name means the branch, and not the commit at its tip.
        let hex = thing.to_ascii_lowercase();
        let is_revision = thing == "HEAD"
            || thing.contains(['~', '^', '@'])
            || (hex.len() >= 4 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let id = match &here {
            _ if is_commit_id(&hex) => Some(hex),
            Some(checkout) if is_revision => {
                repositories.resolve(&checkout.root, thing).ok().flatten()
            }
            _ => None,
        };
        subject.commit =
            id.map(|id| CommitSubject::new(id, subject.repository.as_deref(), None, repositories));
        Ok(subject)
    }

    pub(super) fn names(&self, pull_request: &PullRequest) -> bool {
        self.pull_request
            .as_ref()
            .is_some_and(|ending| pull_request.url.to_ascii_lowercase().ends_with(ending))
    }
}

fn blame(
    file: &Path,
    line: u32,
    repositories: &dyn Repositories,
) -> Result<Option<CommitSubject>, GitError> {
    let file = file.canonicalize().map_err(|error| GitError(error.to_string()))?;
    let checkout = match repositories.locate(file.parent().unwrap_or(&file)) {
        Located::In(checkout) => checkout,
        Located::Unreadable(_, error) => return Err(error),
        _ => return Err(GitError("it is not in a git checkout".to_owned())),
    };
    Ok(repositories
        .blame(&file, line)?
        .map(|id| CommitSubject::new(id, Some(&checkout.repository), Some(line), repositories)))
}

impl CommitSubject {
    fn new(
        id: String,
        repository: Option<&Path>,
        line: Option<u32>,
        repositories: &dyn Repositories,
    ) -> Self {
        let found = repository.and_then(|repository| {
            Some((repositories.commits(repository, &[&id]).ok()?.pop()??, repository.to_owned()))
        });
        Self { id: found.as_ref().map_or(id, |(facts, _)| facts.id.clone()), found, line }
    }
}

impl FileSubject {
    fn new(file: &Path, repositories: &dyn Repositories) -> Self {
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let in_repository = match repositories.locate(folder) {
            Located::In(checkout) | Located::Missing { around: Some(checkout), .. } => real
                .strip_prefix(&checkout.root)
                .ok()
                .map(|relative| (checkout.repository.clone(), relative.to_owned())),
            _ => None,
        };
        Self { paths: vec![file.to_owned(), real], in_repository }
    }
}
