//! Assembler expressions. Only the assembler evaluates them; we need literals and symbol names.

use compact_str::{CompactString, ToCompactString};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression(CompactString);

impl Expression {
    pub fn new(text: &str) -> Self {
        Expression(text.trim().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The value, if this is a plain integer. An absent displacement is zero.
    pub fn integer(&self) -> Option<i64> {
        let (sign, digits) = match self.0.strip_prefix('-') {
            Some(digits) => (-1, digits),
            None => (1, self.0.as_str()),
        };
        let magnitude = match digits.as_bytes() {
            [] => 0,
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok()?,
            [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2).ok()?,
            [b'0', ..] => u64::from_str_radix(digits, 8).ok()?,
            _ => digits.parse().ok()?,
        };
        Some((magnitude as i64).wrapping_mul(sign))
    }

    /// The name, if this is one symbol and nothing else.
    pub fn symbol(&self) -> Option<&str> {
        let (symbol, rest) = split_symbol(&self.0);
        (!symbol.is_empty() && rest.is_empty()).then_some(symbol)
    }

    /// Whether this adds or subtracts anything.
    pub fn has_offset(&self) -> bool {
        unquoted(&self.0).any(|(_, byte)| matches!(byte, b'+' | b'-'))
    }

    /// Every word that could be a symbol.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        symbols(&self.0)
    }

    /// Splits `symbol@MODIFIER` into the symbol and the modifier in lower case.
    pub fn split_modifier(&self) -> Option<(Expression, String)> {
        let (at, _) = unquoted(&self.0).find(|&(_, byte)| byte == b'@')?;
        let modifier = self.0[at + 1..].to_ascii_lowercase();
        Some((Expression::new(&self.0[..at]), modifier))
    }
}

impl From<i64> for Expression {
    fn from(value: i64) -> Self {
        Expression(value.to_compact_string())
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Every word that could be a symbol.
pub fn symbols(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            let (symbol, after) = split_symbol(text);
            if !symbol.is_empty() {
                text = after;
                return Some(symbol);
            }
            text = text.get(1..)?;
        }
    })
}

/// Puts quotes around each symbol that is not ASCII. GCC writes none, and llvm-mc needs them.
pub fn quote_wide_symbols(mut text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    while !text.is_empty() {
        // An immediate's `$` is no part of its symbol.
        let length = match text.as_bytes()[0] {
            b'$' => 1,
            b'\'' => literal_length(text).unwrap_or(1),
            _ => split_symbol(text).0.len().max(1),
        };
        let (word, rest) = text.split_at(length);
        let is_name = !word.starts_with(['"', '\'']) && !word.contains(char::is_whitespace);
        let quote = if is_name && !word.is_ascii() {
            "\""
        } else {
            ""
        };
        quoted.extend([quote, word, quote]);
        text = rest;
    }
    quoted
}

/// Splits off the symbol, quoted or not, that `text` starts with. It is empty if there is none.
pub fn split_symbol(text: &str) -> (&str, &str) {
    let is_in_symbol =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 128..);
    let length = if text.starts_with('"') {
        literal_length(text).unwrap_or(text.len())
    } else {
        text.bytes().take_while(is_in_symbol).count()
    };
    text.split_at(length)
}

/// The length of the string or character literal that `text` starts with, if it ends on its line.
pub fn literal_length(text: &str) -> Option<usize> {
    let mut characters = text.char_indices().take_while(|&(_, c)| c != '\n');
    let (_, quote) = characters.next()?;
    loop {
        let (mut at, mut character) = characters.next()?;
        if character == '\\' {
            (at, character) = characters.next()?;
        } else if character == '"' && quote == '"' {
            return Some(at + 1);
        }
        if quote == '\'' {
            // GNU as makes the closing quote of a character optional.
            let end = at + character.len_utf8();
            return Some(end + usize::from(text[end..].starts_with('\'')));
        }
    }
}

/// The bytes outside string and character literals, with their positions.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let byte = *text.as_bytes().get(at)?;
            if !matches!(byte, b'"' | b'\'') {
                at += 1;
                return Some((at - 1, byte));
            }
            at += literal_length(&text[at..])?;
        }
    })
}

/// Splits at the commas that are outside all brackets and literals.
pub fn operands(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text.trim()).filter(|text| !text.is_empty());
    std::iter::from_fn(move || {
        let (text, mut depth) = (rest?, 0i32);
        let comma = unquoted(text).find(|&(_, byte)| {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            byte == b',' && depth == 0
        });
        rest = comma.map(|(at, _)| &text[at + 1..]);
        Some(comma.map_or(text, |(at, _)| &text[..at]).trim())
    })
}

pub fn split_operands(text: &str) -> Vec<&str> {
    operands(text).collect()
}

pub fn lower_case(word: &str) -> CompactString {
    let mut word = CompactString::new(word);
    word.make_ascii_lowercase();
    word
}
