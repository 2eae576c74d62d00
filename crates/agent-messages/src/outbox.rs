//! The notes that Towpath writes by itself.

use std::path::Path;

use towpath_merge_engine::{
    BranchName, Check, Progress, Queued, RepoPath, Repository, Setback, Standing, Status, Synced,
    Unattended,
};
use towpath_session_model::Warning;

use crate::courier::is_colliding;
use crate::{
    About, Board, Courier, DeliveryMode, Note, NoteKind, NoteState, collision_note, conflict_note,
    failure_note,
};

/// One command's notes about one repository. A problem with them only warns, since its work is done.
pub struct Outbox<'a> {
    courier: Courier<'a>,
    repository: &'a Repository,
    /// The last news of each branch's note.
    news: Vec<Note>,
    warnings: Vec<Warning>,
    /// Whether the land order has landed something since collisions were looked for.
    has_landed: bool,
}

impl<'a> Outbox<'a> {
    /// An outbox for one repository.
    pub fn new(courier: Courier<'a>, repository: &'a Repository) -> Self {
        Self { courier, repository, news: Vec::new(), warnings: Vec::new(), has_landed: false }
    }

    /// The last news of each note, and the problems met.
    pub fn finish(mut self) -> (Vec<Note>, Vec<Warning>) {
        self.warnings.dedup();
        (self.news, self.warnings)
    }

    /// Writes the note for a merge that a sync left open, and returns its text.
    pub fn write_conflict(&mut self, synced: &Synced, worktree: &Path) -> String {
        let merged = synced.conflicts_with.as_ref().unwrap_or(&synced.base);
        let text = conflict_note(merged.as_str(), worktree, &paths(&synced.conflicts));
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

    /// Writes and hands over what a step of the land order calls for, and returns the notes of which there is news.
    pub fn follow_land_order(&mut self, progress: Progress<'_>) -> Vec<Note> {
        match progress {
            Progress::Landed(_) => {
                self.has_landed = true;
                return Vec::new();
            }
            Progress::Returned(entry) => self.write_back(entry),
            Progress::Resting(_) if std::mem::take(&mut self.has_landed) => {
                self.warn_of_collisions()
            }
            Progress::Resting(_) => {}
            _ => return Vec::new(),
        }
        self.deliver_due(true)
    }

    fn write_back(&mut self, Queued { branch, base, worktree, setback, .. }: &Queued) {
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
        };
        let mut note = self.note(kind, text, [branch, base], worktree.as_deref(), files);
        note.from_land_order = true;
        self.change(|board| board.post(note));
    }

    /// Writes a note for each branch that its base has moved into conflict with. Entries of the land order
    /// are left out, since it opens their conflicts and says so itself.
    pub fn warn_of_collisions(&mut self) {
        let Self { courier, repository, .. } = *self;
        let (Ok(mut statuses), Ok(order)) =
            (repository.statuses(&Unattended), repository.branches_in_order())
        else {
            return;
        };
        statuses.retain(|status| status.standing == Standing::Unlanded);
        let colliding = statuses
            .iter()
            .filter(|status| is_colliding(status) && !order.contains(&status.branch));
        let warning = |status @ Status { branch, base, worktree, conflicts, .. }: &Status| {
            let text =
                collision_note(branch.as_str(), status.compared_with().as_str(), &paths(conflicts));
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
        if !notes.is_empty() || courier.store.read().is_ok_and(|board| board != Board::default()) {
            self.change(|board| {
                board.keep_warnings_of(
                    repository.git_folder(),
                    &Vec::from_iter(statuses.iter().map(|status| status.branch.as_str())),
                );
                notes.into_iter().for_each(|note| board.post(note));
            });
        }
    }

    /// Pastes the waiting notes where that is safe.
    pub fn hand_over(&mut self) {
        self.deliver_due(false);
    }

    /// Returns the notes of which there is news. Only the land order sends its status, and nothing else pastes those.
    fn deliver_due(&mut self, is_land_order: bool) -> Vec<Note> {
        let Self { courier, repository, .. } = *self;
        let is_due = |note: &Note| {
            note.state == NoteState::Waiting
                && (is_land_order || !note.from_land_order)
                && note
                    .about
                    .as_ref()
                    .is_some_and(|about| about.repository == repository.git_folder())
        };
        if !courier.store.read().is_ok_and(|board| board.notes.iter().any(is_due)) {
            return Vec::new();
        }
        let order = repository.branches_in_order().unwrap_or_default();
        let news = self.change(|board| {
            board.notes.retain(|note| !is_due(note) || courier.is_current(note));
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
                let note = courier.deliver(board, place, mode);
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
        about.worktree = worktree.map(Into::into);
        about.files = files.iter().map(ToString::to_string).collect();
        let mut note = Note::new(kind, text, self.courier.context.time());
        note.session = self.courier.context.author_of(&about);
        note.about = Some(about);
        note
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut Board) -> T) -> Option<T> {
        let changed = self.courier.store.change(change);
        changed
            .map_err(|error| {
                self.warnings.push(error.into_warning("notes for agents cannot be kept"))
            })
            .ok()
    }
}

fn paths(files: &[RepoPath]) -> Vec<&Path> {
    files.iter().map(RepoPath::as_path).collect()
}
