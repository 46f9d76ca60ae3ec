//! Copies standard input to standard output, with its C++ names demangled.
//!
//! A guest chooses its names, and 50 bytes can make a demangler take exponential time. So `lfi-run`
//! and `lfi-verify` leave the job to this process, and keep their text as it was if it fails. It
//! reads all of its input before it writes.

#![forbid(unsafe_code)]

use cpp_demangle::{DemangleOptions, Symbol};
use rustix::process::{Resource, Rlimit, setrlimit};
use std::fmt;
use std::io::{self, Write};

const MAX_NAME_SIZE: usize = 8192;
const INPUT_BYTES_PER_SECOND: u64 = 4 << 20;
const BASE_MEMORY: u64 = 256 << 20;
const MEMORY_PER_INPUT_BYTE: u64 = 32;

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

fn demangle_all(text: &str) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && !"_.$".contains(character);
    let mut result = String::new();
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        result += demangle(word).as_deref().unwrap_or(word);
        result += &piece[word.len()..];
    }
    result
}

fn limit(resource: Resource, value: u64) {
    let (current, maximum) = (Some(value), Some(value));
    // This fails only if the limit is lower already.
    _ = setrlimit(resource, Rlimit { current, maximum });
}

fn main() -> io::Result<()> {
    let text = io::read_to_string(io::stdin())?;
    let size = text.len() as u64;
    limit(Resource::Core, 0);
    limit(Resource::Cpu, 1 + size / INPUT_BYTES_PER_SECOND);
    limit(Resource::Data, BASE_MEMORY + size * MEMORY_PER_INPUT_BYTE);
    let mut output = io::stdout();
    output.write_all(demangle_all(&text).as_bytes())?;
    output.flush()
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
    fn a_name_that_would_be_huge_stays() {
        let doublings = ('0'..='9').chain('A'..='Z');
        let name: String = doublings.map(|n| format!("S_IS{n}_S{n}_E")).collect();
        let name = format!("_Z1f1aIiiE{name}");
        assert_eq!(demangle_all(&name), name);
    }
}
