//! One look at the machine, and what can be done from it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use towpath_platform::store::StoreError;
use towpath_platform::tmux::{Multiplexer, Pane, SessionName, TmuxError, Window};
use towpath_session_index::Snapshot;
use towpath_session_model::{Session, SessionKey, SessionState, Warning};

use crate::attachment::Attachment;
use crate::open_set::{self, OpenSet, Place, Sighting, Sign};
use crate::panes::Panes;
use crate::{Machine, OpenSessionStore};

/// The sessions and panes at one moment, with what was remembered before it.
pub struct OpenSessions<'a> {
    pub(crate) store: &'a OpenSessionStore,
    /// With those that are only likely to be.
    pub(crate) running: Vec<Session>,
    pub(crate) machine: Machine<'a>,
    pub(crate) open_set: OpenSet,
    /// tmux is asked only if something is open, or a caller needs to know.
    panes: OnceCell<Panes>,
    warnings: RefCell<Vec<Warning>>,
    earlier_warnings: Vec<Warning>,
}

/// The pane that a session is in after [`OpenSessions::open`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Opened {
    /// The pane.
    pub pane: Pane,
    /// False if another run had just opened it.
    pub is_new: bool,
}

impl<'a> OpenSessions<'a> {
    pub(crate) fn new(
        store: &'a OpenSessionStore,
        machine: Machine<'a>,
        snapshot: &Snapshot<'_>,
    ) -> Self {
        let running = snapshot.likely_open();
        let view = Self {
            store,
            running,
            machine,
            open_set: OpenSet::default(),
            panes: OnceCell::new(),
            warnings: RefCell::default(),
            earlier_warnings: Vec::new(),
        };
        let saved = view.or_warn(store.open.read(open_set::FILE)).flatten().unwrap_or_default();
        let mut sessions: BTreeMap<SessionKey, Session> =
            view.running.iter().map(|session| (session.key(), session.clone())).collect();
        for key in saved.open() {
            if !sessions.contains_key(key) {
                sessions.extend(snapshot.session(key).ok().map(|session| (key.clone(), session)));
            }
        }
        let sighting = |(key, session): (&SessionKey, &Session)| match view.panes().place(session) {
            Some(place) => Some((key.clone(), Sighting::Open(place))),
            None => {
                (session.state != SessionState::Unknown).then(|| (key.clone(), Sighting::NotOpen))
            }
        };
        let mut open_set = saved.clone();
        let changes = open_set.advance(&sessions.iter().filter_map(sighting).collect(), &machine);
        view.collect_signs(&mut open_set, snapshot);
        view.record_running_launches(snapshot);

        // What another run is saving, or has just saved, is at least as new.
        if open_set != saved
            && let Some(Some(lock)) = view.or_warn(store.open.try_lock())
        {
            open_set.changed_at = Some(machine.now);
            for key in &changes.opened {
                let name = open_set.sessions[key].place.tmux_session.as_ref();
                view.or_warn(view.change(&sessions[key], |attachment| {
                    attachment.attach(&sessions[key], saved.signs.get(key), name)
                }));
            }
            for key in &changes.closed {
                view.or_warn(
                    view.change(&sessions[key], |attachment| attachment.close(machine.now)),
                );
            }
            view.or_warn(lock.update(open_set::FILE, |now| {
                (now.unwrap_or_default() == saved).then(|| open_set.clone())
            }));
        }
        Self { open_set, ..view }
    }

    pub(crate) fn panes(&self) -> &Panes {
        self.panes.get_or_init(|| {
            // Where tmux does not answer, a pane is just not known.
            let all = self.machine.tmux.and_then(|tmux| tmux.panes().ok()).unwrap_or_default();
            Panes::new(all, self.running.clone(), self.machine.processes)
        })
    }

    /// Makes a failure to remember something one of the [`warnings`](Self::warnings).
    pub fn or_warn<T>(&self, result: Result<T, StoreError>) -> Option<T> {
        let warn = |error: StoreError| {
            let warning = error.into_warning("what was open, and where, cannot be remembered");
            self.warnings.borrow_mut().push(warning);
        };
        result.map_err(warn).ok()
    }

    /// The same, with problems that were met before the look.
    #[must_use]
    pub fn with_warnings(self, warnings: Vec<Warning>) -> Self {
        Self { earlier_warnings: warnings, ..self }
    }

