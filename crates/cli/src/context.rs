use std::path::{Path, PathBuf};

use towpath::{Environment, Options, Towpath};
use towpath_render::Viewpoint;

use crate::failure::Failure;
use crate::progress_bar;

/// What every command works with.
pub(crate) struct Context {
    pub(crate) towpath: Towpath,
    pub(crate) cwd: PathBuf,
    home: Option<PathBuf>,
    pub(crate) viewpoint: Viewpoint,
    /// The columns to fit output into, unless it goes to a file or a pipe.
    pub(crate) width: Option<usize>,
}

impl Context {
    pub(crate) fn open(environment: &Environment, content: bool) -> Result<Self, Failure> {
        Self::with_options(environment, Options::default().with_content(content))
    }

    pub(crate) fn with_options(
        environment: &Environment,
        options: Options,
    ) -> Result<Self, Failure> {
        let options =
            options.with_program(std::env::current_exe().ok()).with_progress(progress_bar::report);
        let towpath = Towpath::open(environment, options)?;

        let text = |name| environment.variable(name)?.to_str();
        let columns = text("COLUMNS").and_then(|columns| columns.parse().ok());
        let terminal =
            || rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into());
        Ok(Self {
            towpath,
            cwd: environment.cwd().to_owned(),
            home: environment.path("HOME"),
            viewpoint: Viewpoint::of(environment),
            width: columns.or_else(terminal).filter(|&width| width > 0),
        })
    }

    /// A folder that the user named, made absolute, and with links resolved if it exists.
    pub(crate) fn folder(&self, named: &Path) -> PathBuf {
        let folder = self.cwd.join(named);
        folder.canonicalize().unwrap_or(folder)
    }

    /// The same for one that was typed at a question, where no shell expands `~`.
    pub(crate) fn typed_folder(&self, typed: &str) -> PathBuf {
        match Path::new(typed).strip_prefix("~").ok().zip(self.home.as_ref()) {
            Some((below, home)) => self.folder(&home.join(below)),
            None => self.folder(typed.as_ref()),
        }
    }

    pub(crate) fn path(&self, path: &Path) -> String {
        self.viewpoint.path(path)
    }
}
