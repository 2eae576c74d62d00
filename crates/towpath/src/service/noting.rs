//! The notes that Towpath writes by itself, and getting any note to its session.

use std::path::Path;

use towpath_agent_messages::{
    About, Board, DeliveryMode, Note, NoteKind, NoteState, Recipient, Undelivered, collision_note,
    conflict_note, failure_note,
};
use towpath_merge_engine::{
    self as engine, Blocker, BranchName, Check, Outcome, Queued, RepoPath, Repository, Request,
    Setback, Standing, Status, Synced, Unattended,
};
use towpath_platform::store::StoreError;
use towpath_session_model::{Activity, Session, SessionState, Warning, WarningKind};

use super::Towpath;

/// One command's notes about one repository. A problem with them only warns, since its work is done.
pub(super) struct Outbox<'a> {
    towpath: &'a Towpath,
    repository: &'a Repository,
    /// The last news of each branch's note.
    news: Vec<Note>,
    warnings: Vec<Warning>,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(towpath: &'a Towpath, repository: &'a Repository) -> Self {
        Self { towpath, repository, news: Vec::new(), warnings: towpath.config_warnings.clone() }
    }

    pub(super) fn finish(mut self) -> (Vec<Note>, Vec<Warning>) {
        self.warnings.dedup();
        (self.news, self.warnings)
    }

    /// Returns the note's text.
    pub(super) fn write_conflict(&mut self, synced: &Synced, worktree: &Path) -> String {
        let text = conflict_note(synced.base.as_str(), worktree, &paths(&synced.conflicts));
        let note = self.note(
            NoteKind::Conflict,
            text.clone(),
            [&synced.branch, &synced.base],
            Some(worktree),
            &synced.conflicts,
        );
        self.change(|board| board.post(note));
        text
    }

    pub(super) fn write_back(&mut self, Queued { branch, base, worktree, setback, .. }: &Queued) {
        let Some((base, setback)) = base.as_ref().zip(setback.as_ref()) else { return };
        let (kind, text, files) = match (setback, worktree) {
            (Setback::Conflict { files }, Some(worktree)) => (
                NoteKind::Conflict,
                conflict_note(base.as_str(), worktree, &paths(files)),
                &files[..],
            ),
            (Setback::Conflict { files }, None) => (
                NoteKind::Collision,
                collision_note(branch.as_str(), base.as_str(), &paths(files)),
                &files[..],
            ),
            (Setback::FailedChecks { checks }, _) => {
                let ends: Vec<String> = checks.iter().map(Check::ending).collect();
                let failures: Vec<_> = checks
                    .iter()
                    .zip(&ends)
                    .map(|(check, end)| [&*check.name, end, &check.output])
                    .collect();
                (
                    NoteKind::FailedChecks,
                    failure_note(branch.as_str(), base.as_str(), &failures),
                    &[][..],
                )
            }
            _ => return,
        };
        let mut note = self.note(kind, text, [branch, base], worktree.as_deref(), files);
        note.from_land_order = true;
        self.change(|board| board.post(note));
    }

    /// Entries of the land order are left out, since it opens their conflicts and says so itself.
    pub(super) fn warn_of_collisions(&mut self) {
        let Self { towpath, repository, .. } = *self;
        let (Ok(mut statuses), Ok(order)) =
            (repository.statuses(&Unattended), repository.branches_in_order())
        else {
            return;
        };
        statuses.retain(|status| status.standing == Standing::Unlanded);
        let colliding = statuses
            .iter()
            .filter(|status| is_colliding(status) && !order.contains(&status.branch));
        let warning = |Status { branch, base, worktree, conflicts, .. }: &Status| {
            let text = collision_note(branch.as_str(), base.as_str(), &paths(conflicts));
            Some(self.note(
                NoteKind::Collision,
                text,
                [branch, base],
                worktree.as_deref(),
                conflicts,
            ))
            .filter(|note| note.session.is_some())
        };
        let notes: Vec<Note> = colliding.filter_map(warning).collect();
        if !notes.is_empty() || towpath.notes.read().is_ok_and(|board| board != Board::default()) {
            self.change(|board| {
                board.keep_warnings_of(
                    repository.git_folder(),
                    &Vec::from_iter(statuses.iter().map(|own| own.branch.as_str())),
                );
                notes.into_iter().for_each(|note| board.post(note));
            });
        }
    }

    /// Tries the waiting notes, and returns those of which there is news. Only the land order sends its
    /// own, and nothing else pastes those.
    pub(super) fn hand_over(&mut self, is_land_order: bool) -> Vec<Note> {
        let Self { towpath, repository, .. } = *self;
        let is_due = |note: &Note| {
            note.state == NoteState::Waiting
                && (is_land_order || !note.from_land_order)
                && note
                    .about
                    .as_ref()
                    .is_some_and(|about| about.repository == repository.git_folder())
        };
        if !towpath.notes.read().is_ok_and(|board| board.notes.iter().any(is_due)) {
            return Vec::new();
        }
        let order = repository.branches_in_order().unwrap_or_default();
        let news = self.change(|board| {
            board.notes.retain(|note| !is_due(note) || towpath.is_current(note));
            let due =
                Vec::from_iter((0..board.notes.len()).filter(|&place| is_due(&board.notes[place])));
            let mut news = Vec::new();
            for place in due {
                let note = &board.notes[place];
                let is_entry = note
                    .about
                    .as_ref()
                    .is_some_and(|about| order.contains(&about.branch.as_str().into()));
                let mode = if note.from_land_order && is_entry {
                    DeliveryMode::Send
                } else {
                    DeliveryMode::Paste
                };
                let was_tried = note.reason.is_some();
                let note = towpath.deliver(board, place, mode);
                if note.state != NoteState::Waiting || !was_tried {
                    news.push(note);
                }
            }
            news
        });
        let news = news.unwrap_or_default();
        self.news.retain(|old| news.iter().all(|new| new.about != old.about));
        self.news.extend(news.iter().cloned());
        news
    }

    fn note(
        &self,
        kind: NoteKind,
        text: String,
        [branch, base]: [&BranchName; 2],
        worktree: Option<&Path>,
        files: &[RepoPath],
    ) -> Note {
        let mut about = About::new(self.repository.git_folder(), branch.as_str(), base.as_str());
        about.tip = self.repository.tip(branch).ok().flatten().map(|tip| tip.to_string());
        (about.worktree, about.files) =
            (worktree.map(Into::into), files.iter().map(ToString::to_string).collect());
        let mut note = Note::new(kind, text, self.towpath.now());
        (note.session, note.about) = (self.towpath.author_of(&about), Some(about));
        note
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Board) -> T) -> Option<T> {
        let warn = |StoreError { path, problem, .. }| {
            self.warnings.push(Warning::new(
                WarningKind::State,
                path,
                format!("notes for agents cannot be kept: {problem}"),
            ));
        };
        self.towpath.notes.change(change).map_err(warn).ok()
    }
}

