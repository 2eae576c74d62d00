//! The YAML at the top of an instruction file.

use std::collections::HashMap;

use yaml_rust2::parser::Parser;
use yaml_rust2::scanner::TScalarStyle;
use yaml_rust2::{Event, Yaml};

/// Far more patterns than a rule has. It bounds what aliases of aliases can grow to.
const MAX_STRINGS: usize = 4096;

/// A file's front matter, and the rest of it.
pub(super) fn split(text: &str) -> (&str, &str) {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(is_fence) else { return ("", text) };
    let mut end = opening.len();
    for line in lines {
        if is_fence(&line) {
            return (&text[opening.len()..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

/// The strings under `paths`. The client gives YAML that is not valid a second try, and then ignores it.
pub(super) fn paths(front_matter: &str) -> Vec<String> {
    // The standard wants a list's closing bracket indented, and the client does not.
    let yaml = front_matter.replace("\n]", "\n ]");
    parse_paths(&yaml).or_else(|| parse_paths(&repaired(&yaml))).unwrap_or_default()
}

/// Quotes top-level values such as `**/*.rs` and `Use when: x`, and indents with spaces.
fn repaired(yaml: &str) -> String {
    let repair = |line: &str| {
        let is_key = |key: &str| {
            key.chars().all(|letter| letter.is_ascii_alphabetic() || "_-".contains(letter))
        };
        if let Some((key, value)) = line.split_once(": ").filter(|(key, _)| is_key(key)) {
            let value = value.trim();
            let is_special = value.contains(|character| "{}[]*&#!|>%@`".contains(character))
                || value.contains(": ");
            if is_special && !value.starts_with(['"', '\'']) {
                return format!("{key}: '{}'\n", value.replace('\'', "''"));
            }
        }
        let rest = line.trim_start_matches('\t');
        format!("{}{rest}\n", "  ".repeat(line.len() - rest.len()))
    };
    yaml.lines().map(repair).collect()
}

/// A list or a mapping whose end has not been reached.
struct Open {
    is_list: bool,
    anchor: usize,
    strings: Vec<String>,
}

/// This follows the parser's events, since its loader refuses a repeated key and copies aliases without limit.
fn parse_paths(yaml: &str) -> Option<Vec<String>> {
    let mut parser = Parser::new_from_str(yaml);
    let mut anchors = HashMap::<usize, Vec<String>>::new();
    let mut open: Vec<Open> = Vec::new();
    let mut key = None;
    let mut paths = Vec::new();
    let mut copied = 0;
    loop {
        let (anchor, strings) = match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(paths),
            event @ (Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _)) => {
                let is_list = matches!(event, Event::SequenceStart(..));
                open.push(Open { is_list, anchor, strings: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                open.pop().map(|ended| (ended.anchor, ended.strings))?
            }
            Event::Scalar(text, style, anchor, _) => {
                let is_string = style != TScalarStyle::Plain
                    || (!text.is_empty() && Yaml::from_str(&text).as_str().is_some());
                (anchor, Vec::from_iter(is_string.then_some(text)))
            }
            Event::Alias(anchor) => {
                let strings = anchors.get(&anchor)?;
                copied += strings.len();
                (0, (copied <= MAX_STRINGS).then(|| strings.clone())?)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, strings.clone());
        }
        match &mut open[..] {
            [.., parent] if parent.is_list => parent.strings.extend(strings),
            [_] => match key.take() {
                None => key = Some(strings == ["paths"]),
                Some(true) => paths = strings,
                Some(false) => {}
            },
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_as_the_client_reads_them() {
        for (yaml, expected) in [
            ("paths:\n  # the client\n\n  - \"a/**\"  # and more\n  - b", &["a/**", "b"][..]),
            ("paths: [\n  'a',\n  [b]\n]", &["a", "b"]),
            ("paths: [\n  \"a\",\n  \"b\"\n]\n", &["a", "b"]),
            ("\"paths\" : >-\n  a,\n  b", &["a, b"]),
            ("shared: &all\n- a\npaths: *all", &["a"]),
            ("paths: a\npaths: b", &["b"]),
            ("description: Use when: it's needed\npaths: **/*.rs", &["**/*.rs"]),
            ("paths:\n\t- a", &["a"]),
            ("paths:\n  - **/*.rs", &[]),
            ("meta:\n  paths: a\nname: paths\nother: b", &[]),
            ("paths: 12", &[]),
            ("paths:", &[]),
        ] {
            assert_eq!(paths(yaml), expected, "{yaml}");
        }
    }

    #[test]
    fn aliases_cannot_grow_without_limit() {
        let level = |level: usize| {
            format!("l{level}: &l{level}\n{}", format!("- *l{}\n", level - 1).repeat(9))
        };
        let yaml = format!("l0: &l0 x\n{}paths:\n- *l40", String::from_iter((1..=40).map(level)));
        assert_eq!(paths(&yaml), [""; 0]);
    }
}
