//! A line for each violation, on standard error. `lfi-clang` reads the address in the first.

use super::Format;
use crate::report::{Finding, Report};
use crate::text::path_as_text;
use lfi_verifier::{Error, printable};
use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

pub struct Lines;

impl Format for Lines {
    fn add(&mut self, report: &Report) -> io::Result<()> {
        let violations = report.findings.iter().map(|it| message(report, it));
        let messages = (report.unusable.clone().into_iter())
            .chain(violations)
            .chain(note_on_the_rest(report));
        let mut stderr = BufWriter::new(io::stderr());
        for message in messages {
            // The status still tells the verdict when standard error is closed or full.
            _ = writeln!(stderr, "{}", line(report, &message));
        }
        Ok(())
    }
}

pub fn line(report: &Report, message: &str) -> String {
    printable(&format!("{}: {message}", path_as_text(&report.path)))
}

/// Where, what and why, then what to do.
pub fn message(report: &Report, finding: &Finding) -> String {
    let mut message = String::new();
    if let Some(address) = finding.address {
        _ = write!(message, "{address:#x}");
        if let Some(function) = &finding.function {
            _ = write!(message, " in {}+{:#x}", function.name, function.offset);
        }
        if let Some(source) = &finding.source {
            _ = write!(message, " ({}:{})", path_as_text(&source.path), source.line);
        }
        message += ": ";
    }
    let instruction = finding.instruction.as_ref().map(|it| &*it.text);
    if let Some(what) = instruction.or(report.kind) {
        _ = write!(message, "{what}: ");
    }
    // With no address, the library's message needs nothing from the file.
    message + &Error::from(finding.rule).describe(&[], |_| None)
}

pub fn note_on_the_rest(report: &Report) -> Option<String> {
    let listed = report.findings.len();
    (report.has_more).then(|| {
        format!("more violations were left out, after {listed} (--max-violations=0 lists all)")
    })
}
