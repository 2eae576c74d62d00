//! Processes as `/proc` shows them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use rustix::fs::{major, minor};
use towpath_session_model::{FileHolder, ProcessTable, RunningProgram, Timestamp, Unknowable};

use super::Names;

/// The kernel gives this number to the pid namespace that has every process in it.
const FIRST_NAMESPACE: &str = "pid:[4026531836]";
/// Process 1 in a harness's sandbox is this program, or the harness's own.
const SANDBOX: &str = "bwrap";
/// Uptime and start times are each rounded to a tick.
const TICK_ERROR: Duration = Duration::from_millis(30);

#[derive(Default)]
pub(super) struct ProcFs {
    /// Read once, since each harness asks for its own processes.
    names: OnceLock<Names>,
}

impl ProcessTable for ProcFs {
    fn domain(&self) -> Option<String> {
        let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
        let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
        Some(format!("linux:{}:{}", machine.trim(), namespace.display()))
    }

    fn start_mark(&self, pid: u32) -> Result<Option<String>, Unknowable> {
        let stat = match fs::read(format!("/proc/{pid}/stat")) {
            Ok(stat) => stat,
            Err(_)
                if Path::new("/proc/self").exists()
                    && !Path::new(&format!("/proc/{pid}")).exists() =>
            {
                return Ok(None);
            }
            Err(error) => return Err(unknowable(&format!("/proc/{pid}/stat"), &error)),
        };
        Ok(start_ticks(&String::from_utf8_lossy(&stat)).map(str::to_owned))
    }

    fn started_at(&self, pid: u32) -> Option<Timestamp> {
        Some(start_time(pid)?.minus(TICK_ERROR))
    }

    fn parent(&self, pid: u32) -> Option<u32> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        fields_after_name(&String::from_utf8_lossy(&stat)).nth(1)?.parse().ok()
    }

    fn arguments(&self, pid: u32) -> Option<Vec<String>> {
        let arguments = command_line(pid)?.split_off(1);
        // A program that sets its title blanks them.
        arguments.first().is_none_or(|first| !first.is_empty()).then_some(arguments)
    }

    fn booted_at(&self) -> Option<Timestamp> {
        let stat = fs::read_to_string("/proc/stat").ok()?;
        let seconds: u32 =
            stat.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?;
        Some(Timestamp::from_unix_millis(i64::from(seconds) * 1000))
    }

    fn may_hide(&self, program: &str, running_at: Timestamp) -> bool {
        if fs::read_link("/proc/self/ns/pid")
            .is_ok_and(|namespace| namespace == Path::new(FIRST_NAMESPACE))
        {
            return false;
        }
        let first_process = fs::read_to_string("/proc/1/comm").unwrap_or_default();
        if [SANDBOX, program].iter().any(|name| super::is_program(first_process.trim_end(), name)) {
            return true;
        }
        // What ran on this boot, and before this container began, ran outside it.
        let since_boot = self.booted_at().is_none_or(|booted| booted <= running_at);
        since_boot && start_time(1).is_none_or(|started| running_at <= started.plus(TICK_ERROR))
    }

    fn running(&self, program: &str) -> Result<Vec<RunningProgram>, Unknowable> {
        self.find(|_, name| super::is_program(name, program))
    }

    fn running_scripts(&self, names: &[&str]) -> Result<Vec<RunningProgram>, Unknowable> {
        let user = rustix::process::geteuid();
        let is_own = |pid| {
            let process = fs::metadata(format!("/proc/{pid}"));
            user.is_root() || process.is_ok_and(|process| process.uid() == user.as_raw())
        };
        self.find(|pid, name| {
            super::has_name(name, || command_line(pid).unwrap_or_default(), names) && is_own(pid)
        })
    }

    fn lock_holders(&self, files: &[PathBuf]) -> Result<Vec<FileHolder>, Unknowable> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let locks = Lock::all().map_err(|error| unknowable("/proc/locks", &error))?;
        let holder = |file: &PathBuf| {
            let metadata = file.metadata().ok()?;
            let lock = locks.iter().find(|lock| lock.is_on(&metadata))?;
            Some(FileHolder::new(file, lock.pid))
        };
        Ok(files.iter().filter_map(holder).collect())
    }
}