    /// Those problems, and then the ones met so far with what is remembered.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.warnings.borrow().clone();
        warnings.sort();
        warnings.dedup();
        [self.earlier_warnings.clone(), warnings].concat()
    }

    pub(crate) fn attachment(&self, session: &Session) -> Attachment {
        self.or_warn(self.store.attachments.read(&Attachment::file(session)))
            .flatten()
            .unwrap_or_default()
    }

    pub(crate) fn change(
        &self,
        session: &Session,
        change: impl FnOnce(&mut Attachment),
    ) -> Result<(), StoreError> {
        let replace = |old: Option<Attachment>| {
            let old = old.unwrap_or_default();
            let mut new = old.clone();
            change(&mut new);
            (new != old).then_some(new)
        };
        self.store.attachments.lock()?.update(&Attachment::file(session), replace)
    }

    fn change_open_set(&self, change: impl FnOnce(&mut OpenSet)) -> Result<(), StoreError> {
        let replace = |old: Option<OpenSet>| {
            let mut open_set = old.unwrap_or_default();
            change(&mut open_set);
            Some(open_set)
        };
        self.store.open.lock()?.update(open_set::FILE, replace)
    }

    /// The pane that a session is running or starting in, if that is known.
    pub fn pane_of(&self, session: &Session) -> Option<&Pane> {
        self.panes().of(session)
    }

    /// The pane that a session is certainly running in. Only that one may be typed into.
    pub fn pane_running(&self, session: &Session) -> Option<&Pane> {
        self.panes().running(session)
    }

    /// The pane with this id.
    pub fn pane(&self, id: &str) -> Option<&Pane> {
        self.panes().all.iter().find(|pane| pane.id == id)
    }

    /// The last tmux session with a chosen name that a session was seen in or launched into.
    pub fn tmux_session_of(&self, session: &Session) -> Option<SessionName> {
        let signed_in = self.saved_sign(session).and_then(|sign| sign.tmux_session.clone());
        signed_in.or_else(|| self.attachment(session).tmux_session(session))
    }

    fn saved_sign(&self, session: &Session) -> Option<&Sign> {
        self.open_set.signs.get(&session.key())
    }

    /// Opens a window for a session, unless another run has since this look. Follow it with
    /// [`launched`](Self::launched) once the client has not failed to start.
    pub fn open(
        &self,
        tmux: &dyn Multiplexer,
        session: &Session,
        mut window: Window,
    ) -> Result<Opened, TmuxError> {
        window.tag = Some(session.full_id());
        let others = self.running.iter().filter(|other| other.key() != session.key());
        let taken: Vec<u32> = others.filter_map(|other| Some(self.pane_of(other)?.pid)).collect();
        // With a state folder that cannot be written, sessions must still open.
        let _lock = self.or_warn(self.store.open.lock());
        match tmux
            .panes()?
            .into_iter()
            .find(|pane| pane.tag == window.tag && !taken.contains(&pane.pid))
        {
            Some(pane) => Ok(Opened { pane, is_new: false }),
            None => Ok(Opened { pane: tmux.open(&window)?, is_new: true }),
        }
    }

    /// Notes that a session is running in this pane.
    pub fn launched(&self, session: &Session, pane: &Pane) {
        self.or_warn(self.change(session, |attachment| {
            attachment.attach(session, self.saved_sign(session), Some(&pane.session))
        }));
        let place = Place {
            terminals: Vec::new(),
            tmux_session: Some(pane.session.clone()),
            tmux_server: Some(pane.server_pid),
        };
        self.or_warn(
            self.change_open_set(|open_set| {
                open_set.insert(session.key(), place, self.machine.now)
            }),
        );
    }

    /// Notes that a session is about to be launched in this tmux session.
    pub fn remember(&self, session: &Session, tmux_session: &SessionName) {
        self.or_warn(self.change(session, |attachment| attachment.prefer(session, tmux_session)));
        if self.saved_sign(session).is_some() {
            self.or_warn(self.change_open_set(|open_set| {
                if let Some(sign) =
                    open_set.signs.get_mut(&session.key()).filter(|_| tmux_session.is_chosen())
                {
                    sign.tmux_session = Some(tmux_session.clone());
                }
            }));
        }
    }

    /// Stops counting a session as [lost](Self::lost), until it has been open again.
    pub fn dismiss(&self, session: &Session) -> Result<(), StoreError> {
        self.change(session, |attachment| {
            attachment.spend_signs(session, self.saved_sign(session));
            attachment.close(self.machine.now);
        })?;
        self.change_open_set(|open_set| {
            open_set.sessions.remove(&session.key());
            open_set.signs.remove(&session.key());
        })
    }
}
