//! Cuts text into statements, drops comments, and follows line markers and inline assembly.

use super::expression::literal_length;
use super::{Author, Location};
use crate::Problem;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Dialect {
    /// Whether `#` starts a comment anywhere in a line. `//`, `/* */` and a leading `#` always do.
    pub hash_starts_comment: bool,
}

/// The text of one statement, with any labels before it.
pub struct Piece<'a> {
    pub text: Cow<'a, str>,
    pub location: Location,
    pub author: Author,
    pub problem: Option<Problem>,
}

pub struct Lexer<'a> {
    rest: &'a str,
    dialect: Dialect,
    location: Location,
    /// The same place, whatever line markers say.
    true_location: Location,
    author: Author,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file_name: &str, dialect: Dialect) -> Self {
        let location = Location::new(file_name, 1);
        Lexer {
            rest: text.strip_prefix('\u{feff}').unwrap_or(text),
            dialect,
            true_location: location.clone(),
            location,
            author: Author::Compiler,
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_until(&mut self, is_end: impl Fn(u8) -> bool) -> &'a str {
        self.take((self.rest.bytes().position(is_end)).unwrap_or(self.rest.len()))
    }

    fn skip_line_comment(&mut self) {
        let comment = self.take_until(|byte| matches!(byte, b'\n' | b'\r'));
        match comment.trim_start_matches(['#', '/']).trim_ascii() {
            "APP" | "Start of file scope inline assembly" => self.author = Author::Person,
            "NO_APP" | "End of file scope inline assembly" => self.author = Author::Compiler,
            other => match parse_line_marker(other) {
                // GCC ends inline assembly so.
                Some((_, "")) => self.location = self.true_location.clone(),
                // The marker names the line after it.
                Some((line, file)) => self.location = Location::new(file, line.wrapping_sub(1)),
                None => {}
            },
        }
    }

    fn count_lines(&mut self, lines: usize) {
        for location in [&mut self.location, &mut self.true_location] {
            location.line = location.line.wrapping_add(lines as u32);
        }
    }

    /// The length of the text up to the next comment, the end of the statement, or an open quote.
    fn plain_length(&self) -> usize {
        let bytes = self.rest.as_bytes();
        let mut at = 0;
        loop {
            at += match bytes[at..] {
                [] | [b'\n' | b'\r' | b';', ..] | [b'/', b'/' | b'*', ..] => return at,
                [b'#', ..] if self.dialect.hash_starts_comment => return at,
                [b'"' | b'\'', ..] => match literal_length(&self.rest[at..]) {
                    Some(length) => length,
                    None => return at,
                },
                _ => 1,
            };
        }
    }

    /// Reads up to the end of a statement, which may be empty.
    fn read_piece(&mut self) -> Piece<'a> {
        let (mut text, mut unterminated) = (Cow::Borrowed(""), None);
        let (mut location, author) = (self.location.clone(), self.author);
        while unterminated.is_none() {
            if text.is_empty() {
                let is_blank = |c: char| c.is_whitespace() && c != '\n' && c != '\r';
                self.rest = self.rest.trim_start_matches(is_blank);
                location.line = self.location.line;
            }
            if !(text.is_empty() && self.rest.starts_with('#')) {
                text += self.take(self.plain_length());
            }
            match self.rest.as_bytes() {
                [] => break,
                [b'/', b'*', ..] => match self.rest[2..].find("*/") {
                    Some(end) => {
                        let comment = self.take(end + 4);
                        self.count_lines(comment.matches('\n').count());
                        text += if text.is_empty() { "" } else { " " };
                    }
                    None => (unterminated, self.rest) = (Some("a comment"), ""),
                },
                [b'/' | b'#', ..] => self.skip_line_comment(),
                [b'"' | b'\'', ..] => {
                    text += self.take(1);
                    unterminated = Some("a quote");
                }
                rest => {
                    let ends_line = !matches!(rest, [b';', ..] | [b'\r', b'\n', ..]);
                    self.count_lines(ends_line.into());
                    self.take(1);
                    break;
                }
            }
        }
        Piece {
            text: match text {
                Cow::Borrowed(text) => text.trim_end().into(),
                Cow::Owned(text) => text.trim_end().to_owned().into(),
            },
            location,
            author,
            problem: unterminated.map(|what| Problem::Syntax(format!("{what} is never closed"))),
        }
    }
}

/// Parses `12 "file" flags`, as the C preprocessor writes it.
fn parse_line_marker(comment: &str) -> Option<(u32, &str)> {
    let digits = comment.bytes().take_while(u8::is_ascii_digit).count();
    let (file, _flags) = comment[digits..].strip_prefix(" \"")?.rsplit_once('"')?;
    Some((comment[..digits].parse().ok()?, file))
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        while !self.rest.is_empty() {
            let piece = self.read_piece();
            if !piece.text.is_empty() || piece.problem.is_some() {
                return Some(piece);
            }
        }
        None
    }
}