impl Towpath {
    /// False once what a note says is known to be no longer so.
    pub(super) fn is_current(&self, note: &Note) -> bool {
        let Some(about) = &note.about else { return true };
        let mut request = Request::new(about.branch.as_str());
        request.base = Some(about.base.as_str().into());
        let status = match self
            .repository(&about.repository)
            .and_then(|own| own.status(&request, &Unattended))
        {
            Ok(status) => status,
            Err(error) => return !matches!(error, engine::MergeError::NoSuchBranch { .. }),
        };
        let is_unmoved = about.tip.as_deref() == Some(status.tip.as_str());
        match note.kind {
            NoteKind::Conflict => is_unmoved && is_syncing(&status),
            NoteKind::Collision => is_colliding(&status),
            _ => is_unmoved && status.standing == Standing::Unlanded,
        }
    }

    /// Hands the note at `place` over if that is safe, and returns it as it is then.
    pub(super) fn deliver(&self, board: &mut Board, place: usize, mode: DeliveryMode) -> Note {
        let note = &mut board.notes[place];
        if note.session.is_none() {
            note.session = note.about.as_ref().and_then(|about| self.author_of(about));
        }
        let note = &board.notes[place];
        let delivery = self.look(|snapshot, view| {
            let id = note.session.as_ref().ok_or(Undelivered::NoSession)?;
            let is_running = |session: &Session| {
                session.full_id() == *id && session.state == SessionState::Running
            };
            let session =
                snapshot.session(id).ok().filter(is_running).ok_or(Undelivered::NotRunning)?;
            match session.activity {
                Some(Activity::Idle) => {}
                Some(Activity::Waiting) => return Err(Undelivered::AtPrompt),
                _ => return Err(Undelivered::NotIdle),
            }
            let (tmux, pane) =
                self.tmux.as_ref().zip(view.pane_running(&session)).ok_or(Undelivered::NoPane)?;
            let earlier = board.replaceable(place, mode);
            Recipient::new(tmux, pane, self.provider(&session)).take(&note.text, mode, earlier)
        });
        board.record(place, delivery);
        board.notes[place].clone()
    }
}

fn paths(files: &[RepoPath]) -> Vec<&Path> {
    files.iter().map(RepoPath::as_path).collect()
}

fn is_syncing(status: &Status) -> bool {
    status.plan.blockers.iter().any(|blocker| matches!(blocker, Blocker::SyncUnresolved { .. }))
}

fn is_colliding(status: &Status) -> bool {
    status.outcome == Outcome::Conflicts
        && status.standing == Standing::Unlanded
        && !is_syncing(status)
}
