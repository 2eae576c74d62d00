//! The files under `.claude/rules/`, and the paths that each is limited to.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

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

/// A file's front matter, and the rest of it.
pub(super) fn split_front_matter(text: &str) -> (&str, &str) {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(is_fence) else { return ("", text) };
    let mut end = opening.len();
    for line in lines {
        if is_fence(&line) {
            return (&text[opening.len()..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

/// The `paths` of a rule, which match as the lines of a `.gitignore` do.
pub(super) struct Scope(Vec<GlobMatcher>);

impl Scope {
    /// None for a rule that always applies.
    pub(super) fn of(front_matter: &str) -> Option<Self> {
        let mut lines = front_matter.lines().skip_while(|line| !line.starts_with("paths:"));
        let inline = lines.next()?.trim_start_matches("paths:").trim();
        let inline =
            inline.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(inline);
        let listed = lines.map_while(|line| line.trim_start().strip_prefix("- "));
        let patterns: Vec<&str> = [inline]
            .into_iter()
            .chain(listed)
            .flat_map(split_outside_braces)
            .map(|pattern| pattern.trim_matches([' ', '"', '\'']))
            .map(|pattern| pattern.strip_suffix("/**").unwrap_or(pattern).trim_end_matches('/'))
            .filter(|pattern| !pattern.is_empty())
            .collect();
        let is_limited = patterns.iter().any(|pattern| *pattern != "**");
        is_limited.then(|| Self(patterns.into_iter().filter_map(matcher).collect()))
    }

    /// Takes a path from the folder that the rule belongs to.
    pub(super) fn has(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.0.iter().any(|glob| glob.is_match(above)))
    }
}

fn split_outside_braces(patterns: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    patterns.split(move |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    })
}

fn matcher(pattern: &str) -> Option<GlobMatcher> {
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    glob(&format!("{anywhere}{}", pattern.trim_start_matches('/')))
}

pub(super) fn glob(pattern: &str) -> Option<GlobMatcher> {
    // The matcher is built by recursion, and panics on a pattern that is too large for it.
    let is_modest = pattern.len() <= 1024 && pattern.matches('{').count() <= 32;
    let glob =
        is_modest.then(|| GlobBuilder::new(pattern).literal_separator(true).build().ok())??;
    Some(glob.compile_matcher())
}
