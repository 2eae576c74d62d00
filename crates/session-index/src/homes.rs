//! The folder that a session resumes in, where its project has been renamed or copied.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use towpath_session_model::{Role, Session};

use crate::Snapshot;
use crate::roster::Group;

impl Snapshot<'_> {
    /// A harness that files sessions by project finds one only from the project that it is filed under.
    /// `outside` is the last folder that the session was in, of those outside its launch folder.
    pub(crate) fn settle_home(&self, group: &Group, session: &mut Session, outside: Option<&Path>) {
        if let Some(project) = self.refiled_under(group, session, outside) {
            session.resume_cwd = Some(project);
        }
        self.moves.follow(session);
    }

    fn refiled_under(
        &self,
        group: &Group,
        session: &Session,
        outside: Option<&Path>,
    ) -> Option<PathBuf> {
        let file = &self.files[*group.mains.last()?];
        let provider = self.scanner.provider(file);
        let is_stored_for = |folder: &Path| provider.is_stored_for(&file.transcript.path, folder);
        let home = session.resume_cwd.as_deref()?;
        let is_filed_at_home = is_stored_for(home)?;
        if is_filed_at_home && self.moves.is_there(home) {
            return None;
        }
        let is_project =
            |folder: &&Path| is_stored_for(folder) == Some(true) && self.moves.is_there(folder);
        if let Some(project) = outside.into_iter().flat_map(Path::ancestors).find(is_project) {
            return Some(project.to_owned());
        }
        if is_filed_at_home || self.moves.is_there(home) {
            return None;
        }
        // It has not been opened since, but a session beside it may have been started there.
        let projects = self.projects.get_or_init(|| self.find_projects());
        projects
            .get(file.transcript.path.parent()?)
            .filter(|project| self.moves.is_there(project))
            .cloned()
    }

    fn find_projects(&self) -> HashMap<PathBuf, PathBuf> {
        let mut projects = HashMap::default();
        for file in self.files.iter().filter(|file| file.transcript.role == Role::Main) {
            let path = &file.transcript.path;
            let launch =
                file.card.as_ref().and_then(|card| card.launch_cwd.as_deref()).map(Path::new);
            if let Some((folder, launch)) = path.parent().zip(launch)
                && !projects.contains_key(folder)
                && self.scanner.provider(file).is_stored_for(path, launch) == Some(true)
            {
                projects.insert(folder.to_owned(), launch.to_owned());
            }
        }
        projects
    }
}