impl ProcFs {
    /// The processes that are wanted, going by their pids and short names.
    fn find(
        &self,
        is_wanted: impl Fn(u32, &str) -> bool,
    ) -> Result<Vec<RunningProgram>, Unknowable> {
        let describe = |pid| {
            let mut process = RunningProgram::new(pid);
            process.cwd = fs::read_link(format!("/proc/{pid}/cwd")).ok();
            process.open_files = open_files(pid);
            process
        };
        // One that has died keeps its name until it is collected.
        let is_alive = |&pid: &u32| self.start_mark(pid) != Ok(None);
        let names = self.names.get_or_init(read_names).as_ref().map_err(Clone::clone)?;
        let wanted = names.iter().filter(|(pid, name)| is_wanted(*pid, name));
        Ok(wanted.map(|(pid, _)| *pid).filter(is_alive).map(describe).collect())
    }
}

fn read_names() -> Names {
    let entries = fs::read_dir("/proc").map_err(|error| unknowable("/proc", &error))?;
    let pids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let of_kernel = kernel_threads();
    let pids = pids.filter(|pid| !of_kernel.contains(pid));
    // One read has the whole name, and this is done for every process on every run.
    let with_name = |pid: u32| {
        let mut name = [0; 64];
        let length = File::open(format!("/proc/{pid}/comm")).ok()?.read(&mut name).ok()?;
        Some((pid, String::from_utf8_lossy(&name[..length]).trim_end().to_owned()))
    };
    Ok(pids.filter_map(with_name).collect())
}

/// Outside a container, half of all processes or more are the kernel's own, and process 2 is their parent.
fn kernel_threads() -> HashSet<u32> {
    let is_their_parent = fs::read("/proc/2/comm").is_ok_and(|name| name == b"kthreadd\n");
    let children = fs::read_to_string("/proc/2/task/2/children").ok().filter(|_| is_their_parent);
    children.unwrap_or_default().split(' ').filter_map(|pid| pid.parse().ok()).collect()
}

fn command_line(pid: u32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{pid}/cmdline")).ok()?;
    Some(line.strip_suffix('\0')?.split('\0').map(str::to_owned).collect())
}

fn start_time(pid: u32) -> Option<Timestamp> {
    let ticks: f64 = ProcFs::default().start_mark(pid).ok()??.parse().ok()?;
    let uptime = fs::read_to_string("/proc/uptime").ok()?;
    let uptime: f64 = uptime.split(' ').next()?.parse().ok()?;
    let age = uptime - ticks / rustix::param::clock_ticks_per_second() as f64;
    let age = Duration::try_from_secs_f64(age).unwrap_or_default();
    Some(Timestamp::from(SystemTime::now()).minus(age))
}

fn unknowable(path: &str, error: &io::Error) -> Unknowable {
    Unknowable(format!("{path} cannot be read: {error}"))
}

pub(super) fn open_files(pid: u32) -> Vec<PathBuf> {
    descriptors(pid).filter_map(|link| fs::read_link(link).ok()).collect()
}

