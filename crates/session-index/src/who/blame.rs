//! The session behind each line of a file, or of a commit.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_git_evidence::authorship::{Credit, Search, Sightings};
use towpath_git_evidence::{Changeset, GitError};
use towpath_platform::parallel;
use towpath_session_model::{Session, SessionKey, Warning, lossy_path};

use super::claims::{self, Claim};
use super::subject::{Subject, locate_file, shallow_warning};
use super::{Involvement, WhoError};
use crate::Snapshot;

/// The sessions behind the lines of some files.
#[derive(Clone, Debug)]
pub struct Provenance {
    /// The commit in which the lines have these numbers. None if a file has uncommitted changes.
    pub revision: Option<String>,
    /// The files.
    pub files: Vec<FileBlame>,
    /// Every session that a run names, the one with the most lines first.
    pub sessions: Vec<BlamedSession>,
    /// The problems met.
    pub warnings: Vec<Warning>,
}

/// One file of a [`Provenance`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FileBlame {
    /// Its path from the top of its checkout.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// Its lines, in order.
    pub runs: Vec<LineRun>,
}

/// Lines in a row that have one commit and one session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LineRun {
    /// The first, counting from 1.
    pub start_line: u32,
    /// The last.
    pub end_line: u32,
    /// The commit that last changed them, unless they are not committed.
    pub commit: Option<String>,
    /// The session, as `harness:id`, if one is known.
    pub session: Option<SessionKey>,
    /// `wrote` if one of its edits has these lines, else `created`: it made the commit.
    pub involvement: Option<Involvement>,
    /// The model that wrote them, as `maker/name` if its maker is known.
    pub model: Option<String>,
    /// Their text, without line ends.
    pub lines: Vec<String>,
}

/// A session in the legend of a file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BlamedSession {
    /// The session.
    #[serde(flatten)]
    pub session: Session,
    /// How many of the lines it wrote.
    pub lines_written: usize,
    /// How many more are in commits that it made.
    pub lines_committed: usize,
}

/// Who wrote and who made each of some changesets.
struct Authors<'c> {
    snapshot: &'c Snapshot<'c>,
    changesets: &'c [Changeset],
    sessions: Vec<(usize, Session)>,
    credits: Vec<Credit<usize>>,
    makers: Vec<Option<usize>>,
}

