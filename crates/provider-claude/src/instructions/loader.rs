//! The client's walk over the folders above its launch folder, and below it as files are touched.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use towpath_prompt_state::{
    ClientContext, Disk, InstructionFile, Origin, Report, Skip, ToolKind, Workspace,
};

use super::rules::{self, Scope};
use super::settings::{self, Mode, Settings};
use super::{front_matter, imports};
use crate::{ClaudeProvider, version};

const SHARED: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL: &str = "CLAUDE.local.md";
const RULES: &str = ".claude/rules";
const AGENTS: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const MAX_HOPS: usize = 4;
const MAX_BYTES: u64 = 4 << 20;

struct Loader<'a> {
    provider: &'a ClaudeProvider,
    workspace: &'a Workspace,
    /// The main checkout or the bare repository, if the workspace is a worktree inside it.
    surrounding_checkout: Option<PathBuf>,
    settings: Settings,
    approves_outside_imports: OnceCell<bool>,
    /// Why no `AGENTS.md` loads, if none does.
    agents_off: Option<Skip>,
    /// For the real path of each loaded file, where it was found.
    loaded: HashMap<PathBuf, PathBuf>,
    report: Report,
}

/// How a file was come to.
#[derive(Clone, Copy)]
struct Route {
    origin: Origin,
    is_users: bool,
    hops: usize,
}

const USER: Route = Route { origin: Origin::User, is_users: true, hops: 0 };
const STARTUP: Route = Route { origin: Origin::Startup, is_users: false, hops: 0 };
const NESTED: Route = Route { origin: Origin::Nested, ..STARTUP };

pub(super) fn predict(provider: &ClaudeProvider, client: &ClientContext) -> Report {
    let workspace = &client.workspace;
    let settings = Settings::read(&provider.root, &workspace.cwd);
    let is_old = |number: &String| !version::is_at_least(number, version::READS_AGENTS_MD);
    let agents_off = match settings.mode {
        _ if client.version.as_ref().is_some_and(is_old) => {
            Some(refused("this version does not read it"))
        }
        Mode::ClaudeOnly | Mode::ManagedOnly => Some(refused("`instructionFiles` leaves it out")),
        Mode::ClaudeOrAgents | Mode::ClaudeAndAgents => None,
    };
    let mut loader = Loader {
        provider,
        workspace,
        surrounding_checkout: workspace
            .repository(&Disk)
            .filter(|main| workspace.root.starts_with(main)),
        settings,
        approves_outside_imports: OnceCell::new(),
        agents_off,
        loaded: HashMap::new(),
        report: Report::new(workspace.root.clone()),
    };
    if loader.settings.mode != Mode::ManagedOnly {
        loader.launch();
    }
    client.touches.iter().for_each(|(kind, path)| loader.touch(*kind, path));

    // A file that was passed over may have been imported or linked to after all.
    let Loader { mut report, loaded, .. } = loader;
    report.skipped.retain(|file| {
        matches!(file.reason, Skip::Duplicate { .. })
            || !file.path.canonicalize().is_ok_and(|real| loaded.contains_key(&real))
    });
    report
}

