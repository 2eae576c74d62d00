//! Naming a session by its title, or by the name that `start` gave it.

use std::collections::BTreeMap;
use std::path::Path;

use towpath_git_evidence::project_beside;
use towpath_session_model::TitleSource;

use crate::Snapshot;
use crate::digest::{IdHash, NameTarget};

impl Snapshot<'_> {
    /// Adds the sessions of this name to those whose ids begin with it. A name such as `add` can be both,
    /// and taking either would reopen the wrong session.
    pub(crate) fn with_named(&self, mut found: Vec<usize>, typed: &str) -> Vec<usize> {
        if typed.is_empty() || found.iter().any(|&index| self.groups[index].id.as_str() == typed) {
            return found;
        }
        found.extend(self.titled(typed));
        if found.is_empty() {
            found = self.started_as(typed);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The user's names win over the harness's.
    fn titled(&self, typed: &str) -> Vec<usize> {
        let hash = IdHash::of_title(typed);
        let mut found = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            let id = IdHash::of(group.id.as_str().into());
            let mut cards = group.mains.iter().filter_map(|&file| self.files[file].card.as_ref());
            let targets = [NameTarget::SessionByUser(id), NameTarget::Session(id)];
            let mut names = targets.iter().filter_map(|target| self.name(group.provider, target));
            // Digests are loaded only for the few that may have it.
            let may_have_it = group.label.name.is_some()
                || cards.any(|card| card.title == Some(hash))
                || names.any(|name| name.len() == typed.len() && IdHash::of_title(name) == hash);
            if may_have_it
                && let Some((title, source)) = self.title(group, 0)
                && IdHash::of_title(&title) == hash
            {
                found.push((index, source));
            }
        }
        let has_users = found.iter().any(|(_, source)| *source == TitleSource::User);
        found.retain(|(_, source)| !has_users || *source == TitleSource::User);
        found.into_iter().map(|(index, _)| index).collect()
    }

    /// The session of each worktree of this name, in any repository.
    fn started_as(&self, typed: &str) -> Vec<usize> {
        let name = typed.strip_prefix("towpath/").unwrap_or(typed).replace('/', "-");
        let mut by_worktree = BTreeMap::<&Path, Vec<usize>>::new();
        for (index, group) in self.groups.iter().enumerate() {
            let card = group
                .mains
                .iter()
                .find_map(|&file| self.files[file].card.as_ref()?.launch_cwd.as_ref());
            let Some(folder) = card.map(Path::new) else { continue };
            let is_worktree = |path: &&Path| path.ends_with(format!("worktrees/{name}"));
            if project_beside(folder).is_some()
                && let Some(worktree) = folder.ancestors().find(is_worktree)
            {
                by_worktree.entry(worktree).or_default().push(index);
            }
        }
        let choose = |(worktree, sessions): (&Path, Vec<usize>)| {
            self.author_among(&sessions, worktree).map_or(sessions, |author| vec![author])
        };
        by_worktree.into_iter().flat_map(choose).collect()
    }
}
