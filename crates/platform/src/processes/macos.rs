//! Processes as macOS shows them, read through libraries. A sandbox refuses to run `ps`, and `lsof` takes seconds.
//!
//! All but [`open_files`] runs on Linux too, where it is tested against `/proc`.

use std::path::PathBuf;
use std::sync::OnceLock;

use jiff::tz::TimeZone;
use rustix::io::Errno;
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};
use towpath_session_model::{FileHolder, ProcessTable, RunningProgram, Timestamp, Unknowable};

use super::Names;
#[cfg(target_os = "macos")]
use super::libproc::open_files;
#[cfg(target_os = "linux")]
use super::linux::open_files;

#[derive(Default)]
pub(super) struct MacOs {
    /// Read once, since each harness asks for its own processes.
    names: OnceLock<Names>,
}

impl ProcessTable for MacOs {
    fn domain(&self) -> Option<String> {
        Some("darwin".to_owned())
    }

    fn start_mark(&self, pid: u32) -> Result<Option<String>, Unknowable> {
        match inspect(pid, |process| is_alive(process).then(|| lstart(process.start_time()))) {
            Some(mark) => Ok(mark),
            None if exists(pid) => Err(hidden()),
            None => Ok(None),
        }
    }

    fn started_at(&self, pid: u32) -> Option<Timestamp> {
        from_seconds(inspect(pid, Process::start_time)?)
    }

    fn parent(&self, pid: u32) -> Option<u32> {
        Some(inspect(pid, Process::parent)??.as_u32())
    }

    fn arguments(&self, pid: u32) -> Option<Vec<String>> {
        let mut words = command_line(pid).filter(|words| !words.is_empty())?;
        Some(words.split_off(1))
    }

    fn booted_at(&self) -> Option<Timestamp> {
        from_seconds(System::boot_time().ok()?)
    }

    fn running(&self, program: &str) -> Result<Vec<RunningProgram>, Unknowable> {
        self.find(|_, name| super::is_program(name, program))
    }

    fn running_scripts(&self, names: &[&str]) -> Result<Vec<RunningProgram>, Unknowable> {
        self.find(|pid, name| {
            super::has_name(name, || command_line(pid).unwrap_or_default(), names)
        })
    }

    /// The system does not say who holds a `flock`, so having the file open stands for holding it.
    fn lock_holders(&self, files: &[PathBuf]) -> Result<Vec<FileHolder>, Unknowable> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let processes = self.names()?.iter().map(|&(pid, _)| (pid, open_files(pid)));
        let processes = Vec::from_iter(processes);
        let holder = |file: &PathBuf| {
            let real = file.canonicalize().ok()?;
            let (pid, _) = processes.iter().find(|(_, open)| open.contains(&real))?;
            Some(FileHolder::new(file, *pid))
        };
        Ok(files.iter().filter_map(holder).collect())
    }
}

impl MacOs {
    fn find(
        &self,
        is_wanted: impl Fn(u32, &str) -> bool,
    ) -> Result<Vec<RunningProgram>, Unknowable> {
        let describe = |&(pid, _): &(u32, String)| {
            let mut program = RunningProgram::new(pid);
            program.cwd = inspect(pid, |process| process.cwd().map(PathBuf::from)).flatten();
            program.open_files = open_files(pid);
            program
        };
        let processes = self.names()?.iter();
        Ok(processes.filter(|(pid, name)| is_wanted(*pid, name)).map(describe).collect())
    }

    fn names(&self) -> Result<&[(u32, String)], Unknowable> {
        self.names.get_or_init(read_names).as_deref().map_err(Clone::clone)
    }
}

fn read_names() -> Names {
    let facts = ProcessRefreshKind::nothing().without_tasks().with_user(UpdateKind::Always);
    let system = read(ProcessesToUpdate::All, facts).ok_or_else(hidden)?;
    // In a sandbox, the processes that started it are among those that do not show.
    let mut ancestor = Some(Pid::from_u32(std::process::id()));
    while let Some(pid) = ancestor.filter(|pid| pid.as_u32() > 1 && exists(pid.as_u32())) {
        ancestor = system.process(pid).ok_or_else(hidden)?.parent();
    }
    let user = rustix::process::getuid().as_raw();
    let is_own = |process: &&Process| process.user_id().is_some_and(|id| **id == user);
    let processes = system.processes().values().filter(is_own).filter(|process| is_alive(process));
    Ok(processes
        .map(|process| (process.pid().as_u32(), process.name().to_string_lossy().into_owned()))
        .collect())
}

fn read(processes: ProcessesToUpdate<'_>, facts: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, false, facts);
    Some(system)
}

fn inspect<T>(pid: u32, look: impl FnOnce(&Process) -> T) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let facts = ProcessRefreshKind::nothing().without_tasks();
    let facts = facts.with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
    read(ProcessesToUpdate::Some(&[pid]), facts)?.process(pid).map(look)
}

fn command_line(pid: u32) -> Option<Vec<String>> {
    inspect(pid, |process| {
        process.cmd().iter().map(|word| Some(word.to_str()?.to_owned())).collect()
    })?
}

fn is_alive(process: &Process) -> bool {
    process.status() != ProcessStatus::Zombie
}

/// This sends no signal, and is answered in a sandbox too.
fn exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
}

fn hidden() -> Unknowable {
    Unknowable("other processes cannot be seen from here".to_owned())
}

fn from_seconds(seconds: u64) -> Option<Timestamp> {
    Some(Timestamp::from_unix_millis(i64::try_from(seconds).ok()?.saturating_mul(1000)))
}

/// Harnesses record a start as `ps -o lstart` prints it, in UTC.
fn lstart(seconds: u64) -> String {
    let time = jiff::Timestamp::from_second(seconds.cast_signed()).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::UTC).strftime("%a %b %e %H:%M:%S %Y").to_string()
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_start_is_written_as_ps_writes_it() {
        assert_eq!(lstart(1_796_386_669), "Fri Dec  4 12:17:49 2026");
    }

    #[test]
    fn a_child_is_seen_with_its_folder_and_its_file_until_it_ends() {
        let folder = tempfile::Builder::new().prefix("café ").tempdir().unwrap();
        let files = [folder.path().join("lock")];
        let arguments = ["-c", "exec 3> lock; echo; read line", "a b"];
        let mut shell = Command::new("/bin/bash");
        shell.args(arguments).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = shell.spawn().unwrap();
        shell.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let pid = shell.id();

        let found = MacOs::default()
            .running("bash")
            .unwrap()
            .into_iter()
            .find(|program| program.pid == pid);
        assert_eq!(found.unwrap().cwd, Some(folder.path().canonicalize().unwrap()));
        assert_eq!(
            MacOs::default().lock_holders(&files),
            Ok(vec![FileHolder::new(&files[0], pid)])
        );
        assert_eq!(MacOs::default().arguments(pid).unwrap(), arguments);
        assert_eq!(MacOs::default().parent(pid), Some(std::process::id()));
        assert!(MacOs::default().start_mark(pid).unwrap().is_some());
        assert!(MacOs::default().booted_at().unwrap() <= MacOs::default().started_at(pid).unwrap());

        shell.wait().unwrap();
        assert_eq!(MacOs::default().start_mark(pid), Ok(None));
        assert_eq!(MacOs::default().lock_holders(&files), Ok(Vec::new()));
    }
}
