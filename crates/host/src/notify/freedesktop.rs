//! `org.freedesktop.Notifications`, on the session bus.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use futures_lite::{FutureExt, StreamExt};
use zbus::zvariant::Value;
use zbus::{Connection, Proxy};

use super::{Banner, DEADLINE, Notifier, NotifyError};
use crate::Programs;

const NAME: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const NEVER_EXPIRES: i32 = 0;
/// What a click runs may have to fetch a branch.
const CLICK_DEADLINE: Duration = Duration::from_secs(300);

/// By key, the server's id for each banner and what a click on it runs.
type Shown = HashMap<String, (u32, Vec<String>)>;

pub(super) struct Service {
    proxy: Proxy<'static>,
    server: String,
    has_markup: bool,
    shown: Arc<Mutex<Shown>>,
}

impl Service {
    /// A service manager gives a daemon no display, so a server that is running is proof enough of a desktop.
    /// Without a display, none is started.
    pub(super) fn connect(
        bus: &str,
        has_display: bool,
        programs: &Programs,
    ) -> Result<Self, NotifyError> {
        let no_desktop = |NotifyError(why)| {
            NotifyError(format!("no desktop notification service is running: {why}"))
        };
        let connect = async {
            let connection: Connection = zbus::connection::Builder::address(bus)?.build().await?;
            if !has_display {
                zbus::fdo::DBusProxy::new(&connection)
                    .await?
                    .get_name_owner(NAME.try_into()?)
                    .await?;
            }
            let proxy = Proxy::new(&connection, NAME, PATH, NAME).await?;
            let capabilities: Vec<String> = proxy.call("GetCapabilities", &()).await?;
            let (server, ..): (String, String, String, String) =
                proxy.call("GetServerInformation", &()).await?;
            let clicks = proxy.receive_signal("ActionInvoked").await?;
            Ok((proxy, server, capabilities.iter().any(|own| own == "body-markup"), clicks))
        };
        let (proxy, server, has_markup, mut clicks) = in_time(connect).map_err(no_desktop)?;

        let service = Self { proxy, server, has_markup, shown: Arc::default() };
        let (shown, programs) = (Arc::clone(&service.shown), programs.clone());
        thread::spawn(move || {
            while let Some(signal) = async_io::block_on(clicks.next()) {
                let id = signal.body().deserialize::<(u32, String)>().map(|(id, _)| id).ok();
                let argv = lock(&shown)
                    .values()
                    .find(|(own, _)| Some(*own) == id)
                    .map(|(_, argv)| argv.clone());
                if let Some((program, arguments)) =
                    argv.as_ref().and_then(|argv| argv.split_first())
                {
                    _ = crate::run(
                        programs.command_at(program.as_ref()).args(arguments),
                        CLICK_DEADLINE,
                    );
                }
            }
        });
        Ok(service)
    }
}

impl Notifier for Service {
    fn name(&self) -> String {
        format!("{} (freedesktop)", super::plain(&self.server))
    }

    fn show(&mut self, banner: &Banner) -> Result<(), NotifyError> {
        let replaces = lock(&self.shown).get(&banner.key).map_or(0, |(id, _)| *id);
        let mut body = banner.plain_body();
        if self.has_markup {
            body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        }
        let actions = if banner.on_click.is_empty() { &[][..] } else { &["default", "Open"] };
        // With these, some servers also replace one that a killed daemon left.
        let hints = HashMap::from(
            ["x-dunst-stack-tag", "x-canonical-private-synchronous"]
                .map(|hint| (hint, Value::from(&banner.key))),
        );
        let arguments =
            ("Towpath", replaces, "", banner.plain_title(), body, actions, hints, NEVER_EXPIRES);
        let id = in_time(self.proxy.call("Notify", &arguments))?;
        lock(&self.shown).insert(banner.key.clone(), (id, banner.on_click.clone()));
        Ok(())
    }

    fn remove(&mut self, key: &str) -> Result<(), NotifyError> {
        let Some((id, _)) = lock(&self.shown).remove(key) else { return Ok(()) };
        in_time(async {
            match self.proxy.call("CloseNotification", &(id,)).await {
                // The user has closed it already.
                Err(zbus::Error::MethodError(..)) => Ok(()),
                result => result,
            }
        })
    }
}

impl Drop for Service {
    /// This ends the thread that waits for clicks.
    fn drop(&mut self) {
        _ = in_time(self.proxy.connection().clone().close());
    }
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
