//! Reads and writes `@FILE` arguments, with the quoting that LLVM's and GNU's tools share.

use crate::argument::after;
use crate::tool::Failure;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Replaces each `@FILE` with the words in that file. One that cannot be read stays as it is.
pub fn expand(arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut expanded = Vec::new();
    for argument in arguments {
        expand_into(&mut expanded, argument, &mut Vec::new())?;
    }
    Ok(expanded)
}

fn expand_into(
    expanded: &mut Vec<OsString>,
    argument: OsString,
    enclosing: &mut Vec<PathBuf>,
) -> Result<(), Failure> {
    let path = after("@", &argument).map(Path::new);
    let Some((path, contents)) = path.and_then(|path| Some((path, std::fs::read(path).ok()?)))
    else {
        expanded.push(argument);
        return Ok(());
    };
    if enclosing.iter().any(|outer| outer == path) {
        return Err(format!("the response file {} includes itself", path.display()).into());
    }
    enclosing.push(path.to_owned());
    for word in split(&without_byte_order_mark(contents)) {
        expand_into(expanded, word, enclosing)?;
    }
    enclosing.pop();
    Ok(())
}

fn without_byte_order_mark(contents: Vec<u8>) -> Vec<u8> {
    let from_utf16 = |text: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = text.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes()
    };
    match &contents[..] {
        [0xef, 0xbb, 0xbf, text @ ..] => text.to_vec(),
        [0xff, 0xfe, text @ ..] => from_utf16(text, u16::from_le_bytes),
        [0xfe, 0xff, text @ ..] => from_utf16(text, u16::from_be_bytes),
        _ => contents,
    }
}

/// Unlike a shell's, this has no comments, and a backslash escapes even between single quotes.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        let last = words.len() - 1;
        match byte {
            b'\\' => words[last].push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            b' ' | b'\t' | b'\r' | b'\n' if quote.is_none() => words.push(Vec::new()),
            _ => words[last].push(byte),
        }
    }
    let words = words.into_iter().filter(|word| !word.is_empty());
    words.map(OsString::from_vec).collect()
}

/// The contents of a response file that holds `words`.
pub fn join(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_ref().as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_llvm_does() {
        let words = split(b" -DA='x y' #b\r\n\"c\\\"d\" e\\ f '\\'' \"\" g\\");
        assert_eq!(words, ["-DA=x y", "#b", "c\"d", "e f", "'", "g\\"]);
    }

    #[test]
    fn any_text_splits_into_words_that_survive_joining() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = b"ab \t\r\n\\\"'@#\xff\xfe\xef\xbb\xbf";
        for _ in 0..20_000 {
            let length = random.usize(..24);
            let text = (0..length).map(|_| alphabet[random.usize(..alphabet.len())]);
            let words = split(&without_byte_order_mark(text.collect()));
            assert_eq!(split(&without_byte_order_mark(join(&words))), words);
        }
    }
}