impl Loader<'_> {
    fn launch(&mut self) {
        let user = &self.provider.root;
        self.load(&user.join(SHARED[0]), USER);
        self.load_rules(&user.join("rules"), None, USER);

        let folders = folders_to(&self.workspace.cwd);
        if self.settings.mode == Mode::ClaudeOrAgents && self.agents_off.is_none() {
            let first = folders.iter().find_map(|folder| self.claude_file_in(folder));
            self.agents_off = first.map(|by| Skip::Hidden { by });
        }
        for folder in folders {
            let is_shared = self.shares(folder);
            if is_shared {
                SHARED.iter().for_each(|name| self.load(&folder.join(name), STARTUP));
                self.load_rules(&folder.join(RULES), None, STARTUP);
            }
            self.load(&folder.join(LOCAL), STARTUP);
            if is_shared {
                self.load_agents(folder, self.agents_off.clone(), STARTUP);
            }
        }
    }

    fn touch(&mut self, kind: ToolKind, path: &Path) {
        let cwd = &self.workspace.cwd;
        let Some(parent) = path.parent().filter(|parent| parent.starts_with(cwd)) else { return };
        if !matches!(kind, ToolKind::Read | ToolKind::Write) {
            return;
        }
        let (upper, nested): (Vec<&Path>, Vec<&Path>) =
            folders_to(parent).into_iter().partition(|folder| cwd.starts_with(folder));
        let from = |folder: &Path| path.strip_prefix(folder).ok();

        self.load_rules(
            &self.provider.root.join("rules"),
            from(cwd),
            Route { is_users: true, ..NESTED },
        );
        for folder in &nested {
            SHARED.iter().chain([&LOCAL]).for_each(|name| self.load(&folder.join(name), NESTED));
            self.load_rules(&folder.join(RULES), None, NESTED);
            self.load_rules(&folder.join(RULES), from(folder), NESTED);
        }
        for folder in upper {
            self.load_rules(&folder.join(RULES), from(folder), NESTED);
        }
        for folder in nested {
            let neighbour =
                self.claude_file_in(folder).filter(|_| self.settings.mode == Mode::ClaudeOrAgents);
            let is_read = kind == ToolKind::Read;
            let obstacle = (self.agents_off.clone())
                .or(neighbour.map(|by| Skip::Hidden { by }))
                .or((!is_read).then(|| refused("only a read loads it")));
            self.load_agents(folder, obstacle, NESTED);
        }
    }

    /// The files that a worktree has its own copy of are not taken from the checkout around it.
    fn shares(&self, folder: &Path) -> bool {
        folder.starts_with(&self.workspace.root)
            || self.surrounding_checkout.as_ref().is_none_or(|main| !folder.starts_with(main))
    }

    /// The first file of a folder that takes the place of `AGENTS.md`.
    fn claude_file_in(&self, folder: &Path) -> Option<PathBuf> {
        let shared = if self.shares(folder) { &SHARED[..] } else { &[] };
        let names = shared.iter().chain([&LOCAL]);
        let users = self.provider.root.join(SHARED[0]).canonicalize().ok();
        names.map(|name| folder.join(name)).find(|path| {
            self.read(path).is_some_and(|file| file.is_ok_and(|file| Some(file.real) != users))
        })
    }

    fn load_agents(&mut self, folder: &Path, obstacle: Option<Skip>, route: Route) {
        for path in AGENTS.map(|name| folder.join(name)) {
            match &obstacle {
                None => self.load(&path, route),
                Some(reason) if path.is_file() => self.report.skip(path, reason.clone()),
                Some(_) => {}
            }
        }
    }

    /// Loads the rules that are limited to a touched path, or with none, those that always apply.
    fn load_rules(&mut self, folder: &Path, touched: Option<&Path>, route: Route) {
        for path in rules::below(folder) {
            if !route.is_users && self.is_linked_outside(&path) {
                if touched.is_none() {
                    let reason = "it links outside the launch folder, and such imports have not been approved";
                    self.report.skip(path, refused(reason));
                }
                continue;
            }
            let text =
                self.read(&path).and_then(Result::ok).map(|file| file.text).unwrap_or_default();
            match (Scope::of(front_matter::split(&text).0), touched) {
                (None, None) => self.load(&path, route),
                (Some(scope), Some(touched)) if scope.has(touched) => self.load(&path, route),
                (Some(_), None) => {
                    self.report.skip(path, refused("no file that its `paths` match is read"))
                }
                _ => {}
            }
        }
    }

    fn load(&mut self, path: &Path, route: Route) {
        let Contents { real, size, text } = match self.read(path) {
            Some(Ok(file)) => file,
            Some(Err(reason)) => return self.report.skip(path.to_owned(), reason),
            None => return,
        };
        match self.loaded.get(&real) {
            Some(of) if of == path => return,
            Some(of) => {
                return self.report.skip(path.to_owned(), Skip::Duplicate { of: of.clone() });
            }
            None => self.loaded.insert(real.clone(), path.to_owned()),
        };
        let body = front_matter::split(&text).1;
        let file =
            InstructionFile::new(path.to_owned(), route.origin, (size, size), body.to_owned());
        self.report.files.push(file);
        for name in imports::named_in(body) {
            let home = name.strip_prefix("~/").zip(self.provider.home.as_ref());
            let target = home.map_or_else(
                || real.with_file_name("").join(&name),
                |(rest, home)| home.join(rest),
            );
            self.import(&self.workspace.resolve(&Disk, &target), route);
        }
    }

    fn import(&mut self, path: &Path, importer: Route) {
        let is_outside = !importer.is_users && !path.starts_with(&self.workspace.cwd);
        let obstacle = match () {
            () if !path.is_file() => return,
            () if importer.hops == MAX_HOPS => "it is more than four imports away",
            () if !imports::is_text(path) => "only text files are imported",
            () if is_outside && !self.may_import_from_outside() => {
                "it is outside the launch folder, and such imports have not been approved"
            }
            () => {
                return self.load(
                    path,
                    Route { origin: Origin::Import, hops: importer.hops + 1, ..importer },
                );
            }
        };
        self.report.skip(path.to_owned(), refused(obstacle));
    }

    fn is_linked_outside(&self, rule: &Path) -> bool {
        let is_outside = |real: PathBuf| real != rule && !real.starts_with(&self.workspace.cwd);
        rule.canonicalize().is_ok_and(is_outside) && !self.may_import_from_outside()
    }

    fn may_import_from_outside(&self) -> bool {
        *self.approves_outside_imports.get_or_init(|| {
            let Workspace { root, .. } = self.workspace;
            let main = self.workspace.main_checkout(&Disk);
            let project = [root.as_path(), main.as_deref().unwrap_or(root)];
            settings::approves_outside_imports(&self.provider.answers_file(), &project)
        })
    }

    /// None if there is no such file.
    fn read(&self, path: &Path) -> Option<Result<Contents, Skip>> {
        let size = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
        let real = path.canonicalize().ok()?;
        if self.settings.excludes(path) || self.settings.excludes(&real) {
            return Some(Err(refused("`claudeMdExcludes` leaves it out")));
        }
        if size > MAX_BYTES {
            return Some(Err(refused("it is over 4 MiB")));
        }
        let text = fs::read(path).map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
        Some(match text {
            Ok(text) if text.trim().is_empty() => Err(Skip::Empty),
            Ok(text) => Ok(Contents { real, size, text }),
            Err(error) => Err(refused(&format!("it cannot be read: {error}"))),
        })
    }
}

struct Contents {
    real: PathBuf,
    size: u64,
    text: String,
}

/// From the outermost down. The client never looks in `/`.
fn folders_to(folder: &Path) -> Vec<&Path> {
    let mut folders: Vec<&Path> =
        folder.ancestors().filter(|above| above.parent().is_some()).collect();
    folders.reverse();
    folders
}

fn refused(because: &str) -> Skip {
    Skip::Refused { because: because.to_owned() }
}
