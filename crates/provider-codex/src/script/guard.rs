//! The check that comes before the parser.

const MAX_BRACKET_DEPTH: u32 = 12;
/// How many words and signs may follow one another with no `,` or `;` between them.
const MAX_RUN: usize = 64;

/// Turns away, before parsing, what could overflow the parser's stack: deep brackets, and long
/// runs such as `!!!…` or `await await …`. Regular expressions and interpolation would hide
/// brackets from this, and are outside the subset anyway.
pub(super) fn is_shallow(source: &str) -> bool {
    let mut rest = source.as_bytes();
    let mut depth = 0_u32;
    let mut run = 0;
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'/' if rest.starts_with(b"/") => {
                let line = rest.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count();
                // These two also end a line in JavaScript.
                if String::from_utf8_lossy(&rest[..line]).contains(['\u{2028}', '\u{2029}']) {
                    return false;
                }
                rest = &rest[line..];
            }
            b'/' => return false,
            b'"' | b'\'' | b'`' => loop {
                rest = match rest {
                    [] => return false,
                    [b'$', b'{', ..] if *byte == b'`' => return false,
                    [b'\n' | b'\r', ..] if *byte != b'`' => return false,
                    [b'\\', _, after @ ..] => after,
                    [closer, after @ ..] if closer == byte => {
                        rest = after;
                        break;
                    }
                    [_, after @ ..] => after,
                };
            },
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            // `if (a) b; else if …` nests across semicolons.
            b'e' if rest.starts_with(b"lse") => return false,
            _ => {}
        }
        let is_mid_word =
            byte.is_ascii_alphanumeric() && rest.first().is_some_and(u8::is_ascii_alphanumeric);
        let starts_token = !is_mid_word && !byte.is_ascii_whitespace();
        run = if matches!(byte, b',' | b';') { 0 } else { run + usize::from(starts_token) };
        if depth > MAX_BRACKET_DEPTH || run > MAX_RUN {
            return false;
        }
    }
    true
}
