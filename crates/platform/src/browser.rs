//! Opening a page in the user's browser.

use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::programs::name;
use crate::{Programs, RunError};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
/// An opener that is still running by then has become the browser.
const TIME_TO_FAIL: Duration = Duration::from_secs(2);

/// Why a page was not opened.
#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    /// An opener would take anything else for a file, an option or a program to start.
    #[error("only https addresses are opened")]
    NotHttps,
    /// The opener is missing, or cannot be started.
    #[error(transparent)]
    Run(#[from] RunError),
    /// It found no browser.
    #[error("`{OPENER}` ended with {0}")]
    Failed(ExitStatus),
}

/// Has the desktop open a page. The browser outlives the caller.
pub fn open_in_browser(programs: &Programs, url: &str) -> Result<(), BrowserError> {
    if !url.starts_with("https://") {
        return Err(BrowserError::NotHttps);
    }
    let mut opener = programs.command(OPENER)?;
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = opener.process_group(0).spawn();
    let mut child = started.map_err(|source| RunError::Io { program: name(&opener), source })?;
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match ended.recv_timeout(TIME_TO_FAIL) {
        Ok(Ok(status)) if !status.success() => Err(BrowserError::Failed(status)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_an_https_address_reaches_the_opener() {
        let open = |url| open_in_browser(&Programs::default(), url).unwrap_err();
        for url in ["file:///etc/passwd", "--help", "vscode://x", " https://example.com"] {
            assert!(matches!(open(url), BrowserError::NotHttps), "{url}");
        }
        assert!(matches!(
            open("https://example.com"),
            BrowserError::Run(RunError::NotFound { .. })
        ));
    }
}
