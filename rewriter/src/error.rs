//! What the rewriter reports when it gives up.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    NotUtf8,
    /// The statement is not well formed.
    Syntax(String),
    /// The statement is well formed, but no guard can make it safe.
    Unconfinable(&'static str),
    /// Macros, conditionals, includes, another syntax, or instructions that are written as numbers.
    NeedsExpansion,
    /// llvm-mc could not be run.
    Tool(String),
    /// llvm-mc refused the input, and has said why.
    Reported,
}

impl Problem {
    pub(crate) const COUNTS_BYTES: Problem = Problem::Unconfinable(
        "guards change the distances between instructions (use a label, with no offset)",
    );
    pub(crate) const DATA_AMONG_CODE: Problem = Problem::Unconfinable(
        "control reaches these bytes, but they are not whole instructions (move data to .rodata)",
    );
}

#[derive(Clone, Debug)]
pub struct Error {
    pub file: String,
    /// Zero for the file as a whole.
    pub line: u32,
    /// The function, and for compiler output the source that it came from.
    pub context: Option<String>,
    pub statement: String,
    pub problem: Problem,
}

impl Error {
    pub(crate) fn in_file(file: &str, problem: Problem) -> Self {
        Error {
            file: file.into(),
            line: 0,
            context: None,
            statement: String::new(),
            problem,
        }
    }
}

/// Escapes control characters, so that text from a file or a path cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => escaped.push(' '),
            _ if character.is_control() => escaped.extend(character.escape_default()),
            _ => escaped.push(character),
        }
    }
    escaped
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Problem::NotUtf8 => "this is not UTF-8 text (in a string, write other bytes as \\ooo)",
            Problem::Syntax(reason) | Problem::Tool(reason) => reason,
            Problem::Reported => "llvm-mc cannot expand this file",
            Problem::Unconfinable(reason) => reason,
            Problem::NeedsExpansion => "reading this needs llvm-mc",
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST_QUOTE: usize = 200;
        let mut message = match self.line {
            0 => format!("{}: ", self.file),
            line => format!("{}:{line}: ", self.file),
        };
        if let Some(context) = &self.context {
            message += &format!("in {context}: ");
        }
        if !self.statement.is_empty() {
            message.extend(self.statement.chars().take(LONGEST_QUOTE));
            message += ": ";
        }
        message += &self.problem.to_string();
        f.write_str(&printable(&message))
    }
}

impl std::error::Error for Error {}
