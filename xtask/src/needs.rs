//! What an end-to-end test needs from the machine, besides Rust and git.

use std::fmt;
use std::process::Command;

use crate::workspace;

#[derive(Clone, Copy)]
pub(crate) enum Need {
    Shared,
    Linux,
    TwoGits,
    Gh,
    Npm,
    Tmux,
    Root,
    Desktop,
}

impl Need {
    pub(crate) fn is_met(self) -> bool {
        let probe = match self {
            Self::Shared => "test -d ../shared/recordings && test -x /usr/bin/python3",
            Self::TwoGits => {
                "test $(for git in git /usr/bin/git /usr/local/bin/git; do $git version; done | sort -u | wc -l) -gt 1"
            }
            Self::Gh => "gh --version && python3 -m pip --version && test -x /usr/bin/python3",
            Self::Linux => "test $(uname) = Linux",
            Self::Npm => "npm --version",
            Self::Tmux => "tmux -V",
            Self::Root => {
                "test $(id -u) = 0 && unshare -mnpf true && ip -V && command -v ps && test -x /usr/bin/python3"
            }
            Self::Desktop => {
                "for name in dunst Xvfb dbus-daemon systemd-analyze; do command -v $name || exit 1; done"
            }
        };
        let output = Command::new("sh").args(["-c", probe]).current_dir(workspace::root()).output();
        output.is_ok_and(|output| output.status.success())
    }
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Shared => "the outside data in ../shared, and /usr/bin/python3",
            Self::TwoGits => "two versions of git",
            Self::Gh => "gh, pip and /usr/bin/python3",
            Self::Linux => "Linux",
            Self::Npm => "npm",
            Self::Tmux => "tmux",
            Self::Root => "Linux as root, with unshare, ip, ps and /usr/bin/python3",
            Self::Desktop => "dunst, Xvfb, D-Bus and systemd-analyze",
        })
    }
}
