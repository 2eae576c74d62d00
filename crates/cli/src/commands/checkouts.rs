//! Paths as `show` prints them: from the top of the checkout that they are in.

use std::path::Path;

use towpath::documents::Show;

pub(super) struct Checkouts<'s> {
    roots: Vec<&'s Path>,
    /// The one that the session's folder is in, or else that folder.
    pub(super) own: Option<&'s Path>,
}

impl<'s> Checkouts<'s> {
    pub(super) fn of(show: &'s Show) -> Self {
        let repositories = &show.evidence.repositories;
        let roots = repositories
            .iter()
            .flat_map(|repository| &repository.checkouts)
            .map(AsRef::as_ref)
            .collect();
        let mut checkouts = Self { roots, own: None };
        // Outside git, or once the checkout is gone, the session's folder stands in for it.
        if let Some(folder) =
            show.session.resume_cwd.as_deref().filter(|folder| folder.parent().is_some())
        {
            let own = checkouts.split(folder).0.unwrap_or(folder);
            checkouts.roots.push(own);
            checkouts.own = Some(own);
        }
        checkouts
    }

    /// The innermost checkout that a path is in, and the rest of the path.
    pub(super) fn split<'p>(&self, path: &'p Path) -> (Option<&'s Path>, &'p Path) {
        let within =
            self.roots.iter().filter_map(|&root| Some((Some(root), path.strip_prefix(root).ok()?)));
        within.min_by_key(|(_, rest)| rest.as_os_str().len()).unwrap_or((None, path))
    }
}
