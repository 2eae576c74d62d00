//! `org.freedesktop.Notifications`, on the session bus.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use futures_lite::{FutureExt, StreamExt};
use zbus::fdo::DBusProxy;
use zbus::proxy::SignalStream;
use zbus::zvariant::Value;
use zbus::{Connection, Proxy};

use super::{Banner, DEADLINE, Notifier, NotifyError};
use crate::Programs;

const NAME: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const NEVER_EXPIRES: i32 = 0;
const USUAL_EXPIRY: i32 = -1;
/// What a click runs may have to fetch a branch.
const CLICK_DEADLINE: Duration = Duration::from_secs(300);

/// By key, the server's id for each banner and what a click on it runs.
type Shown = HashMap<String, (u32, Vec<String>)>;

/// One run of a notification server. A later one would take its ids for other programs' banners.
#[derive(Clone)]
struct Server {
    proxy: Proxy<'static>,
    name: String,
    /// The ids of its bus and of its connection, which no other run has.
    identity: String,
    has_markup: bool,
}

struct Service {
    server: Server,
    shown: Arc<Mutex<Shown>>,
    memory: PathBuf,
}

pub(super) fn detect<'v>(
    programs: &Programs,
    memory: &Path,
    variable: impl Fn(&str) -> Option<&'v OsStr>,
) -> Result<Box<dyn Notifier>, NotifyError> {
    let text = |name| variable(name).and_then(OsStr::to_str);
    let bus = text("DBUS_SESSION_BUS_ADDRESS")
        .map(str::to_owned)
        .or(text("XDG_RUNTIME_DIR").map(|folder| format!("unix:path={folder}/bus")));
    let bus = bus.ok_or_else(|| {
        NotifyError("this is no desktop session: it has no session bus".to_owned())
    })?;
    let has_display = text("DISPLAY").or(text("WAYLAND_DISPLAY")).is_some();
    Ok(Box::new(Service::connect(&bus, has_display, programs, memory)?))
}

impl Server {
    /// A service manager gives a daemon no display, so a server that is running is proof enough of a desktop.
    /// Without a display, none is started.
    async fn find(address: &str, has_display: bool) -> zbus::Result<(Self, SignalStream<'static>)> {
        let connection: Connection = zbus::connection::Builder::address(address)?.build().await?;
        let bus = DBusProxy::new(&connection).await?;
        if has_display && !bus.name_has_owner(NAME.try_into()?).await? {
            bus.start_service_by_name(NAME.try_into()?, 0).await?;
        }
        let owner = bus.get_name_owner(NAME.try_into()?).await?;
        let identity = format!("{} {owner}", bus.get_id().await?);
        let proxy = Proxy::new(&connection, owner, PATH, NAME).await?;
        let capabilities: Vec<String> = proxy.call("GetCapabilities", &()).await?;
        let (name, ..): (String, String, String, String) =
            proxy.call("GetServerInformation", &()).await?;
        let clicks = proxy.receive_signal("ActionInvoked").await?;
        Ok((
            Self {
                proxy,
                name,
                identity,
                has_markup: capabilities.iter().any(|capability| capability == "body-markup"),
            },
            clicks,
        ))
    }

    fn notify(&self, banner: &Banner, replaces: u32, expiry: i32) -> Result<u32, NotifyError> {
        let mut body = banner.plain_body();
        if self.has_markup {
            body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        }
        let actions = if banner.on_click.is_empty() { &[][..] } else { &["default", "Open"] };
        let hints = HashMap::<&str, Value<'_>>::new();
        in_time(self.proxy.call(
            "Notify",
            &("Towpath", replaces, "", banner.plain_title(), body, actions, hints, expiry),
        ))
    }

    /// There is no terminal for a failure to be seen in.
    fn run_click(&self, programs: &Programs, argv: &[String]) {
        let Some((program, arguments)) = argv.split_first() else { return };
        let said =
            match crate::run(programs.command_at(program.as_ref()).args(arguments), CLICK_DEADLINE)
            {
                Ok(output) if output.status.success() => return,
                Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
                Err(error) => error.to_string(),
            };
        let lines = said.lines().take(3).map(str::to_owned).collect();
        _ = self.notify(
            &Banner { lines, ..Banner::new("", "That could not be opened") },
            0,
            USUAL_EXPIRY,
        );
    }
}

