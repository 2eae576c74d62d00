//! Finding `@login` in Markdown.

use crate::Login;

/// Whether it has the whole login, outside code spans, fences and quoted lines.
pub(crate) fn mentions(markdown: &str, login: &Login) -> bool {
    let wanted = format!("@{}", login.as_str().to_ascii_lowercase());
    let markdown = markdown.to_ascii_lowercase();
    markdown.contains(&wanted)
        && prose(&markdown)
            .split("\n\n")
            .flat_map(outside_code_spans)
            .any(|text| has_whole(text, &wanted))
}

/// The text with each line of a fence or a quotation made empty.
fn prose(markdown: &str) -> String {
    let mut open_fence: Option<&str> = None;
    let lines = markdown.lines().map(str::trim).map(|line| match (open_fence, fence(line)) {
        (Some(opening), _) => {
            open_fence.take_if(|_| fence(line) == Some(line) && line.starts_with(opening));
            ""
        }
        (None, Some(opening)) => {
            open_fence = Some(opening);
            ""
        }
        (None, None) if line.starts_with('>') => "",
        (None, None) => line,
    });
    Vec::from_iter(lines).join("\n")
}

fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some(marks)
}

/// A span is closed by the next run of as many backticks. With none, its backticks are plain text.
fn outside_code_spans(paragraph: &str) -> Vec<&str> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for (at, _) in paragraph.match_indices('`') {
        match runs.last_mut() {
            Some((start, length)) if *start + *length == at => *length += 1,
            _ => runs.push((at, 1)),
        }
    }
    let (mut pieces, mut from, mut rest) = (Vec::new(), 0, &runs[..]);
    while let Some((&(start, length), after)) = rest.split_first() {
        rest = after;
        if let Some(closing) = after.iter().position(|&(_, own)| own == length) {
            pieces.push(&paragraph[from..start]);
            (from, rest) = (after[closing].0 + length, &after[closing + 1..]);
        }
    }
    pieces.push(&paragraph[from..]);
    pieces
}

fn has_whole(text: &str, wanted: &str) -> bool {
    let is_in_name = |character: char| character.is_ascii_alphanumeric();
    text.match_indices(wanted).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + wanted.len()..]);
        !before.ends_with(|character| is_in_name(character) || character == '/')
            && !after.trim_start_matches(['-', '_', '/']).starts_with(is_in_name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_login_in_prose_is_a_mention() {
        let yes = [
            "@Me",
            "(@me)",
            "cc @me.",
            "_@me_",
            "请@me看",
            "` @me",
            "`a` @me `b`",
            "```\nx\n```\n@me",
            "> x\r\n@me",
            "`\n\n@me `",
            "```a``` @me",
        ];
        let no = [
            "@me-two",
            "@me_corp",
            "@meg",
            "x@me",
            "@me/team",
            "site/@me",
            "`@me`",
            "`` ` @me ``",
            "`a\n@me`",
            " > @me",
            "~~~\n@me",
            "````\n```\n@me\n````",
        ];
        for text in yes.into_iter().chain(no) {
            assert_eq!(mentions(text, &"me".into()), yes.contains(&text), "{text:?}");
        }
    }
}
