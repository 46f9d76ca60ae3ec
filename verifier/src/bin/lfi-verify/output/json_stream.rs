//! Writes one JSON document to standard output in pieces, so that a long array is never in memory.

use lfi_verifier::printable;
use serde_json::Value;
use std::io::{self, BufWriter, Stdout, Write};

pub struct JsonStream {
    stdout: BufWriter<Stdout>,
    depth: usize,
    is_array_empty: bool,
}

impl JsonStream {
    pub fn new() -> Self {
        Self {
            stdout: BufWriter::new(io::stdout()),
            depth: 0,
            is_array_empty: true,
        }
    }

    /// Starts an object with the members of `first`, and then an array by the name `key`.
    pub fn open(&mut self, first: &Value, key: &str) -> io::Result<()> {
        self.start_element()?;
        self.depth += 1;
        self.is_array_empty = true;
        write!(self.stdout, "{{{},\"{key}\":[", members(first))
    }

    pub fn push(&mut self, element: &Value) -> io::Result<()> {
        self.start_element()?;
        write!(self.stdout, "{{{}}}", members(element))
    }

    /// Ends the array, and then its object with the members of `last`.
    pub fn close(&mut self, last: Option<&Value>) -> io::Result<()> {
        self.depth -= 1;
        if !std::mem::take(&mut self.is_array_empty) {
            self.start_line()?;
        }
        match last {
            Some(last) => write!(self.stdout, "],{}}}", members(last))?,
            None => write!(self.stdout, "]}}")?,
        }
        if self.depth == 0 {
            writeln!(self.stdout)?;
            self.stdout.flush()?;
        }
        Ok(())
    }

    fn start_element(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.is_array_empty) {
            write!(self.stdout, ",")?;
        }
        if self.depth > 0 {
            self.start_line()?;
        }
        Ok(())
    }

    fn start_line(&mut self) -> io::Result<()> {
        write!(self.stdout, "\n{:1$}", "", 2 * self.depth)
    }
}

/// An object without its braces. JSON allows some characters that can drive a terminal or reorder a
/// line, so those are escaped too.
fn members(object: &Value) -> String {
    let json = object.to_string();
    let mut escaped = String::new();
    for character in json[1..json.len() - 1].chars() {
        let mut buffer = [0; 4];
        let alone = character.encode_utf8(&mut buffer);
        if matches!(character, ' '..='~') || printable(alone) == *alone {
            escaped.push(character);
        } else {
            escaped += &format!("\\u{:04x}", u32::from(character));
        }
    }
    escaped
}
