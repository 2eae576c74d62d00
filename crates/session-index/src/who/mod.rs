//! From a commit, a line, a file, a branch, a pull request or a work reference back to sessions.

mod subject;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::{CommitProof, GitError, RecorderState, Trail};
use towpath_session_model::{Relation, Session, Warning};

use crate::Snapshot;
use crate::filter::was_on_branch;
use subject::{CommitSubject, FileSubject, Subject};

/// The sessions behind something.
#[derive(Clone, Debug)]
pub struct Attribution {
    /// The commit that it names, or that last changed its line.
    pub commit: Option<String>,
    /// The sessions, the maker first.
    pub sessions: Vec<Involved>,
    /// The problems met.
    pub warnings: Vec<Warning>,
}

/// A session that is tied to something.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Involved {
    /// The session.
    #[serde(flatten)]
    pub session: Session,
    /// How closely it is tied.
    pub involvement: Involvement,
    /// Why, for a person to read.
    pub reason: String,
}

/// How closely a session is tied to something, from the closest tie to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Involvement {
    /// It made the commit, the branch or the pull request.
    Created,
    /// It may have made the commit, and so may someone else.
    PossiblyCreated,
    /// It changed the file, or committed on the branch.
    Modified,
    /// It worked on the branch, or under the reference.
    WorkedOn,
    /// It read the file, or named the commit or the pull request.
    Referenced,
}

/// A line could not be traced.
#[derive(Debug, thiserror::Error)]
#[error("cannot trace line {line} of {}: {source}", file.display())]
pub struct WhoError {
    /// The file.
    pub file: PathBuf,
    /// The line.
    pub line: u32,
    /// Why not.
    pub source: GitError,
}

struct Tie {
    involvement: Involvement,
    reason: String,
    /// For a commit that the session made, how that is known.
    proof: Option<CommitProof>,
}

impl Tie {
    fn new(involvement: Involvement, reason: String) -> Self {
        Self { involvement, reason, proof: None }
    }
}

impl Snapshot<'_> {
    /// Finds the sessions behind a commit or revision, `PATH`, `PATH:LINE`, a branch, a pull request's
    /// URL or number, or a work reference. Every reading that fits is tried. Paths start from `cwd`.
    pub fn who(&self, thing: &str, cwd: &Path) -> Result<Attribution, WhoError> {
        let mut sessions = self.assemble_all(&Vec::from_iter(0..self.groups.len()));
        let subject = Subject::read(thing, cwd, self.repositories)?;
        let ties = self.place_all(&mut sessions, |index, session, trail| {
            let ties = ties(&subject, self, index, session, trail);
            let is_here = subject.repository.as_deref().is_some_and(|here| {
                trail.workspaces().any(|(_, repository)| repository == Some(here))
            });
            (!ties.is_empty()).then_some((ties, is_here))
        });
        let mut found: Vec<_> = sessions
            .into_iter()
            .zip(ties)
            .filter_map(|((_, session), ties)| Some((session, ties?)))
            .collect();

        // A printed id settles who made a commit. Sessions that only the reflog points to share the doubt.
        let with_proof = |proof| {
            found
                .iter()
                .flat_map(|(_, (ties, _))| ties)
                .filter(|tie| tie.proof == Some(proof))
                .count()
        };
        let printed = with_proof(CommitProof::Receipt);
        let logged = with_proof(CommitProof::Reflog);
        for (_, (ties, _)) in &mut found {
            ties.retain(|tie| printed == 0 || tie.proof != Some(CommitProof::Reflog));
            for tie in
                ties.iter_mut().filter(|tie| logged > 1 && tie.proof == Some(CommitProof::Reflog))
            {
                tie.involvement = Involvement::PossiblyCreated;
                tie.reason += ", but so was another session";
            }
            ties.sort_by_key(|tie| tie.involvement);
        }
        found.retain(|(_, (ties, _))| !ties.is_empty());
        found.sort_by_key(|(session, (ties, is_here))| {
            (ties[0].involvement, !is_here, Reverse(session.last_activity_at))
        });
        let involve = |(session, (ties, _)): (Session, (Vec<Tie>, bool))| Involved {
            session,
            involvement: ties[0].involvement,
            reason: ties.into_iter().map(|tie| tie.reason).collect::<Vec<_>>().join("; "),
        };
        Ok(Attribution {
            commit: subject.commit.and_then(|commit| commit.found).map(|(facts, _)| facts.id),
            sessions: found.into_iter().map(involve).collect(),
            warnings: self.warnings(),
        })
    }
}

