//! What a search knows of English.

use rust_stemmers::{Algorithm, Stemmer};

/// A shorter stem begins too many other words.
const SHORTEST_STEM: usize = 4;

/// What a sentence has whatever it is about.
const STOP_WORDS: &str = "a about after an and are as at be been before but by did do does for from had \
    has have how i in into is it its just me my of on one or our so some than that the their them then \
    there they this to us was we were what when where whether which who why with you your";

/// What an error message has, whatever it is about.
const ERROR_WORDS: &str = "cannot denied error exception failed fatal illegal invalid no not panic refused \
    unable undefined unexpected unknown unsupported";

/// Pairs of endings, singular and plural.
const ENDINGS: [(&str, &str); 8] = [
    ("", "s"),
    ("", "es"),
    ("y", "ies"),
    ("f", "ves"),
    ("fe", "ves"),
    ("is", "es"),
    ("ex", "ices"),
    ("ix", "ices"),
];

pub(super) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop_word| stop_word == word)
}

pub(super) fn is_error_word(word: &str) -> bool {
    ERROR_WORDS.split(' ').any(|error_word| error_word == word)
}

/// What a word's other forms begin with: `stop` for `stopped`.
pub(super) fn stem(word: &str) -> Option<String> {
    let stem = Stemmer::create(Algorithm::English).stem(word);
    // The stemmer turns a last `y` into `i`.
    let start = stem.trim_end_matches('i');
    (start.len() >= SHORTEST_STEM && word.starts_with(start)).then(|| start.to_owned())
}

/// A form that is no word finds nothing, so the rules need only avoid making another word.
pub(super) fn other_forms(word: &str) -> Vec<String> {
    let swap = |from: &str, to: &str, (singular, plural): (&str, &str)| {
        let stem = word.strip_suffix(from).filter(|stem| stem.len() >= 2)?;
        let fits = match (singular, plural) {
            ("", "s") => !stem.ends_with('s'),
            ("", "es") => {
                stem.len() > 2
                    && ["s", "x", "z", "ch", "sh", "o"].iter().any(|end| stem.ends_with(end))
            }
            ("is", "es") => stem.ends_with(['s', 'x']),
            _ => true,
        };
        fits.then(|| format!("{stem}{to}"))
    };
    let both_ways =
        |pair @ (singular, plural)| [swap(singular, plural, pair), swap(plural, singular, pair)];
    let is_english = word.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_english {
        return Vec::new();
    }
    ENDINGS.into_iter().flat_map(both_ways).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singular_and_plural_lead_to_each_other() {
        for (one, many) in [
            ("hook", "hooks"),
            ("retry", "retries"),
            ("cache", "caches"),
            ("patch", "patches"),
            ("class", "classes"),
            ("leaf", "leaves"),
            ("index", "indices"),
            ("analysis", "analyses"),
            ("id", "ids"),
        ] {
            assert!(other_forms(one).contains(&many.to_owned()), "{one}");
            assert!(other_forms(many).contains(&one.to_owned()), "{many}");
        }
        for (word, stranger) in
            [("notes", "not"), ("less", "les"), ("as", "a"), ("uses", "us"), ("this", "thes")]
        {
            assert!(!other_forms(word).contains(&stranger.to_owned()), "{word}");
        }
    }
}
