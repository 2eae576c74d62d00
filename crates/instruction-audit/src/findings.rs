//! What a person would want to know of a report of instruction files.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use towpath_prompt_state::{
    ClientContext, Disk, Fate, FileSystem, InstructionFile, Report, Skip, Skipped, Workspace,
};
use towpath_session_model::{Harness, lossy_path, mask_secrets};

const QUOTED_CHARS: usize = 80;
/// How far past a cut to look for the next words.
const LOOKAHEAD_BYTES: u64 = 4 << 10;

/// Something that is probably not as its author meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    /// What is wrong.
    pub kind: FindingKind,
    /// The file.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// The first of its lines that does not reach the model whole, from 1.
    pub line: Option<usize>,
    /// The harness that it is predicted of. None for Towpath's own rules.
    pub harness: Option<Harness>,
    /// All of that, for a person to read.
    pub message: String,
}

/// What is wrong with an instruction file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// The budget ends inside it.
    Cut,
    /// Other files use the budget up.
    Starved,
    /// The model gets its text a second time.
    LoadedTwice,
    /// Git ignores it, so only the main checkout has it.
    MissingFromWorktree,
    /// The harness takes another file instead.
    Hidden,
    /// Something else keeps a prediction from being made or a record from being read.
    Other,
}

impl Finding {
    /// One of no particular kind, whose message begins with the path.
    pub fn about(path: &Path, problem: &str) -> Self {
        Self::new(FindingKind::Other, path, format!("{}: {problem}", path.display()))
    }

    /// One that is of no line and no harness.
    pub fn new(kind: FindingKind, path: &Path, message: impl Into<String>) -> Self {
        Self { kind, path: path.to_owned(), line: None, harness: None, message: message.into() }
    }
}

/// The faults in what a harness is predicted to load, or with none, in what Towpath's own rules load.
pub fn findings(report: &Report, harness: Option<&Harness>) -> Vec<Finding> {
    let reader = harness.map_or("the model", Harness::as_str);
    let name = |path: &Path| name(report, path);
    let mut found = Vec::new();
    for (index, file) in report.files.iter().enumerate() {
        let path = file.path.as_path();
        let shown = name(&file.path);
        let twin = report.files[..index].iter().find(|earlier| is_twin(earlier, file));
        found.extend(twin.map(|twin| {
            let message =
                format!("{reader} gets the same text twice: {shown} repeats {}", name(&twin.path));
            Finding::new(FindingKind::LoadedTwice, path, message)
        }));
        match file.fate {
            Fate::Cut | Fate::LeftOut if !file.text.is_empty() => {
                let (line, words) = first_unseen_line(file);
                let message = format!("{reader} never sees {shown} from line {line} on: {words:?}");
                found.push(Finding {
                    line: Some(line),
                    ..Finding::new(FindingKind::Cut, path, message)
                });
            }
            Fate::Cut | Fate::LeftOut => {
                let rivals = report.files.iter().filter(|other| other.origin == file.origin);
                let largest = rivals.max_by_key(|other| other.kept).unwrap_or(file);
                let message = format!(
                    "{reader} never sees {shown}: the budget is used up, {} bytes of it by {}",
                    largest.kept,
                    name(&largest.path)
                );
                found.push(Finding {
                    line: Some(1),
                    ..Finding::new(FindingKind::Starved, path, message)
                });
            }
            _ => {}
        }
    }
    for Skipped { path, reason, .. } in &report.skipped {
        if let Skip::Hidden { by } = reason
            && path.canonicalize().ok() != by.canonicalize().ok()
        {
            let message =
                format!("{reader} does not load {}, which {} hides", name(path), name(by));
            found.push(Finding::new(FindingKind::Hidden, path, message));
        }
    }
    found.into_iter().map(|finding| Finding { harness: harness.cloned(), ..finding }).collect()
}

/// The files that the same client in the main checkout would load, that git ignores, and that a worktree
/// therefore lacks. `load` made `ours`. `is_ignored` takes the main checkout and a file in it.
pub fn missing_from_worktree(
    client: &ClientContext,
    ours: &Report,
    load: impl Fn(&ClientContext) -> Option<Report>,
    is_ignored: impl Fn(&Path, &Path) -> bool,
) -> Vec<Finding> {
    let workspace = &client.workspace;
    let Some(main) = workspace.main_checkout(&Disk) else { return Vec::new() };
    let in_main = |path: &Path| Some(main.join(path.strip_prefix(&workspace.root).ok()?));
    let mut folders = workspace.cwd.ancestors().filter_map(in_main);
    let theirs = folders.find_map(|folder| Workspace::at(&Disk, &folder).ok()).and_then(|there| {
        let mut there = ClientContext::new(there);
        there
            .touches
            .extend(client.touches.iter().filter_map(|(kind, path)| Some((*kind, in_main(path)?))));
        load(&there)
    });
    let missing = |file: &InstructionFile| {
        let relative = file.path.strip_prefix(&main).ok()?;
        let path = workspace.root.join(relative);
        let is_borrowed = ours.files.iter().any(|loaded| loaded.path == file.path);
        (!path.exists() && !is_borrowed && is_ignored(&main, &file.path)).then(|| {
            let message = format!(
                "this worktree has no {}: git ignores it, so it is only in {}",
                relative.display(),
                main.display()
            );
            Finding::new(FindingKind::MissingFromWorktree, &path, message)
        })
    };
    theirs.iter().flat_map(|report| &report.files).filter_map(missing).collect()
}

fn name(report: &Report, path: &Path) -> String {
    path.strip_prefix(&report.root).unwrap_or(path).display().to_string()
}

fn is_twin(earlier: &InstructionFile, file: &InstructionFile) -> bool {
    let is_same_file = || {
        earlier
            .path
            .canonicalize()
            .is_ok_and(|real| file.path.canonicalize().is_ok_and(|other| other == real))
    };
    let are_whole = earlier.fate == Fate::Whole && file.fate == Fate::Whole;
    file.kept > 0
        && earlier.kept > 0
        && (is_same_file() || are_whole && earlier.text.trim() == file.text.trim())
}

/// Its number and its start. Blank lines are no loss.
fn first_unseen_line(file: &InstructionFile) -> (usize, String) {
    let bytes = Disk.read(&file.path, file.kept + LOOKAHEAD_BYTES).unwrap_or_default();
    let whole = encoding_rs::UTF_8.decode(&bytes).0;
    let seen = file.text.trim_start_matches('\u{FEFF}').trim_end_matches('\u{FFFD}');
    let unseen = whole.len() - whole[whole.floor_char_boundary(seen.len())..].trim_start().len();
    let start = whole[..unseen].rfind('\n').map_or(0, |end| end + 1);
    let line = mask_secrets(whole[start..].lines().next().unwrap_or_default());
    (whole[..start].matches('\n').count() + 1, line.chars().take(QUOTED_CHARS).collect())
}
