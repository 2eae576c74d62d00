//! Measuring how much memory a run takes.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// That of the largest process. Safe Rust has no way to ask, and Python is needed here anyway.
pub(crate) fn peak_megabytes(command: &Command, input: Stdio) -> Result<u64> {
    const SCRIPT: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))";
    let mut python = Command::new("/usr/bin/python3");
    python.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    python.stdin(input).current_dir(command.get_current_dir().context("it has a folder")?);
    let output =
        python.args(["-c", SCRIPT]).arg(command.get_program()).args(command.get_args()).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse::<u64>()?.div_ceil(1_000_000))
}
