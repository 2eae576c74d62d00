//! The text of a systemd unit and of a launchd agent.

use super::Service;

const DESCRIPTION: &str = "Towpath: the pull requests and agents that are waiting on you";

/// The default target is reached under a bare window manager too. Only the daemon's own process is
/// killed, since a click on a banner may have started the user's tmux server. One that keeps failing is given up on.
pub(super) fn unit(Service { argv, env, errors, .. }: &Service) -> String {
    let quoted = |word: &str| {
        format!(
            "\"{}\"",
            word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('%', "%%")
        )
    };
    // Variables are expanded in the arguments, and not in the program's own path.
    let word = |(index, word): (usize, &String)| {
        if index == 0 { quoted(word) } else { quoted(&word.replace('$', "$$")) }
    };
    let command = Vec::from_iter(argv.iter().enumerate().map(word)).join(" ");
    let variables: String = env
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    let errors = errors.to_string_lossy().replace('%', "%%").replace('\n', " ");
    format!(
        "[Unit]\nDescription={DESCRIPTION}\nStartLimitIntervalSec=300\nStartLimitBurst=5\n\n\
         [Service]\nExecStart={command}\n{variables}StandardError=append:{errors}\n\
         Restart=on-failure\nRestartSec=10\nKillMode=process\n\n\
         [Install]\nWantedBy=default.target\n"
    )
}

/// launchd never gives up on an agent, so it is told to restart only one that has crashed.
pub(super) fn plist(Service { name, argv, env, errors, .. }: &Service) -> String {
    let string = |text: &String| {
        format!(
            "<string>{}</string>",
            text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        )
    };
    let arguments: String = argv.iter().map(|word| format!("    {}\n", string(word))).collect();
    let variables: String = env
        .iter()
        .map(|(name, value)| format!("    <key>{name}</key>{}\n", string(value)))
        .collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key>
  <array>
{arguments}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>Crashed</key><true/></dict>
  <key>StandardErrorPath</key>{errors}
  <key>AbandonProcessGroup</key><true/>
  <key>LimitLoadToSessionType</key><string>Aqua</string>
</dict>
</plist>
"#,
        label = string(name),
        errors = string(&errors.to_string_lossy().into_owned())
    )
}
