//! From a commit, a line, a file, a branch, a pull request or a work reference back to sessions.

mod agent_trace;
mod blame;
mod claims;
mod files;
mod subject;
mod writers;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::authorship::{Credit, Search, Share, Sighting, Sightings, WINDOW};
use towpath_git_evidence::{GitError, Trail};
use towpath_platform::parallel;
use towpath_session_model::{Message, PullRequest, Relation, Session, Warning, WarningKind};

use crate::Snapshot;
use crate::filter::was_on_branch;
pub use agent_trace::AgentTrace;
pub use blame::{BlamedSession, FileBlame, LineRun, Provenance};
use claims::Claim;
use subject::Subject;

/// The sessions behind something.
#[derive(Clone, Debug)]
pub struct Attribution {
    /// The commit that it names, or that last changed its line.
    pub commit: Option<String>,
    /// The sessions: a line's writer first, and then the closest tie.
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
    /// Its part of the commit's lines, if it wrote some.
    pub lines: Option<LineShare>,
    /// What it was told before it wrote the line, cut at 2,000 characters. It is null for any other session,
    /// with content off, and once the transcript is gone.
    pub prompt: Option<Message>,
}

impl Involved {
    pub(crate) fn new(session: Session, involvement: Involvement, reason: String) -> Self {
        Self { session, involvement, reason, lines: None, prompt: None }
    }
}

/// A session's part of the lines that a commit adds, or if it adds none that say much, of those it removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LineShare {
    /// How many its edits account for.
    pub written: usize,
    /// How many there are, without those that were only moved or indented within a file.
    pub total: usize,
}

/// How closely a session is tied to something, from the closest tie to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Involvement {
    /// It made the commit, the branch or the pull request.
    Created,
    /// It wrote the line, or some of the commit's lines, whoever committed them.
    Wrote,
    /// It may have made the commit, and so may someone else.
    PossiblyCreated,
    /// It rebased, picked or amended a commit that it is not the author of.
    Replayed,
    /// It changed the file, committed on the branch, or wrote lines that may be in the commit by chance.
    Modified,
    /// It worked on the branch, or under the reference.
    WorkedOn,
    /// It read the file, or named the commit or the pull request.
    Referenced,
}

/// A line, a file or a commit could not be traced.
#[derive(Debug, thiserror::Error)]
#[error("cannot trace {}{}: {source}", line.map(|line| format!("line {line} of ")).unwrap_or_default(), file.display())]
pub struct WhoError {
    /// The file, or the revision as it was typed.
    pub file: PathBuf,
    /// The line, if one was asked about.
    pub line: Option<u32>,
    /// Why not.
    pub source: GitError,
}

struct Tie {
    involvement: Involvement,
    reason: String,
}

impl Tie {
    fn new(involvement: Involvement, reason: String) -> Self {
        Self { involvement, reason }
    }
}

/// What one session has to do with the subject, before it is compared with the others.
#[derive(Default)]
struct Findings {
    ties: Vec<Tie>,
    file_tie: Option<Tie>,
    claim: Claim,
    sightings: Vec<Sighting>,
    is_here: bool,
    /// A list in which the subject could be was cut.
    is_cut: bool,
}

