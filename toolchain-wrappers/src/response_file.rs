//! Reads and writes `@FILE` arguments, with the quoting that LLVM's and GNU's tools share.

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
    let path = (argument.as_bytes().strip_prefix(b"@")).map(|it| Path::new(OsStr::from_bytes(it)));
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
fn split(text: &[u8]) -> Vec<OsString> {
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