impl Snapshot<'_> {
    /// The session behind each line of a file as it is now. A relative path starts from `cwd`.
    pub fn blame(&self, file: &Path, cwd: &Path) -> Result<Provenance, WhoError> {
        self.blame_lines(&cwd.join(file), None)
    }

    /// The same for `PATH`, for `PATH:LINE`, or for the lines that a commit adds. Those have no text.
    pub fn provenance(&self, thing: &str, cwd: &Path) -> Result<Provenance, WhoError> {
        let subject = Subject::read(thing, cwd, self.repositories)?;
        let file = subject.file.as_ref().map(|file| &file.paths[0]);
        if let Some(file) = file.filter(|file| subject.line.is_some() || file.exists()) {
            return self.blame_lines(file, subject.line);
        }
        let Some(content) = subject.content else {
            let reason = subject
                .warning
                .map_or("it is no commit, file or line here".to_owned(), |warning| warning.message);
            return Err(WhoError { file: thing.into(), line: None, source: GitError(reason) });
        };
        let changesets = [content.changeset];
        let authors = self.authors(&content.repository, &changesets);
        let mut files = Vec::new();
        for (index, file) in
            changesets[0].files.iter().enumerate().filter(|(_, file)| !file.added.is_empty())
        {
            let lines =
                file.added.iter().map(|line| authors.run(0, index, line.number, line.number));
            files.push(FileBlame { path: file.path.clone(), runs: joined(lines) });
        }
        Ok(self.provenance_of(files, subject.commit.map(|commit| commit.id), authors))
    }

    fn blame_lines(&self, file: &Path, only: Option<u32>) -> Result<Provenance, WhoError> {
        let failed = |source| WhoError { file: file.to_owned(), line: only, source };
        let (checkout, path) = locate_file(file, self.repositories).map_err(failed)?;
        let find_revision = || {
            let is_committed = self.repositories.is_committed(&checkout.root, &path).ok()?;
            self.repositories.resolve(&checkout.root, "HEAD").ok()?.filter(|_| is_committed)
        };
        let (blamed, revision) =
            parallel::join(|| self.repositories.blame(&checkout.root, &path, None), find_revision);
        let blamed = blamed.map_err(failed)?;
        let revision =
            revision.filter(|_| blamed.sources.iter().all(|source| source.commit.is_some()));
        let changesets = blamed.changesets();
        let mut authors = self.authors(&checkout.repository, &changesets);
        for (maker, source) in authors.makers.iter_mut().zip(&blamed.sources) {
            *maker = maker.filter(|_| !source.is_cut_off);
        }
        let warning = shallow_warning(&blamed, &checkout.repository);
        let lines =
            (1..).zip(blamed.lines).filter(|(number, _)| only.is_none_or(|only| only == *number));
        let runs = joined(lines.map(|(number, line)| LineRun {
            lines: vec![line.text],
            ..authors.run(line.source, 0, line.original_number, number)
        }));
        let mut provenance = self.provenance_of(vec![FileBlame { path, runs }], revision, authors);
        provenance.warnings.extend(warning);
        Ok(provenance)
    }

    fn authors<'c>(&'c self, repository: &Path, changesets: &'c [Changeset]) -> Authors<'c> {
        let search = Search::new(changesets);
        let mut sessions = self.assemble_every();
        self.catch_up_edits(0..sessions.len());
        let found = self.place_all(&mut sessions, |index, _, trail| {
            let commits = changesets
                .iter()
                .enumerate()
                .filter_map(|(at, changeset)| Some((at, changeset.commit.as_ref()?)));
            let claims = commits
                .map(|(at, commit)| (at, Claim::of(trail, &commit.id, Some((commit, repository)))));
            let edits = self.edits(index).unwrap_or_default();
            Some((
                Vec::from_iter(claims.filter(|(_, claim)| claim.is_made())),
                self.sightings(&search, repository, &edits, trail),
            ))
        });
        let mut claims = Vec::from_iter(changesets.iter().map(|_| Vec::new()));
        let mut sightings = Vec::new();
        for (index, (made, seen)) in found.into_iter().map(Option::unwrap_or_default).enumerate() {
            made.into_iter().for_each(|(at, claim)| claims[at].push((index, claim)));
            sightings.extend(seen.into_iter().map(|sighting| (index, sighting)));
        }
        let sightings = Sightings::from_iter(sightings);
        Authors {
            snapshot: self,
            changesets,
            sessions,
            credits: changesets.iter().map(|changeset| sightings.credit(changeset)).collect(),
            makers: claims.iter().map(|claims| claims::maker(claims)).collect(),
        }
    }

    fn provenance_of(
        &self,
        files: Vec<FileBlame>,
        revision: Option<String>,
        authors: Authors<'_>,
    ) -> Provenance {
        let mut counts = BTreeMap::<&SessionKey, (usize, usize)>::new();
        for run in files.iter().flat_map(|file| &file.runs) {
            let Some(session) = &run.session else { continue };
            let (written, committed) = counts.entry(session).or_default();
            let count =
                if run.involvement == Some(Involvement::Wrote) { written } else { committed };
            *count += (run.end_line - run.start_line + 1) as usize;
        }
        let mut sessions =
            Vec::from_iter(authors.sessions.into_iter().filter_map(|(_, session)| {
                let &(lines_written, lines_committed) = counts.get(&session.key())?;
                Some(BlamedSession { session, lines_written, lines_committed })
            }));
        sessions.sort_by_key(|session| Reverse(session.lines_written + session.lines_committed));
        Provenance { revision, files, sessions, warnings: self.warnings() }
    }
}

impl Authors<'_> {
    fn model_id(&self, session: usize, model: &str) -> String {
        let maker = self.snapshot.provider(session).model_maker(model);
        maker.map_or(model.to_owned(), |maker| format!("{maker}/{model}"))
    }

    /// A run of one line, which is known to its changeset by `original_number`.
    fn run(&self, changeset: usize, file: usize, original_number: u32, number: u32) -> LineRun {
        let writer = self.credits[changeset].writer_of(file, original_number);
        let author = match writer {
            Some((writer, _)) => Some((writer, Involvement::Wrote)),
            None => self.makers[changeset].map(|maker| (maker, Involvement::Created)),
        };
        LineRun {
            start_line: number,
            end_line: number,
            commit: self.changesets[changeset].commit.as_ref().map(|commit| commit.id.clone()),
            session: author.map(|(index, _)| self.sessions[index].1.key()),
            involvement: author.map(|(_, involvement)| involvement),
            model: writer
                .and_then(|(writer, origin)| Some(self.model_id(writer, origin.model.as_ref()?))),
            lines: Vec::new(),
        }
    }
}

fn joined(lines: impl Iterator<Item = LineRun>) -> Vec<LineRun> {
    let mut runs: Vec<LineRun> = Vec::new();
    for mut line in lines {
        let goes_on = |run: &&mut LineRun| {
            run.end_line + 1 == line.start_line
                && (&run.commit, &run.session, run.involvement, &run.model)
                    == (&line.commit, &line.session, line.involvement, &line.model)
        };
        match runs.last_mut().filter(goes_on) {
            Some(run) => {
                run.end_line = line.end_line;
                run.lines.append(&mut line.lines);
            }
            None => runs.push(line),
        }
    }
    runs
}
