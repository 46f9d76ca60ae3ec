//! Finds and demangles the names.

use cpp_demangle::{DemangleOptions, Symbol};
use std::fmt;

const MAX_NAME_SIZE: usize = 8192;
const BASE_GROWTH: usize = 1 << 20;
const GROWTH_PER_INPUT_BYTE: usize = 3;

/// A name can refer to its own parts, and so double in length with every few bytes.
#[derive(Default)]
struct BoundedName(String);

impl fmt::Write for BoundedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        (self.0.len() <= MAX_NAME_SIZE)
            .then_some(())
            .ok_or(fmt::Error)
    }
}

fn demangle(word: &str) -> Option<String> {
    word.strip_prefix("_Z")?;
    let mut name = BoundedName::default();
    let symbol = Symbol::new(word).ok()?;
    (symbol.structured_demangle(&mut name, &DemangleOptions::new())).ok()?;
    Some(name.0)
}

/// Once the text has grown as much as it may, the later names stay mangled.
pub fn demangle_all(text: &str) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && !"_.$".contains(character);
    let mut room = BASE_GROWTH + text.len() * GROWTH_PER_INPUT_BYTE;
    let (mut result, mut rest) = (String::new(), text);
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        let name = demangle(word);
        let name = name.as_deref().unwrap_or(word);
        let Some(room_left) = (room + word.len()).checked_sub(name.len()) else {
            break;
        };
        room = room_left;
        result.extend([name, &piece[word.len()..]]);
        rest = &rest[piece.len()..];
    }
    result + rest
}

#[cfg(test)]
mod tests {
    use super::demangle_all;

    #[test]
    fn only_whole_mangled_words_change() {
        assert_eq!(
            demangle_all("#1 in _ZN1a1bEi+0x4\r\nf i x_Z1fv _Z _Z1fv..."),
            "#1 in a::b(int)+0x4\r\nf i x_Z1fv _Z _Z1fv..."
        );
    }

    #[test]
    fn many_long_names_grow_only_so_much() {
        let line = format!("_Z1f100{}{}\n", "a".repeat(100), "S_".repeat(70));
        let text = line.repeat(1000);
        let result = demangle_all(&text);
        assert!(result.len() <= 4 * text.len() + (1 << 20));
        assert!(result.starts_with("f(aaa") && result.ends_with(&line));
        assert_eq!(result.lines().count(), 1000);
    }

    #[test]
    fn a_name_that_would_be_huge_stays() {
        let doublings = ('0'..='9').chain('A'..='Z');
        let name: String = doublings.map(|n| format!("S_IS{n}_S{n}_E")).collect();
        let name = format!("_Z1f1aIiiE{name}");
        assert_eq!(demangle_all(&name), name);
    }
}
