//! Processes as `ps` and `lsof` show them, for systems with no `/proc`.
#![cfg_attr(
    all(target_os = "linux", not(test)),
    expect(dead_code, reason = "only the parsing is tested here")
)]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use towpath_session_model::{FileHolder, ProcessTable, RunningProgram, Timestamp, Unknowable};

use crate::{Programs, run};

const DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct PsAndLsof(Programs);

impl PsAndLsof {
    pub(super) fn new() -> Self {
        Self(Programs::on_path("/bin:/usr/bin:/usr/sbin".as_ref()))
    }

    /// Both programs exit 1 when they find nothing, so only what they print counts.
    fn ask(&self, program: &str, arguments: &[&OsStr]) -> Result<String, Unknowable> {
        let output = self.0.command(program).and_then(|mut command| {
            run(command.args(arguments).env("LC_ALL", "C").env("TZ", "UTC"), DEADLINE)
        });
        let output = output.map_err(|error| Unknowable(error.to_string()))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn find(
        &self,
        is_wanted: impl Fn(u32, &str) -> bool,
    ) -> Result<Vec<RunningProgram>, Unknowable> {
        let listing = self.ask("ps", &["-xc", "-o", "pid=", "-o", "comm="].map(OsStr::new))?;
        let pids = pids_of(&listing, is_wanted);
        if pids.is_empty() {
            return Ok(Vec::new());
        }
        self.open_files(&["-p", &pids].map(OsStr::new))
    }

    fn open_files(&self, selection: &[&OsStr]) -> Result<Vec<RunningProgram>, Unknowable> {
        let options = ["-nPw", "-Fpfn"].map(OsStr::new);
        Ok(parse_lsof(&self.ask("lsof", &[&options, selection].concat())?))
    }
}

impl ProcessTable for PsAndLsof {
    fn domain(&self) -> Option<String> {
        None
    }

    fn start_mark(&self, pid: u32) -> Result<Option<String>, Unknowable> {
        let pid = pid.to_string();
        Ok(parse_start(
            &self.ask("ps", &["-o", "state=", "-o", "lstart=", "-p", &pid].map(OsStr::new))?,
        ))
    }

    fn parent(&self, pid: u32) -> Option<u32> {
        let answer = self.ask("ps", &["-o", "ppid=", "-p", &pid.to_string()].map(OsStr::new));
        answer.ok()?.trim().parse().ok()
    }

    #[cfg(any(test, not(target_os = "linux")))]
    fn started_at(&self, pid: u32) -> Option<Timestamp> {
        let seconds = inspect(pid, |process| i64::try_from(process.start_time()).ok())?;
        Some(Timestamp::from_unix_millis(seconds.saturating_mul(1000)))
    }

    /// `ps` does not show where one argument ends and the next begins.
    #[cfg(any(test, not(target_os = "linux")))]
    fn arguments(&self, pid: u32) -> Option<Vec<String>> {
        inspect(pid, |process| {
            let (_, arguments) = process.cmd().split_first()?;
            arguments.iter().map(|argument| Some(argument.to_str()?.to_owned())).collect()
        })
    }

    fn booted_at(&self) -> Option<Timestamp> {
        parse_boot_time(&self.ask("sysctl", &["-n", "kern.boottime"].map(OsStr::new)).ok()?)
    }

    fn running(&self, program: &str) -> Result<Vec<RunningProgram>, Unknowable> {
        self.find(|_, name| super::is_program(name, program))
    }

    fn running_scripts(&self, names: &[&str]) -> Result<Vec<RunningProgram>, Unknowable> {
        self.find(|pid, name| {
            super::has_name(name, || self.arguments(pid).unwrap_or_default(), names)
        })
    }

