//! Everything that the thing asked about could mean.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use towpath_command_evidence::output::{is_commit_id, pull_request_url};
use towpath_command_evidence::resolve;
use towpath_git_evidence::{
    BlamedFile, ChangedFile, ChangedLine, Changeset, Checkout, CommitFacts, CommitRange, CutList,
    GitError, Located, Repositories,
};
use towpath_session_model::{PullRequest, Warning, WarningKind};

use super::WhoError;

#[derive(Default)]
pub(super) struct Subject<'t> {
    /// The repository that the question was asked in.
    pub(super) repository: Option<PathBuf>,
    pub(super) commit: Option<CommitSubject>,
    pub(super) content: Option<Content>,
    pub(super) file: Option<FileSubject>,
    pub(super) line: Option<u32>,
    /// How the URL of the pull request ends, in lower case.
    pull_request: Option<String>,
    /// A branch or a work reference.
    pub(super) word: Option<&'t str>,
    pub(super) warning: Option<Warning>,
}

pub(super) struct CommitSubject {
    pub(super) id: String,
    /// With its repository, if git has it.
    pub(super) found: Option<(CommitFacts, PathBuf)>,
}

/// The lines whose writers are wanted.
pub(super) struct Content {
    pub(super) repository: PathBuf,
    /// The commit's, or those of the file.
    pub(super) changeset: Changeset,
    /// The line that was asked about: the index of its file there, and its number.
    pub(super) line: Option<(usize, u32)>,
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
            .filter(|(path, _)| !path.contains(':') || cwd.join(path).exists())
            .and_then(|(path, line)| Some((resolve(Some(cwd), path)?, line.parse().ok()?)));
        if let Some((file, line)) = with_line.filter(|_| !cwd.join(thing).exists()) {
            subject.file = Some(FileSubject::new(&file, repositories));
            subject.line = Some(line);
            let read = subject.read_line(&file, line, repositories);
            read.map_err(|source| WhoError { file, line: Some(line), source })?;
            return Ok(subject);
        }
        let refuse = |reason: &str| WhoError {
            file: thing.into(),
            line: None,
            source: GitError(reason.to_owned()),
        };
        if !cwd.join(thing).exists()
            && thing.split_once(':').is_some_and(|(path, _)| cwd.join(path).is_file())
        {
            return Err(refuse("give one line, as in PATH:40"));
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
        if let Some(id) = id {
            subject.read_commit(id, subject.repository.clone(), repositories);
        } else if thing.split(['~', '^']).next() == Some("HEAD") {
            return Err(refuse("there is no such commit here"));
        } else {
            subject.content = subject.file.as_ref().and_then(FileSubject::content);
        }
        Ok(subject)
    }

    fn read_commit(
        &mut self,
        id: String,
        repository: Option<PathBuf>,
        repositories: &dyn Repositories,
    ) {
        let repository =
            repository.filter(|repository| repositories.has_commits(repository, &[&id]) == [true]);
        let mut found = None;
        if let Some(repository) = repository {
            match repositories.changesets(&repository, CommitRange::One(&id)) {
                Ok(mut changesets) => {
                    let changeset = changesets.pop().unwrap_or_default();
                    found = changeset.commit.clone().map(|facts| (facts, repository.clone()));
                    self.content = Some(Content { repository, changeset, line: None });
                }
                Err(error) => {
                    let message = format!(
                        "the lines of commit {id:.8} cannot be read, so their writers are left out: {error}"
                    );
                    self.warning = Some(Warning::new(WarningKind::Git, &repository, message));
                    let facts = repositories
                        .commits(&repository, &[&id])
                        .ok()
                        .and_then(|mut found| found.pop()?);
                    found = facts.map(|facts| (facts, repository));
                }
            }
        }
        let id = found.as_ref().map_or(id, |(facts, _)| facts.id.clone());
        self.commit = Some(CommitSubject { id, found });
    }

