//! The release archive for this machine's system, with its checksum.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use towpath_testkit::Home;

use crate::workspace::{self, Binary};

const DOCUMENTS: [&str; 5] = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];
/// Each shell, and the name under which it looks for the script.
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "towpath.bash"), ("fish", "towpath.fish"), ("zsh", "_towpath")];

pub(crate) fn run() -> Result<()> {
    let system = printed(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let binary = build(system.trim())?;
    let archive = pack(&binary, system.trim(), &workspace::target().join("archives"))?;
    println!("{}", archive.display());
    Ok(())
}

fn build(system: &str) -> Result<Binary> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace::root()).args(["build", "--locked", "--package", "towpath-cli"]);
    cargo.args(["--profile", "dist", "--target", system]);
    if system.contains("linux") {
        // With the C library inside, it runs on any distribution.
        cargo.env("RUSTFLAGS", "-C target-feature=+crt-static");
    }
    workspace::run(&mut cargo)?;
    Ok(Binary(workspace::target().join(system).join("dist/towpath")))
}

/// Writes the archive and its `.sha256` into `folder`, and returns the archive.
pub(crate) fn pack(binary: &Binary, system: &str, folder: &Path) -> Result<PathBuf> {
    let home = Home::new();
    let version = printed(&mut binary.command(&home, &["--version"]))?;
    let name = format!("{}-{system}", version.trim().replace(' ', "-"));
    let contents = home.folder(&name);
    fs::copy(&binary.0, contents.join("towpath"))?;
    workspace::run(
        Command::new("cp").current_dir(workspace::root()).arg("-R").args(DOCUMENTS).arg(&contents),
    )?;
    printed(binary.command(&home, &["man"]).arg(contents.join("man")))?;
    for (shell, file) in COMPLETIONS {
        let script = printed(&mut binary.command(&home, &["completions", shell]))?;
        home.file(contents.join("completions").join(file), script);
    }

    fs::create_dir_all(folder)?;
    let archive = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    workspace::run(
        tar.arg("-czf").arg(folder.join(&archive)).arg("-C").arg(home.path()).arg(&name),
    )?;
    let checksum =
        printed(Command::new("shasum").current_dir(folder).args(["-a", "256", &archive]))?;
    fs::write(folder.join(format!("{archive}.sha256")), checksum)?;
    Ok(folder.join(archive))
}

/// Unpacks an archive of this binary outside the checkout, as the README says to, and lists a session with it.
pub(crate) fn check(binary: &Binary) -> Result<()> {
    let home = Home::new();
    let archive = pack(binary, "test", home.path())?;
    let name =
        archive.to_str().and_then(|path| path.strip_suffix(".tar.gz")).context("it is named so")?;
    let unpack = r#"shasum -a 256 -c "$0.tar.gz.sha256" && tar -xzf "$0.tar.gz""#;
    workspace::run(workspace::in_home("sh".as_ref(), &home).args(["-c", unpack, name]))?;
    let contents = Path::new(name);
    for file in ["man/towpath-merge.1", "completions/_towpath", "docs/guide.md"] {
        ensure!(contents.join(file).is_file(), "{file} is missing");
    }
    let script = fs::read_to_string(contents.join("completions/towpath.bash"))?;
    ensure!(!script.contains(&*binary.0.to_string_lossy()), "a script names the build's folder");
    home.claude("e721", home.path()).prompt("Retry failed webhooks").write();
    let listing = Binary(contents.join("towpath")).list(&home)?;
    ensure!(listing.sessions.len() == 1, "the session is not listed");
    Ok(())
}

fn printed(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