    /// `lsof` does not report `flock` here, so having the lock file open stands for holding it.
    fn lock_holders(&self, files: &[PathBuf]) -> Result<Vec<FileHolder>, Unknowable> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let selection: Vec<&OsStr> =
            [OsStr::new("--")].into_iter().chain(files.iter().map(AsRef::as_ref)).collect();
        let processes = self.open_files(&selection)?;
        let holder = |file: &PathBuf| {
            let has_it = |process: &&RunningProgram| {
                process.open_files.iter().any(|open| open.file_name() == file.file_name())
            };
            processes.iter().find(has_it).map(|process| FileHolder::new(file, process.pid))
        };
        Ok(files.iter().filter_map(holder).collect())
    }
}

#[cfg(any(test, not(target_os = "linux")))]
fn inspect<T>(pid: u32, look: impl FnOnce(&sysinfo::Process) -> Option<T>) -> Option<T> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let mut system = System::new().ok()?;
    let pid = Pid::from_u32(pid);
    let command_line = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, command_line);
    look(system.process(pid)?)
}

fn parse_start(line: &str) -> Option<String> {
    let (state, start) = line.trim().split_once(' ')?;
    (!state.starts_with('Z')).then(|| start.trim().to_owned())
}

/// Reads `{ sec = 1798198865, usec = 497000 } Fri Dec 25 11:41:05 2026`.
fn parse_boot_time(line: &str) -> Option<Timestamp> {
    let seconds: u32 = line.strip_prefix("{ sec = ")?.split(',').next()?.parse().ok()?;
    Some(Timestamp::from_unix_millis(i64::from(seconds) * 1000))
}

/// The pids in a listing of `pid name` lines that are wanted, joined by commas.
fn pids_of(listing: &str, is_wanted: impl Fn(u32, &str) -> bool) -> String {
    let processes = listing.lines().filter_map(|line| line.trim().split_once(' '));
    let wanted =
        processes.filter(|(pid, name)| pid.parse().is_ok_and(|pid| is_wanted(pid, name.trim())));
    wanted.map(|(pid, _)| pid).collect::<Vec<_>>().join(",")
}

/// Each line is one field: `p` starts a process, `f` a descriptor, and `n` names its file.
fn parse_lsof(fields: &str) -> Vec<RunningProgram> {
    let mut processes: Vec<RunningProgram> = Vec::new();
    let mut is_cwd = false;
    for (field, value) in fields.lines().filter_map(|line| line.split_at_checked(1)) {
        match (field, processes.last_mut()) {
            ("p", _) => processes.extend(value.parse().map(RunningProgram::new)),
            ("f", _) => is_cwd = value == "cwd",
            ("n", Some(process)) if is_cwd => process.cwd = Some(value.into()),
            ("n", Some(process)) => process.open_files.push(Path::new(value).to_owned()),
            _ => {}
        }
    }
    processes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_output_is_read() {
        assert_eq!(
            parse_start("S+   Fri Dec  4 12:17:49 2026  \n").as_deref(),
            Some("Fri Dec  4 12:17:49 2026")
        );
        assert_eq!(parse_start("Z+   Fri Dec  4 12:17:49 2026\n"), None);
        assert_eq!(parse_start(""), None);
        assert_eq!(parse_boot_time("{ sec = 7, usec = 1 } Thu").unwrap().unix_millis(), 7000);
        assert_eq!(
            pids_of("   1 launchd\n 40 agent\n 41 agenter\n4200 agent-aarch64\n", |_, name| {
                super::super::is_program(name, "agent")
            }),
            "40,4200"
        );
    }

    #[test]
    fn this_process_has_its_arguments() {
        let arguments = Vec::from_iter(std::env::args().skip(1));
        assert_eq!(PsAndLsof::new().arguments(std::process::id()), Some(arguments));
    }

    #[test]
    fn lsof_output_is_read() {
        let processes = parse_lsof("p40\nfcwd\nn/src/my api\nf7\nn/a.jsonl\np41\n");
        assert_eq!(processes.iter().map(|process| process.pid).collect::<Vec<_>>(), [40, 41]);
        assert_eq!(processes[0].cwd.as_deref(), Some("/src/my api".as_ref()));
        assert_eq!(processes[0].open_files, [Path::new("/a.jsonl")]);
    }
}