    fn read_line(
        &mut self,
        file: &Path,
        number: u32,
        repositories: &dyn Repositories,
    ) -> Result<(), GitError> {
        let (checkout, path) = locate_file(file, repositories)?;
        let repository = checkout.repository.clone();
        let mut blamed = repositories.blame(&checkout.root, &path, Some(number))?;
        let mut line = 0;
        self.warning = shallow_warning(&blamed, &repository);
        let source = blamed.sources.first().filter(|source| !source.is_cut_off);
        match source.and_then(|source| source.commit.as_ref()) {
            Some(commit) => {
                self.read_commit(commit.id.clone(), Some(repository.clone()), repositories)
            }
            None => {
                // The lines around it tell whose a brace is, and whether a match is chance.
                blamed = repositories.blame(&checkout.root, &path, None)?;
                line = number as usize - 1;
            }
        }
        let Some(line) = blamed.lines.get(line) else { return Ok(()) };
        let path = &blamed.sources[line.source].path;
        let has_line = |file: &ChangedFile| {
            file.path == *path
                && file.added.iter().any(|added| added.number == line.original_number)
        };
        let place = self
            .content
            .as_ref()
            .and_then(|content| content.changeset.files.iter().position(has_line));
        if place.is_none() && self.content.is_none() {
            let changeset = blamed.changesets().swap_remove(line.source);
            self.content =
                Some(Content { repository, changeset, line: Some((0, line.original_number)) });
        } else if let Some(content) = &mut self.content {
            // Git's diff and its blame can align a file in different ways.
            let files = &mut content.changeset.files;
            let place = place.unwrap_or_else(|| {
                files.append(&mut blamed.changesets().swap_remove(line.source).files);
                files.len() - 1
            });
            content.line = Some((place, line.original_number));
        }
        Ok(())
    }

    /// What the reasons call the commit.
    pub(super) fn commit_name(&self) -> String {
        let id = self.commit.as_ref().map_or("", |commit| &commit.id);
        match self.line {
            Some(line) => format!("{id:.8}, which last changed line {line}"),
            None => format!("{id:.8}"),
        }
    }

    /// The bounded lists that it is looked for in.
    pub(super) fn lists(&self) -> impl Iterator<Item = CutList> {
        let lists = [
            (CutList::Commits, self.commit.is_some()),
            (CutList::Files, self.file.is_some() && self.commit.is_none()),
            (CutList::PullRequests, self.pull_request.is_some()),
            (CutList::Branches, self.word.is_some() && self.commit.is_none()),
            (CutList::WorkRefs, self.word.is_some() && self.commit.is_none()),
        ];
        lists.into_iter().filter_map(|(list, is_searched)| is_searched.then_some(list))
    }

    pub(super) fn names(&self, pull_request: &PullRequest) -> bool {
        self.pull_request
            .as_ref()
            .is_some_and(|ending| pull_request.url.to_ascii_lowercase().ends_with(ending))
    }
}

pub(super) fn shallow_warning(blamed: &BlamedFile, repository: &Path) -> Option<Warning> {
    let last = blamed.sources.iter().find(|source| source.is_cut_off)?.commit.as_ref()?;
    let message = format!(
        "this shallow clone ends at {:.8}, so lines of that commit may be older; `git fetch --unshallow` gets the rest",
        last.id
    );
    Some(Warning::new(WarningKind::Git, repository, message))
}

/// The checkout that a file is in, and its path from the top of that, with links resolved.
pub(super) fn locate_file(
    file: &Path,
    repositories: &dyn Repositories,
) -> Result<(Arc<Checkout>, PathBuf), GitError> {
    let file = file.canonicalize().map_err(|error| GitError(error.to_string()))?;
    let outside = || GitError("it is not in a git checkout".to_owned());
    let folder = if file.is_dir() { &file } else { file.parent().unwrap_or(&file) };
    match repositories.locate(folder) {
        Located::In(checkout) => {
            let path = file.strip_prefix(&checkout.root).map_err(|_| outside())?.to_owned();
            Ok((checkout, path))
        }
        Located::Unreadable(_, error) => Err(error),
        _ => Err(outside()),
    }
}

impl FileSubject {
    /// Its lines as they are now, which tie it to the sessions whose folders have gone.
    fn content(&self) -> Option<Content> {
        let (repository, path) = self.in_repository.clone()?;
        let file = &self.paths[0];
        file.metadata()
            .ok()
            .filter(|file| file.is_file() && file.len() <= BlamedFile::MAX_BYTES)?;
        let text = std::fs::read_to_string(file).ok()?;
        let added = (1..).zip(text.lines()).map(|(number, text)| ChangedLine::new(number, text));
        let files = vec![ChangedFile { path, added: added.collect(), removed: Vec::new() }];
        Some(Content { repository, changeset: Changeset { commit: None, files }, line: None })
    }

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
