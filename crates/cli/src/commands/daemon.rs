use std::path::Path;

use towpath::documents::DaemonStatus;
use towpath::model::mask_secrets;
use towpath::platform::service::Manager;
use towpath::prs::HostHealth;
use towpath::{Environment, Options};
use towpath_daemon::{Daemon, Setup, StartError, Started, Supervisor};
use towpath_render::sheet::Sheet;
use towpath_render::text::{count, printable, printable_lines};
use towpath_render::{style, when};

use crate::arguments::{DaemonCommand, DaemonRunArguments, ManagerName};
use crate::context::Context;
use crate::failure::Failure;
use crate::interrupt::{self, Interrupt};
use crate::{memory, output};

pub(super) fn run(
    environment: &Environment,
    content: bool,
    command: DaemonCommand,
) -> Result<(), Failure> {
    let options = Options::default().with_content(content);
    // A daemon outlives a mistake in its configuration, and must still be seen to and stopped.
    let context = match command {
        DaemonCommand::Stop
        | DaemonCommand::Status(_)
        | DaemonCommand::Logs { .. }
        | DaemonCommand::Uninstall => {
            Context::with_options(environment, options.tolerating_bad_config())?
        }
        _ => Context::with_options(environment, options)?,
    };
    let program = context.towpath.own_program();
    let supervisor = Supervisor::new(environment, &context.towpath, &program);
    match command {
        DaemonCommand::Run(arguments) if arguments.once => {
            fetch_once(environment, context, arguments.json)
        }
        DaemonCommand::Run(arguments) => {
            memory::keep_small();
            poll(environment, context, &program, &arguments)
        }
        DaemonCommand::Status(format) => status(&context, &supervisor, format.json),
        DaemonCommand::Start => announce(supervisor.start()?),
        DaemonCommand::Restart => announce(supervisor.stop().and_then(|_| supervisor.start())?),
        DaemonCommand::Stop => output::text(&match supervisor.stop()? {
            Some(pid) => format!("Stopped the daemon (pid {pid}).\n"),
            None => "The daemon was not running.\n".to_owned(),
        }),
        DaemonCommand::Install { print: Some(name) } => {
            let manager = name.map_or(Manager::NATIVE, |name| match name {
                ManagerName::Systemd => Manager::Systemd,
                ManagerName::Launchd => Manager::Launchd,
            });
            output::text(&printable_lines(&mask_secrets(&supervisor.service(manager)?.text())))
        }
        DaemonCommand::Install { print: None } => {
            if ["GH_TOKEN", "GITHUB_TOKEN"].iter().any(|name| environment.variable(name).is_some())
            {
                output::warning(
                    "the service will not have the token in your environment, so sign in with `gh auth login`",
                );
            }
            let started = supervisor.install();
            supervisor.installed().iter().try_for_each(|service| {
                output::text(&format!("Wrote {}.\n", context.path(&service.file)))
            })?;
            announce(started?)?;
            output::hint("`towpath daemon test-banner` shows whether its banners reach you");
            Ok(())
        }
        DaemonCommand::TestBanner => {
            let notifier = supervisor.test_banner().map_err(Failure::new)?;
            output::text(&format!("Sent a banner through {notifier}.\n"))?;
            output::hint(
                "if you saw none, allow it in your system's notification settings, and turn off Do Not Disturb",
            );
            Ok(())
        }
        DaemonCommand::Uninstall => output::text(&match supervisor.uninstall()? {
            Some(file) => format!("Deleted {}. The daemon is not running.\n", context.path(&file)),
            None => "The daemon was not installed.\n".to_owned(),
        }),
        DaemonCommand::Logs { lines } => match supervisor.logs(lines) {
            logs if logs.is_empty() => {
                output::text("Nothing is logged yet. `towpath daemon start` starts the daemon.\n")
            }
            logs => output::text(&printable_lines(&logs.join("\n"))),
        },
    }
}

fn announce(started: Started) -> Result<(), Failure> {
    output::text(&match started {
        Started::Already(pid) => format!("The daemon is already running (pid {pid}).\n"),
        Started::ByManager(pid) => format!("Started the daemon as a service (pid {pid}).\n"),
        Started::Detached(pid) => {
            format!("Started the daemon (pid {pid}). Nothing will restart it after a reboot.\n")
        }
    })
}

fn claim(context: Context) -> Result<Daemon, Failure> {
    context.towpath.config_warnings().iter().for_each(output::warning);
    Daemon::claim(context.towpath).map_err(|error| match error {
        StartError::AlreadyRunning => Failure::new(error)
            .hint("`towpath prs --refresh` has it make a pass, and `towpath daemon stop` ends it"),
        error => Failure::new(error),
    })
}

