//! Putting outside text and lists into sentences.

use std::fmt::Write;

use crate::is_unsafe_character;

/// A word that a POSIX shell reads back exactly, and that is safe to print.
pub fn shell_word(word: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "_-./:,+@%".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    if !word.contains(is_unsafe_character) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    let mut quoted = String::from("$'");
    for character in word.chars() {
        if character == '\n' {
            quoted.push_str(r"\n");
        // In octal, a quote does not end the word even for a shell that lacks `$'…'`.
        } else if is_unsafe_character(character) || "'\\!".contains(character) {
            for byte in character.encode_utf8(&mut [0; 4]).bytes() {
                write!(quoted, "\\{byte:03o}").expect("a string takes any text");
            }
        } else {
            quoted.push(character);
        }
    }
    quoted + "'"
}

/// `a, b and c`, with `conjunction` before the last.
pub fn series<'a>(items: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    let items: Vec<&str> = items.into_iter().collect();
    match &items[..] {
        [rest @ .., last] if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_words_back_exactly() {
        for word in
            ["plain", "", "it's $HOME `x` *", "a=b", "~", "new\nline\u{1b}[2J\u{202E}7", "日本 語"]
        {
            let quoted = shell_word(word);
            assert!(!quoted.contains(is_unsafe_character));
            let output = std::process::Command::new("bash")
                .env_clear()
                .args(["-c", &format!("printf %s {quoted}")])
                .output();
            assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), word);
        }
    }

    #[test]
    fn a_series_has_its_conjunction_before_the_last() {
        let said = |count| series(["a", "b", "c"].into_iter().take(count), "or");
        assert_eq!([0, 1, 2, 3].map(said), ["", "a", "a or b", "a, b or c"]);
    }
}
