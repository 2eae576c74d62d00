//! The client's walk from the project's root down to its folder.

use std::path::{Path, PathBuf};

use towpath_prompt_state::{
    ClientContext, Disk, FileSystem, InstructionFile, LoadError, Origin, Report, Skip,
};

use super::config::{Config, Trust};

const NAMES: [&str; 2] = [super::OVERRIDE, "AGENTS.md"];
/// No more of a file is read, even where the client has no limit.
const MAX_BYTES: u64 = 64 << 20;

pub(super) fn predict(home: &Path, client: &ClientContext) -> Result<Report, LoadError> {
    let mut config = Config::read(home)?;
    let cwd = client.workspace.cwd.as_path();
    let root = config.root_of(cwd);
    let mut folders: Vec<&Path> =
        cwd.ancestors().take_while(|above| above.starts_with(root)).collect();
    folders.reverse();
    let trust = config.trust(&client.workspace);
    let trusted = if trust == Some(Trust::Trusted) { &folders[..] } else { &[] };
    for folder in trusted {
        config.overlay(Config::read(&folder.join(".codex"))?);
    }

    let mut report = Report::new(root.to_owned());
    load_users(&mut report, home)?;
    let names: Vec<&str> = NAMES.into_iter().chain(config.fallback_names()).collect();
    let obstacle = match trust {
        Some(Trust::Untrusted) => Some("the project is marked as untrusted"),
        _ => (config.budget() == 0).then_some("`project_doc_max_bytes` is 0"),
    };
    let mut room = config.budget();
    for folder in folders {
        let mut found = files_in(folder, &names);
        let Some(path) = found.next() else { continue };
        found
            .filter(|other| *other != path)
            .for_each(|other| report.skip(other, Skip::Hidden { by: path.clone() }));
        match obstacle {
            Some(because) => report.skip(path, Skip::Refused { because: because.to_owned() }),
            None => room -= load(&mut report, path, Origin::Startup, room)?,
        }
    }
    for (_, touched) in &client.touches {
        let below = touched
            .ancestors()
            .take_while(|above| above.starts_with(root) && !cwd.starts_with(above));
        for path in below.filter_map(|folder| files_in(folder, &names).next()) {
            report.skip(
                path,
                Skip::Refused {
                    because: "only the folders from the root to the launch folder are read"
                        .to_owned(),
                },
            );
        }
    }
    Ok(report)
}

/// Here alone, an empty override hides nothing.
fn load_users(report: &mut Report, home: &Path) -> Result<(), LoadError> {
    for path in files_in(home, &NAMES) {
        match report.files.first() {
            Some(first) => report.skip(path, Skip::Hidden { by: first.path.clone() }),
            None => drop(load(report, path, Origin::User, MAX_BYTES)?),
        }
    }
    Ok(())
}

fn files_in(folder: &Path, names: &[&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().map(|name| folder.join(name)).filter(|path| path.is_file())
}

/// Returns how much of the room it took.
fn load(report: &mut Report, path: PathBuf, origin: Origin, room: u64) -> Result<u64, LoadError> {
    let size = path.metadata().map_err(LoadError::at(&path))?.len();
    let bytes = Disk.read(&path, room.min(MAX_BYTES)).map_err(LoadError::at(&path))?;
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let kept = if text.trim().is_empty() { 0 } else { size.min(room) };
    if kept == 0 && size <= room {
        report.skip(path, Skip::Empty);
    } else {
        report.files.push(InstructionFile::new(path, origin, (kept, size), text));
    }
    Ok(kept)
}
