//! Values that are known by their place: in a header, an address or a command line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::value;

/// How far before an option its program is looked for.
const COMMAND_BYTES: usize = 1000;
/// Each program, and the short option that it takes a password with.
const PASSWORD_OPTIONS: [(&str, &str); 7] = [
    ("sqlcmd", "-P "),
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("sshpass", "-p "),
    (" login ", "-p "),
    ("mongo", "-p "),
    ("redis-cli", "-a "),
];

/// The one group in each is the secret. One with a name needs a second look.
const SHAPES: &[&str] = &[
    r"[Bb]earer +([\w.~+/=-]{20,})",
    r#"(?i:authorization)["']? ?[:=,] ?["']?[A-Za-z-]+ +(?<odd>[\w.~+/=:-]{8,})"#,
    r#"(?i:cookie)["']?: ?["']?[\w.-]+=(?<cookie>[\w.~+/=%:|-]+(?:; ?[\w.-]+=[\w.~+/=%:|-]*)*)"#,
    r#"://[\w.%+-]*:(?<url>(?u:[^ \t\r\n@"'`]+(?:@[^ \t\r\n@/"'`]+)*))@"#,
    r"://(\w{32,})@",
    r"\w:([!#-&(-?A-~]+)@(?:tcp|unix)\(",
    r#"(?i:authorization)["']?: ["']?([a-f0-9]{32,})"#,
    r#"auth ?= ?\(["'][\w.@-]+["'], ?["']([!#-&(-~]{4,})["']"#,
    r"[?&](?:appid|code)=([\w%=-]{32,})",
    r"hooks\.slack\.com/[a-z]+/[A-Z0-9]+/([\w/]{20,})",
    r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{20,})",
    r#" (?:-[fksSL]*u|--user|--proxy-user)[ =]?["']?[\w.@+-]*:(?<user>[!#-&(-_a-~]+)"#,
    r#"(?:-(?:password|passwd|secret|token|api-key|access-key|secret-key)|_access_key|(?:ENV|-x|-gx|setenv) [A-Z_]*(?:KEY|PASSWORD|SECRET|TOKEN)) +["']?(?<word>[!#-&(-,.-_a-~][!#-&(-_a-~]{3,})"#,
    r#" -[paP] ?["']?(?<short>[!#-&(-,.-_a-~][!#-&(-_a-~]{3,})"#,
    r"login [!-~]+\s+password (?<netrc>[!-~]{4,})",
    r"(?:IDENTIFIED BY|PASSWORD) '([ -&(-~]+)'",
    r"(?:[Pp]assword|[Ss]ecret|[Tt]oken|(?:Api|api)[Kk]ey)>([!-;=-~]{4,})</",
    r#"(?i:password|secret|token|[_i]key)"?,?\s*"?value"?[:=] ?["']?([!#-&(-~]{4,})"#,
];

static SHAPE: LazyLock<Regex> = LazyLock::new(|| super::any_of(SHAPES));

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    SHAPE.captures_iter(text).filter_map(|found| {
        let secret = found.iter().skip(1).flatten().next()?;
        (!value::is_reference(secret.as_str()) && is_confirmed(text, &found))
            .then(|| secret.range())
    })
}

fn is_confirmed(text: &str, found: &Captures<'_>) -> bool {
    let whole = found.get_match();
    let earlier =
        &text[text.ceil_char_boundary(whole.start().saturating_sub(COMMAND_BYTES))..=whole.start()];
    if let Some(word) = ["odd", "word", "netrc"].iter().find_map(|name| found.name(name)) {
        value::is_more_than_words(word.as_str()) || word.as_str().ends_with('=') || word.len() >= 20
    } else if let Some(cookies) = found.name("cookie") {
        cookies.len() >= 8
    } else if let Some(password) = found.name("url") {
        // A port, or an image's tag before its digest.
        let first = password.as_str().split(['/', '?']).next().unwrap_or_default();
        let is_port = first.len() < password.len() && first.parse::<u16>().is_ok();
        !is_port && !text[whole.end()..].starts_with("sha256:")
    } else if let Some(password) = found.name("user") {
        earlier.contains("curl ") && password.as_str().parse::<u32>().is_err()
    } else if let Some(password) = found.name("short") {
        let option = text[whole.start() + 1..password.start()].trim_end_matches(['"', '\'']);
        let command = earlier.rsplit(['\n', ';', '|', '&', '`']).next().unwrap_or_default();
        let is_port = password.as_str().bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
        !is_port
            && PASSWORD_OPTIONS
                .iter()
                .any(|&(program, name)| name == option && command.contains(program))
    } else {
        true
    }
}