impl Service {
    fn connect(
        bus: &str,
        has_display: bool,
        programs: &Programs,
        memory: &Path,
    ) -> Result<Self, NotifyError> {
        let no_desktop = |NotifyError(why)| {
            NotifyError(format!("no desktop notification service is running: {why}"))
        };
        let (server, mut clicks) = in_time(Server::find(bus, has_display)).map_err(no_desktop)?;
        let remembered = fs::read_to_string(memory).unwrap_or_default();
        let lines =
            remembered.strip_prefix(&format!("{}\n", server.identity)).unwrap_or_default().lines();
        let banner = |line: &str| {
            line.split_once(' ')
                .and_then(|(id, key)| Some((key.to_owned(), (id.parse().ok()?, Vec::new()))))
        };
        let shown = Arc::new(Mutex::new(lines.filter_map(banner).collect()));

        let service =
            Self { server: server.clone(), shown: Arc::clone(&shown), memory: memory.to_owned() };
        let programs = programs.clone();
        thread::spawn(move || {
            while let Some(signal) = async_io::block_on(clicks.next()) {
                let id = signal.body().deserialize::<(u32, String)>().map(|(id, _)| id).ok();
                let argv = lock(&shown)
                    .values()
                    .find(|(shown_id, _)| Some(*shown_id) == id)
                    .map(|(_, argv)| argv.clone());
                server.run_click(&programs, &argv.unwrap_or_default());
            }
        });
        Ok(service)
    }

    fn change(&self, change: impl FnOnce(&mut Shown)) {
        let mut shown = lock(&self.shown);
        change(&mut shown);
        let lines: String = shown.iter().map(|(key, (id, _))| format!("{id} {key}\n")).collect();
        // Without the file, only the banners of a daemon that is killed are left behind.
        _ = write_private(&self.memory, &format!("{}\n{lines}", self.server.identity));
    }
}

impl Notifier for Service {
    fn name(&self) -> String {
        format!("{} (freedesktop)", super::plain(&self.server.name))
    }

    fn show(&mut self, banner: &Banner) -> Result<(), NotifyError> {
        let replaces = lock(&self.shown).get(&banner.key).map_or(0, |(id, _)| *id);
        let expiry = if banner.is_test { USUAL_EXPIRY } else { NEVER_EXPIRES };
        let id = self.server.notify(banner, replaces, expiry)?;
        self.change(|shown| drop(shown.insert(banner.key.clone(), (id, banner.on_click.clone()))));
        Ok(())
    }

    fn keep_only(&mut self, keys: &[&str]) -> Result<(), NotifyError> {
        let shown = lock(&self.shown).clone();
        for (key, (id, _)) in shown.iter().filter(|(key, _)| !keys.contains(&key.as_str())) {
            in_time(async {
                match self.server.proxy.call("CloseNotification", &(id,)).await {
                    // The user has closed it already.
                    Err(zbus::Error::MethodError(..)) => Ok(()),
                    result => result,
                }
            })?;
            self.change(|shown| drop(shown.remove(key)));
        }
        Ok(())
    }

    fn is_gone(&self) -> bool {
        let proxy = &self.server.proxy;
        let is_there = async {
            Ok(DBusProxy::new(proxy.connection())
                .await?
                .name_has_owner(proxy.destination().clone())
                .await?)
        };
        in_time(is_there) != Ok(true)
    }
}

impl Drop for Service {
    /// This ends the thread that waits for clicks.
    fn drop(&mut self) {
        _ = in_time(self.server.proxy.connection().clone().close());
    }
}

fn write_private(path: &Path, text: &str) -> std::io::Result<()> {
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fs::write(&file, text).and_then(|()| Ok(file.persist(path).map(drop)?))
}

fn lock(shown: &Mutex<Shown>) -> MutexGuard<'_, Shown> {
    shown.lock().unwrap_or_else(PoisonError::into_inner)
}

fn in_time<T>(work: impl Future<Output = zbus::Result<T>>) -> Result<T, NotifyError> {
    let deadline = async {
        async_io::Timer::after(DEADLINE).await;
        Err(zbus::Error::Failure("it did not answer in time".to_owned()))
    };
    async_io::block_on(work.or(deadline)).map_err(|error| NotifyError(error.to_string()))
}
