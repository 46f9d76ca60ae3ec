//! Writes statements back as text.

use super::{Body, Location};
use std::fmt::{Display, Write};

/// An assembler reads this many empty lines faster than a marker.
const MOST_EMPTY_LINES: u32 = 16;

pub struct Printer {
    text: String,
    line_markers: bool,
    /// Where the next statement came from.
    location: Option<Location>,
    /// Where an assembler takes the last line of the text to have come from.
    printed: Option<Location>,
    labels_made: usize,
}

impl Printer {
    pub fn new(line_markers: bool) -> Self {
        Printer {
            text: String::new(),
            line_markers,
            location: None,
            printed: None,
            labels_made: 0,
        }
    }

    /// Attributes what is printed from now on to this line of the input.
    pub fn locate(&mut self, location: &Location) {
        if self.line_markers {
            self.location = Some(location.clone());
        }
    }

    /// With line markers, all that comes from one line shares a line, so few markers are needed.
    fn start_statement(&mut self) {
        let Some(wanted) = &self.location else {
            return self.end_line();
        };
        let printed = self.printed.as_ref().filter(|it| it.file == wanted.file);
        match printed.and_then(|it| wanted.line.checked_sub(it.line)) {
            Some(0) => self.text.push(';'),
            Some(lines @ ..=MOST_EMPTY_LINES) => (0..lines).for_each(|_| self.text.push('\n')),
            _ => {
                let is_special = |c: char| c == '"' || c == '\\' || c.is_control();
                let marker = format!(
                    "# {} \"{}\"\n",
                    wanted.line,
                    wanted.file.replace(is_special, "_")
                );
                self.end_line();
                self.text += &marker;
            }
        }
        self.printed.clone_from(&self.location);
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Prints an instruction or a directive.
    pub fn statement(&mut self, statement: impl Display) {
        self.start_statement();
        // Writing to a string cannot fail.
        let _ = write!(self.text, "\t{statement}");
    }

    /// Prints whole lines, whose place in the input does not matter.
    pub fn verbatim(&mut self, lines: &str) {
        self.end_line();
        self.text += lines;
        self.printed = None;
    }

    pub fn label(&mut self, name: &str) {
        self.start_statement();
        self.text.extend([name, ":"]);
    }

    pub fn body(&mut self, body: &Body<impl Display>) {
        match body {
            Body::Label(name) => self.label(name),
            Body::Directive(it) if it.is_verbatim() => self.verbatim(&it.arguments),
            Body::Directive(directive) => self.statement(directive),
            Body::Instruction(instruction) => self.statement(instruction),
        }
    }

    pub fn new_label(&mut self) -> String {
        self.labels_made += 1;
        format!(".Llfi{}", self.labels_made)
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        self.text
    }
}