fn poll(
    environment: &Environment,
    context: Context,
    program: &Path,
    arguments: &DaemonRunArguments,
) -> Result<(), Failure> {
    if arguments.detached {
        // It must outlive the terminal that `daemon start` was typed in.
        rustix::process::setsid().map_err(Failure::new)?;
    }
    let setup = Setup::new(environment.clone(), program.to_owned());
    let stopper = setup.stopper();
    interrupt::on_signal(move || stopper.stop()).map_err(Failure::new)?;
    let echo = |line: &str| {
        if !arguments.quiet {
            output::progress(line);
        }
    };
    claim(context)?.run(&setup, &echo).map_err(Failure::new)
}

fn fetch_once(environment: &Environment, context: Context, json: bool) -> Result<(), Failure> {
    let content = context.towpath.has_content();
    let interrupt = Interrupt::catch();
    let queue = claim(context)?.fetch_once(&|| interrupt.has_come())?;
    if interrupt.has_come() {
        return Err(Failure::new("interrupted, and the queue is as it was"));
    }
    let total = queue.entries.len();
    let stale = queue.entries.iter().filter(|entry| entry.stale).count();
    if json {
        output::json(&Context::open(environment, content)?.towpath.prs(false)?)?;
    } else if queue.health.problems.is_empty() {
        let waiting = queue.entries.iter().filter(|entry| entry.is_waiting()).count();
        output::text(&format!(
            "{}, {waiting} waiting on you.\n",
            count(total, "open pull request")
        ))?;
    } else if total > 0 {
        output::text(&format!(
            "The pass is not complete. The queue has {}, {stale} stale.\n",
            count(total, "pull request")
        ))?;
    }
    Failure::of_problems(&queue.health.problems).map_or(Ok(()), Err)
}

fn status(context: &Context, supervisor: &Supervisor<'_>, json: bool) -> Result<(), Failure> {
    let status = context.towpath.daemon_status()?;
    if json {
        output::json(&status)?;
    } else {
        output::text(&sheet(context, supervisor, &status))?;
        output::warnings(&status.warnings);
    }
    match status.error {
        Some(error) => Err(Failure::new(error)),
        None if errors(&status).is_empty() => Ok(()),
        None => Err(Failure::silent()),
    }
}

fn errors(status: &DaemonStatus) -> Vec<String> {
    let stored = || {
        status
            .queue
            .problems
            .iter()
            .map(|problem| format!("{problem}; {}", problem.next_step))
            .collect()
    };
    status
        .daemon
        .as_ref()
        .and_then(|daemon| daemon.last_pass.as_ref())
        .map_or_else(stored, |pass| pass.errors.clone())
}

fn sheet(context: &Context, supervisor: &Supervisor<'_>, status: &DaemonStatus) -> String {
    let mut sheet = Sheet::new(context.width);
    let queue = &status.queue;
    let time = |time: Option<_>| {
        time.map_or("never".to_owned(), |time| when::age_and_time(time, &context.viewpoint))
    };
    match &status.daemon {
        Some(daemon) => sheet.styled(
            "Daemon",
            style::GOOD,
            format!(
                "running: pid {}, version {}, started {}",
                daemon.pid,
                daemon.release,
                time(daemon.started_at)
            ),
        ),
        None if status.unresponsive => sheet.styled("Daemon", style::BAD, "not answering"),
        None => {
            sheet.styled("Daemon", style::BAD, "not running");
            supervisor
                .failure()
                .iter()
                .for_each(|failure| sheet.styled("Last start", style::BAD, failure));
        }
    }
    sheet.field(
        "Service",
        supervisor
            .installed()
            .map_or("not installed".to_owned(), |service| context.path(&service.file)),
    );
    let on_host = |host: &HostHealth| {
        if queue.hosts.len() > 1 || !host.host.is_public() {
            format!(" on {}", host.host)
        } else {
            String::new()
        }
    };
    sheet.list(
        "Account",
        queue
            .hosts
            .iter()
            .filter_map(|host| Some(host.viewer.as_ref()?.as_str().to_owned() + &on_host(host))),
    );
    sheet.field("Last pass", time(queue.last_pass_at));
    errors(status).iter().for_each(|error| sheet.styled("Error", style::BAD, error));
    sheet.field("Data from", time(queue.fetched_at));
    let budget =
        |host: &HostHealth| Some(format!("{} points left{}", host.points_left?, on_host(host)));
    let mut budgets = Vec::from_iter(queue.hosts.iter().filter_map(budget));
    budgets.resize(budgets.len().max(1), "unknown".to_owned());
    sheet.list("Rate budget", budgets);
    if let Some(daemon) = &status.daemon {
        sheet.field(
            "Next fetch",
            daemon.next_fetch_at.map_or("going on now".to_owned(), |time| {
                context.viewpoint.zone.to_the_minute(time)
            }),
        );
        match (&daemon.notifier, &daemon.notifier_problem) {
            (Some(name), None) => sheet.field("Notifier", name),
            (None, None) => sheet.field("Notifier", "still being looked for"),
            (name, Some(problem)) => sheet.styled(
                "Notifier",
                style::ATTENTION,
                format!("{}: {}", name.as_deref().unwrap_or("none"), printable(problem)),
            ),
        }
    }
    sheet.finish()
}