impl Snapshot<'_> {
    /// Finds the sessions behind a commit or revision, `PATH`, `PATH:LINE`, a branch, a pull request's
    /// URL or number, or a work reference. Every reading that fits is tried. Paths start from `cwd`.
    pub fn who(&self, thing: &str, cwd: &Path) -> Result<Attribution, WhoError> {
        let (mut sessions, subject) = parallel::join(
            || self.assemble_every(),
            || Subject::read(thing, cwd, self.repositories),
        );
        let subject = subject?;
        let search = Search::new(subject.content.as_ref().map(|content| &content.changeset));
        if !search.is_empty() {
            self.catch_up_edits(0..sessions.len());
        }
        let findings = self.place_all(&mut sessions, |index, session, trail| {
            Some(self.findings(&subject, &search, index, session, trail))
        });
        let mut findings = Vec::from_iter(findings.into_iter().map(Option::unwrap_or_default));

        let sightings = findings.iter_mut().enumerate().flat_map(|(index, found)| {
            found.sightings.drain(..).map(move |sighting| (index, sighting))
        });
        let sightings = Sightings::from_iter(sightings);
        let credit = subject.content.as_ref().map(|content| sightings.credit(&content.changeset));
        let line = subject.content.as_ref().and_then(|content| content.line);
        let line_writer = credit
            .as_ref()
            .zip(line)
            .and_then(|(credit, (file, number))| credit.writer_of(file, number));
        if let Some(commit) = &subject.commit {
            let claims = Vec::from_iter(findings.iter().map(|found| &found.claim).enumerate());
            for (index, tie) in claims::settle(&claims, &commit.id, &subject.commit_name()) {
                findings[index].ties.push(tie);
            }
        }

        let mut warnings = self.warnings();
        warnings.extend(subject.warning.clone());
        let is_of_file = subject.commit.is_none() && subject.line.is_none();
        let is_committed =
            subject.content.as_ref().is_some_and(|content| content.changeset.commit.is_some());
        let mut ranked = Vec::new();
        for ((index, session), mut found) in sessions.into_iter().zip(findings) {
            let share = credit.as_ref().and_then(|credit| {
                Some((credit, credit.shares.iter().find(|share| share.writer == index)?))
            });
            if let Some((_, share)) = share.filter(|(_, share)| is_of_file && share.is_firm()) {
                let reason =
                    format!("wrote {} of its lines, in a folder that has gone", share.lines);
                found.file_tie.get_or_insert(Tie::new(Involvement::Modified, reason));
            }
            // Uncommitted lines elsewhere in the file say nothing of this one.
            let share = share.filter(|_| subject.commit.is_some());
            let origin =
                line_writer.filter(|(writer, _)| *writer == index).map(|(_, origin)| origin);
            if let Some(number) = subject.line.filter(|_| origin.is_some()) {
                let state = if is_committed { "" } else { ", which is not committed" };
                found
                    .ties
                    .insert(0, Tie::new(Involvement::Wrote, format!("wrote line {number}{state}")));
            }
            if let Some((credit, share)) = share {
                let is_named_already = found.claim.is_made();
                found.ties.push(share_tie(
                    credit,
                    share,
                    (!is_named_already).then(|| subject.commit_name()),
                ));
            }
            found.ties.extend(found.file_tie.filter(|_| origin.is_none()));
            if found.is_cut && found.ties.is_empty() {
                warnings.push(cut_warning(&session));
            }
            let Some(involvement) = found.ties.iter().map(|tie| tie.involvement).min() else {
                continue;
            };
            found.ties.sort_by_key(|tie| tie.involvement.max(Involvement::Wrote));
            let lines = share.map_or(0, |(_, share)| share.lines);
            let rank = (
                origin.is_none(),
                // Every project has a `main` and a pull request 7.
                subject.content.is_none() && subject.word.is_some() && !found.is_here,
                involvement,
                Reverse(lines),
                !found.is_here,
                Reverse(session.last_activity_at),
            );
            let reasons = Vec::from_iter(found.ties.into_iter().map(|tie| tie.reason));
            let mut involved = Involved::new(session, involvement, reasons.join("; "));
            involved.lines = share
                .map(|(credit, share)| LineShare { written: share.lines, total: credit.total });
            involved.prompt = origin.and_then(|origin| self.prompt_before(index, origin));
            ranked.push((rank, involved));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        Ok(Attribution {
            commit: subject.commit.and_then(|commit| commit.found).map(|(facts, _)| facts.id),
            sessions: ranked.into_iter().map(|(_, involved)| involved).collect(),
            warnings,
        })
    }

    fn findings(
        &self,
        subject: &Subject<'_>,
        search: &Search,
        index: usize,
        session: &Session,
        trail: &Trail<'_>,
    ) -> Findings {
        let mut found = Findings::default();
        if let Some(here) = subject.repository.as_deref() {
            found.is_here = trail.workspaces().any(|(_, repository)| repository == Some(here));
        }
        if let Some(commit) = &subject.commit {
            let facts = commit.found.as_ref().map(|(facts, repository)| (facts, &**repository));
            found.claim = Claim::of(trail, &commit.id, facts);
        }
        if let Some(content) = subject.content.as_ref().filter(|_| !search.is_empty()) {
            let edits = self.edits(index).unwrap_or_default();
            found.sightings = self.sightings(search, &content.repository, &edits, trail);
        }
        found.file_tie = subject.file.as_ref().and_then(|file| self.file_tie(file, index, trail));
        found.ties = pull_request_ties(subject, trail);
        if let Some(word) = subject.word {
            found.ties.extend(branch_tie(word, trail));
            found.ties.extend(self.reference_tie(word, session, trail));
        }
        let is_near = found.is_here || subject.repository.is_none();
        found.is_cut = is_near && subject.lists().any(|list| trail.is_cut(list));
        found
    }

    fn reference_tie(&self, word: &str, session: &Session, trail: &Trail<'_>) -> Option<Tie> {
        let references =
            trail.work_refs(&self.scanner.catalog.options.work_refs, session.title.as_deref());
        let reference = references.iter().find(|reference| reference.eq_ignore_ascii_case(word))?;
        Some(if trail.has_modified() {
            Tie::new(Involvement::WorkedOn, format!("mentioned {reference}, and made changes"))
        } else {
            Tie::new(Involvement::Referenced, format!("mentioned {reference}"))
        })
    }
}

