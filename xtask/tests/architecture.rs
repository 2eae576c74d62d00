//! docs/architecture.md is true of the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// None for one that the library itself has.
    kind: Option<String>,
}

/// What each crate under `crates/` depends on directly, by its folder's name.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn graph() -> Graph {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(root()).output().unwrap();
    let metadata: Metadata = serde_json::from_slice(&output.stdout).unwrap();
    let folder = |name: &str| name.trim_start_matches("towpath-").to_owned();
    let mut graph = Graph::new();
    for package in metadata.packages {
        if package.manifest_path.starts_with(root().join("crates")) {
            let dependencies =
                package.dependencies.iter().filter(|dependency| dependency.kind.is_none());
            graph.insert(
                folder(&package.name),
                dependencies.map(|dependency| folder(&dependency.name)).collect(),
            );
        }
    }
    graph
}

fn reached_from(graph: &Graph, name: &str) -> BTreeSet<String> {
    let direct = graph.get(name).into_iter().flatten();
    direct.flat_map(|next| reached_from(graph, next).into_iter().chain([next.clone()])).collect()
}

/// The dependencies of a crate that its "does not know" cell rules out.
fn broken(graph: &Graph, name: &str, cell: &str) -> Vec<String> {
    let mut found = Vec::new();
    for clause in cell.split("; ") {
        let named: Vec<&str> = clause.split('`').skip(1).step_by(2).collect();
        let is_named = |other: &String| {
            named.iter().any(|name| {
                name.strip_suffix('*').map_or(name == other, |start| other.starts_with(start))
            })
        };
        if clause.starts_with("Any ") {
            found.extend(
                graph[name]
                    .iter()
                    .filter(|other| graph.contains_key(*other) && !is_named(other))
                    .cloned(),
            );
        } else {
            assert!(!named.is_empty(), "{name}: {clause:?} names no crate");
            found.extend(reached_from(graph, name).into_iter().filter(is_named));
        }
    }
    found
}

#[test]
fn each_crate_is_in_the_map_and_does_not_know_what_that_says() {
    let graph = graph();
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.contains("It does not know")).skip(2);
    let mut listed = BTreeSet::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let name = cells[1].trim_matches('`');
        assert_eq!(broken(&graph, name, cells[3]), Vec::<String>::new(), "{name}");
        listed.insert(name);
    }
    assert_eq!(listed, graph.keys().map(String::as_str).collect());
}

#[test]
fn a_false_cell_is_caught() {
    let graph = graph();
    assert_eq!(broken(&graph, "session-restore", "`provider-*`, `gix`"), ["gix"]);
    assert_eq!(
        broken(&graph, "tui", "Any crate here but `towpath`; `ratatui`"),
        ["render", "ratatui"]
    );
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| if path.is_dir() { sources(&path) } else { vec![path] };
    folder.read_dir().unwrap().flat_map(|entry| below(entry.unwrap().path())).collect()
}

#[test]
fn a_harness_is_named_only_in_its_provider_the_registry_and_the_samples() {
    let is_exempt =
        |name: &str| name.starts_with("provider-") || ["testkit", "demo"].contains(&name);
    let mut found = Vec::new();
    for name in graph().into_keys().filter(|name| !is_exempt(name)) {
        let mut files = sources(&root().join("crates").join(name).join("src"));
        files.retain(|file| {
            !file.ends_with("harnesses.rs")
                && !file.ends_with("arguments/examples.rs")
                && !file.to_string_lossy().contains("/src/tests/")
        });
        for file in files {
            let text = fs::read_to_string(&file).unwrap().to_lowercase();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let mut words = code
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .flat_map(|line| line.split(|character: char| !character.is_alphanumeric()));
            if words.any(|word| towpath::harnesses::names().any(|harness| harness == word)) {
                found.push(file);
            }
        }
    }
    assert_eq!(found, Vec::<PathBuf>::new());
}