fn descriptors(pid: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Field 2 of a `stat` line is the program's name in parentheses, and may itself hold some.
fn fields_after_name(stat: &str) -> impl Iterator<Item = &str> {
    stat.rsplit(')').next().unwrap_or_default().split_whitespace()
}

/// Field 22 of a `stat` line, unless the process has died and only waits to be collected.
fn start_ticks(stat: &str) -> Option<&str> {
    let mut fields = fields_after_name(stat);
    let state = fields.next()?;
    fields.nth(18).filter(|_| !matches!(state, "Z" | "X"))
}

#[derive(Debug, PartialEq)]
struct Lock {
    pid: u32,
    device: (u32, u32),
    inode: u64,
}

impl Lock {
    /// Each `read` finds its place in the table by counting, and so skips a lock if an earlier one
    /// has gone since the last. Large reads get a page at once, and a longer table is read twice.
    fn all() -> io::Result<Vec<Self>> {
        const LINES_IN_A_PAGE: usize = 50;
        let table = || -> io::Result<Vec<String>> {
            BufReader::new(File::open("/proc/locks")?).lines().collect()
        };
        let mut lines = table()?;
        if lines.len() > LINES_IN_A_PAGE {
            lines.extend(table()?);
        }
        Ok(lines.iter().filter_map(|line| Self::parse(line)).collect())
    }

    /// Reads `3: FLOCK ADVISORY WRITE 107 00:2d:215 0 EOF`. Those still waiting have a `->`.
    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [_, "FLOCK" | "POSIX", _, "WRITE", pid, file, ..] = fields[..] else { return None };
        let mut file = file.split(':');
        let mut hex = || u32::from_str_radix(file.next()?, 16).ok();
        let device = (hex()?, hex()?);
        Some(Self { pid: pid.parse().ok()?, device, inode: file.next()?.parse().ok()? })
    }

    fn is_on(&self, file: &fs::Metadata) -> bool {
        let is_file = |open: fs::Metadata| (open.dev(), open.ino()) == (file.dev(), file.ino());
        // On btrfs and overlayfs, the table names another device than `stat` does.
        self.inode == file.ino()
            && (self.device == (major(file.dev()), minor(file.dev()))
                || descriptors(self.pid).any(|link| link.metadata().is_ok_and(is_file)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn the_start_time_survives_an_odd_name_and_a_zombie_has_none() {
        let stat = |state| {
            format!("7 (a) b (c) {state} 1 7 7 0 -1 4 5 6 7 8 9 10 11 12 20 0 1 0 151822 99")
        };
        assert_eq!(start_ticks(&stat("S")), Some("151822"));
        assert_eq!(start_ticks(&stat("Z")), None);
    }

    #[test]
    fn this_process_has_its_parent_and_started_after_the_machine() {
        assert_eq!(
            ProcFs::default().parent(std::process::id()),
            Some(std::os::unix::process::parent_id())
        );
        let started = ProcFs::default().started_at(std::process::id()).unwrap();
        assert!(
            ProcFs::default().booted_at().unwrap() < started && started < SystemTime::now().into()
        );
    }

    #[test]
    fn arguments_are_seen_exactly() {
        let arguments = ["-c", "echo; read line", "", "a b"];
        let mut shell = std::process::Command::new("/bin/sh");
        let piped = std::process::Stdio::piped;
        let mut shell = shell.args(arguments).stdin(piped()).stdout(piped()).spawn().unwrap();
        shell.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(ProcFs::default().arguments(shell.id()).unwrap(), arguments);
        shell.wait().unwrap();
    }

    #[test]
    fn waiting_for_a_lock_is_not_holding_it() {
        let held = Lock::parse("3: FLOCK  ADVISORY  WRITE 107 00:2d:215 0 EOF");
        assert_eq!(held, Some(Lock { pid: 107, device: (0, 45), inode: 215 }));
        assert_eq!(Lock::parse("3: -> FLOCK  ADVISORY  WRITE 108 00:2d:215 0 EOF"), None);
    }

    #[test]
    fn a_lock_is_seen_only_while_it_is_held() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let paths = [file.path().to_owned()];
        assert_eq!(ProcFs::default().lock_holders(&paths), Ok(Vec::new()));
        file.as_file().lock().unwrap();
        assert_eq!(
            ProcFs::default().lock_holders(&paths),
            Ok(vec![FileHolder::new(file.path(), std::process::id())])
        );
    }

    #[test]
    fn a_lock_is_seen_while_others_come_and_go() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let paths = [file.path().to_owned()];
        file.as_file().lock().unwrap();
        let is_done = AtomicBool::new(false);
        let misses = thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    let other = tempfile::tempfile().unwrap();
                    while !is_done.load(Ordering::Relaxed) {
                        other.lock().unwrap();
                        thread::yield_now();
                        other.unlock().unwrap();
                        thread::yield_now();
                    }
                });
            }
            let is_seen =
                || ProcFs::default().lock_holders(&paths).is_ok_and(|holders| holders.len() == 1);
            let misses = (0..3000).filter(|_| !is_seen()).count();
            is_done.store(true, Ordering::Relaxed);
            misses
        });
        assert_eq!(misses, 0);
    }
}