fn share_tie(credit: &Credit<usize>, share: &Share<usize>, commit: Option<String>) -> Tie {
    let verb = if credit.is_removal { "removed" } else { "wrote" };
    let noun = if credit.total == 1 { "line" } else { "lines" };
    let place = commit.map(|name| format!(" of commit {name}")).unwrap_or_default();
    let what = format!("{} of {} {noun}{place}", share.lines, credit.total);
    if share.is_named {
        Tie::new(Involvement::Wrote, format!("{verb} {what}"))
    } else if share.is_old {
        let days = WINDOW.as_secs() / 86_400;
        Tie::new(
            Involvement::Modified,
            format!("made edits that match {what}, but not in the {days} days before it"),
        )
    } else {
        Tie::new(Involvement::Modified, format!("made edits that match only {what}"))
    }
}

fn pull_request_ties(subject: &Subject<'_>, trail: &Trail<'_>) -> Vec<Tie> {
    let named = trail.pull_requests().iter().filter(|pull_request| subject.names(pull_request));
    let tie = |pull_request: &PullRequest| {
        let (involvement, verb) = match pull_request.relation {
            Relation::Created => (Involvement::Created, "opened"),
            Relation::OnBranch => (Involvement::WorkedOn, "worked on the branch of"),
            Relation::Referenced => (Involvement::Referenced, "mentioned"),
        };
        Tie::new(involvement, format!("{verb} {}", pull_request.url))
    };
    named.map(tie).collect()
}

fn branch_tie(name: &str, trail: &Trail<'_>) -> Option<Tie> {
    if !was_on_branch(trail, name) {
        return None;
    }
    Some(if trail.has_created_branch(name) {
        Tie::new(Involvement::Created, format!("created branch {name}"))
    } else if trail.has_committed_on(name) {
        Tie::new(Involvement::Modified, format!("committed on branch {name}"))
    } else {
        Tie::new(Involvement::WorkedOn, format!("worked on branch {name}"))
    })
}

fn cut_warning(session: &Session) -> Warning {
    let path = session.transcripts.last().or(session.launch_cwd.as_ref()).cloned();
    let message = format!(
        "session {} did too much for all of it to be kept, and may be left out",
        session.short_id
    );
    Warning::new(WarningKind::Truncated, path.unwrap_or_default(), message)
}
