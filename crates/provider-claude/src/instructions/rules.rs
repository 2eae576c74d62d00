//! The files under `.claude/rules/`, and the paths that each is limited to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::front_matter;

/// The Markdown files at any depth, by name. The client takes them in the order of the disk.
pub(super) fn below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    let mut visited = HashSet::new();
    while let Some(folder) = folders.pop() {
        if !folder.canonicalize().is_ok_and(|real| visited.insert(real)) {
            continue;
        }
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

/// The `paths` of a rule, which match as the lines of a `.gitignore` do, in any letter case.
pub(super) struct Scope(Vec<Pattern>);

struct Pattern {
    glob: GlobMatcher,
    is_exception: bool,
}

impl Scope {
    /// None for a rule that always applies.
    pub(super) fn of(front_matter: &str) -> Option<Self> {
        let paths = front_matter::paths(front_matter);
        let patterns: Vec<&str> = paths
            .iter()
            .flat_map(|paths| split_outside_braces(paths))
            .map(str::trim)
            .map(|pattern| pattern.strip_suffix("/**").unwrap_or(pattern).trim_end_matches('/'))
            .filter(|pattern| !pattern.is_empty())
            .collect();
        let is_limited = patterns.iter().any(|pattern| *pattern != "**");
        is_limited.then(|| Self(patterns.into_iter().filter_map(Pattern::new).collect()))
    }

    /// Takes a path from the folder that the rule belongs to. No exception holds below a folder that matches.
    pub(super) fn has(&self, path: &Path) -> bool {
        path.ancestors().any(|above| {
            let last = self.0.iter().rfind(|pattern| pattern.glob.is_match(above));
            last.is_some_and(|pattern| !pattern.is_exception)
        })
    }
}

impl Pattern {
    fn new(line: &str) -> Option<Self> {
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let glob = glob(&format!("{anywhere}{}", pattern.trim_start_matches('/')), true)?;
        Some(Self { glob, is_exception: line.starts_with('!') })
    }
}

fn split_outside_braces(patterns: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    patterns.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    })
}

pub(super) fn glob(pattern: &str, ignores_case: bool) -> Option<GlobMatcher> {
    // The matcher is built by recursion, and panics on a pattern that is too large for it.
    if pattern.len() > 1024 || pattern.matches('{').count() > 32 {
        return None;
    }
    let glob =
        GlobBuilder::new(pattern).literal_separator(true).case_insensitive(ignores_case).build();
    Some(glob.ok()?.compile_matcher())
}