fn ties(
    subject: &Subject<'_>,
    snapshot: &Snapshot<'_>,
    index: usize,
    session: &Session,
    trail: &Trail<'_>,
) -> Vec<Tie> {
    let mut ties: Vec<Tie> =
        subject.commit.iter().filter_map(|commit| commit_tie(commit, trail)).collect();
    for pull_request in
        trail.pull_requests().iter().filter(|pull_request| subject.names(pull_request))
    {
        ties.push(match pull_request.relation {
            Relation::Created => {
                Tie::new(Involvement::Created, format!("opened {}", pull_request.url))
            }
            Relation::OnBranch => Tie::new(
                Involvement::WorkedOn,
                format!("worked on the branch of {}", pull_request.url),
            ),
            _ => Tie::new(Involvement::Referenced, format!("mentioned {}", pull_request.url)),
        });
    }
    ties.extend(file_tie(subject, snapshot, index, trail));
    let Some(word) = subject.word else { return ties };
    if was_on_branch(trail, word) {
        ties.push(if trail.has_created_branch(word) {
            Tie::new(Involvement::Created, format!("created branch {word}"))
        } else if trail.has_committed_on(word) {
            Tie::new(Involvement::Modified, format!("committed on branch {word}"))
        } else {
            Tie::new(Involvement::WorkedOn, format!("worked on branch {word}"))
        });
    }
    let references =
        trail.work_refs(&snapshot.scanner.catalog.options.work_refs, session.title.as_deref());
    if let Some(reference) =
        references.iter().find(|reference| reference.eq_ignore_ascii_case(word))
    {
        ties.push(if trail.has_modified() {
            Tie::new(Involvement::WorkedOn, format!("mentioned {reference}, and made changes"))
        } else {
            Tie::new(Involvement::Referenced, format!("mentioned {reference}"))
        });
    }
    ties
}

fn commit_tie(commit: &CommitSubject, trail: &Trail<'_>) -> Option<Tie> {
    let short = |id: &str| id.chars().take(8).collect::<String>();
    let name = short(&commit.id)
        + &commit.line.map(|line| format!(", which last changed line {line}")).unwrap_or_default();
    if let Some((proof, is_ambiguous)) = trail.made_commit(&commit.id) {
        let (involvement, reason) = match (proof, is_ambiguous) {
            (CommitProof::Reflog, false) => {
                (Involvement::Created, format!("was committing when the reflog shows {name}"))
            }
            (CommitProof::Reflog, true) => (
                Involvement::PossiblyCreated,
                format!("was committing when the reflog shows {name}, which may be someone else's"),
            ),
            _ => (Involvement::Created, format!("made commit {name}")),
        };
        return Some(Tie { involvement, reason, proof: Some(proof) });
    }
    let original =
        commit.found.as_ref().and_then(|(facts, repository)| trail.original_of(facts, repository));
    match original {
        Some(original) => Some(Tie::new(
            Involvement::Created,
            format!("made commit {}, since rewritten as {name}", short(&original)),
        )),
        None => trail
            .mentions_commit(&commit.id)
            .then(|| Tie::new(Involvement::Referenced, format!("mentioned commit {name}"))),
    }
}

fn file_tie(
    subject: &Subject<'_>,
    snapshot: &Snapshot<'_>,
    index: usize,
    trail: &Trail<'_>,
) -> Option<Tie> {
    let FileSubject { paths, in_repository } = subject.file.as_ref()?;
    // The same file of the repository, in whichever worktree the session used.
    let twins = trail.workspaces().filter_map(|(root, repository)| {
        let (wanted, relative) = in_repository.as_ref()?;
        repository
            .map_or(root.starts_with(wanted), |repository| repository == wanted)
            .then(|| root.join(relative))
    });
    let paths: Vec<PathBuf> = paths.iter().cloned().chain(twins).collect();
    // File lists are loaded only for the sessions that were anywhere near.
    if !paths.iter().any(|path| trail.may_have_used(path)) {
        return None;
    }
    let progress: Vec<RecorderState> = snapshot
        .working_files(index)
        .filter_map(|file| Some(snapshot.scanner.detail(file)?.progress))
        .collect();
    let tie = |involvement, verb: &str, files: Vec<&Path>| {
        let mut files: Vec<&Path> = files
            .into_iter()
            .filter(|file| paths.iter().any(|path| file.starts_with(path)))
            .collect();
        files.sort_unstable();
        files.dedup();
        let more =
            if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
        Some(Tie::new(involvement, format!("{verb} {}{more}", files.first()?.display())))
    };
    tie(
        Involvement::Modified,
        "modified",
        progress.iter().flat_map(RecorderState::files_modified).collect(),
    )
    .or_else(|| {
        tie(
            Involvement::Referenced,
            "read",
            progress.iter().flat_map(RecorderState::files_read).collect(),
        )
    })
}
