//! Secrets that are known by their own form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Few begin at a word boundary: in a pasted log, a token can follow a `\n` or a colour code directly.
const SHAPES: &[&str] = &[
    // A key that was cut short has no end line, and reaches to the end of the text.
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\\\w+/](?u:(?s:.)*?)(?:-----END [A-Z ]+-----|\z)",
    // The same in base64, as Kubernetes has it.
    r"LS0tLS1CRUdJTi[A-Za-z0-9]{0,16}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[A-Za-z0-9+/=]+",
    r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?",
    // Model providers
    r"sk-(?:ant|proj|svcacct)-[\w-]{16,}|\bsk-(?:or-v1-|admin-)?[A-Za-z0-9]{20,}[\w-]*",
    r"(?:gsk_|xai-|pplx-|r8_|hf_|npm_)[A-Za-z0-9]{30,}",
    r"\b(?:figd_|nvapi-|pcsk_|tvly-)[\w-]{30,}",
    // Forges and registries
    r"gh[pousr]_[A-Za-z0-9]{20,}|gl(?:pat|rt|dt|ptt)-[\w.-]{15,}\w",
    r"(?:github_pat_|dckr_pat_|pypi-AgE|ATATT3)[\w=-]{20,}",
    // Clouds
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:AIza[\w-]{10}|GOCSPX-|ya29\.|hv[sb]\.|sb_secret_|tskey-|dp\.(?:st|pt|sa)\.)[\w.-]{19,}[\w-]",
    r"(?:do[opr]_v1_|dapi|sbp_|shp(?:at|ca|ss)_)[a-f0-9]{32,}",
    // Payments, mail, chat and tracking
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    r"\bkey-[a-f0-9]{32}\b|\b[a-f0-9]{32}-us\d+",
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
    r"(?:xox[abceprs]|xapp)-[\w-]{10,}",
    r"\d:AA[\w-]{33}",
    r"(?:lin_api_|ntn_|sntry[su]_|glsa_|PMAK-)[\w=+/-]{30,}",
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| super::any_of(SHAPES));

/// The lines of a key's body, where its first line is not there to tell.
pub(super) fn find_key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    static LINES: LazyLock<Regex> = LazyLock::new(|| {
        super::any_of(&[
            r#"(?m:^[ \t"'`]*[A-Za-z0-9+/=]{64,76}(?:\\n)?[ "'`+,\\\r]*$)"#,
            r#"[A-Za-z0-9+/=]+(?:\\n)?[\s"'`+,\\]*-----END [A-Z ]*PRIVATE KEY"#,
        ])
    });
    let is_digest = |line: &str| !line.bytes().any(|byte| matches!(byte, b'G'..=b'Z'));
    LINES.find_iter(text).filter(move |line| !is_digest(line.as_str())).map(|line| line.range())
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    TOKEN.find_iter(text).map(|token| token.range())
}

pub(super) fn looks_real(token: &str) -> bool {
    let Some(key) = token.strip_prefix("-----BEGIN") else {
        return !token.to_lowercase().contains("xxxxxx");
    };
    // Code that reads keys has the first line too, but no key after it.
    let has_body = |after_header: &str| {
        let lines = after_header.replace(r"\r", "\r").replace(r"\n", "\n");
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let start = lines.trim_start().as_bytes().get(..4);
        lines.starts_with(['\r', '\n']) && start.is_some_and(|start| start.iter().all(is_base64))
    };
    key.split("KEY-----").skip(1).chain(key.split("KEY BLOCK-----").skip(1)).any(has_body)
}
