//! The `lfi-verify` command. It reads files and says what is wrong with them; the library decides.

#![deny(unsafe_code)]

mod arguments;
mod budget;
mod check;
mod describe;
mod explain;
mod input;
mod output;
mod parallel;
mod report;
mod text;

use arguments::Arguments;
use budget::Budget;
use check::{Checker, Detail};
use clap::Parser;
use lfi_verifier::Policy;
use output::{Format, Json, Lines, Quiet, Sarif};
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

const STATUS_FAILED: u8 = 2;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let (status, written) = match arguments.explain {
        Some(rule) => (0, io::stdout().write_all(explain::page(rule).as_bytes())),
        None => check_files(&arguments),
    };
    match written {
        // A reader that has seen enough may leave, but a full disk must not pass for a whole report.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "lfi-verify: cannot write: {error}");
            ExitCode::from(STATUS_FAILED)
        }
        _ => ExitCode::from(status),
    }
}

/// Returns the worst file's status, which covers every file even if the output fails.
fn check_files(arguments: &Arguments) -> (u8, io::Result<()>) {
    let checker = Checker {
        policy: Policy::denying(&arguments.deny).accepting(arguments.sandbox),
        budget: Budget::new(arguments.max_memory),
        detail: match arguments.max_violations {
            _ if arguments.quiet => Detail::Verdict,
            0 => Detail::Violations(usize::MAX),
            most => Detail::Violations(most),
        },
    };
    let mut format: Box<dyn Format> = match arguments {
        Arguments { quiet: true, .. } => Box::new(Quiet),
        Arguments { json: true, .. } => Box::new(Json::new(&arguments.deny, arguments.sandbox)),
        Arguments { sarif: true, .. } => Box::new(Sarif::new()),
        _ => Box::new(Lines),
    };
    let (mut status, mut written) = (0, format.start());
    parallel::map_in_order(
        &arguments.files,
        arguments.jobs,
        |path| checker.check(path),
        |mut report| {
            status = status.max(report.status());
            if written.is_ok() {
                // This forks, and so is best done by one thread.
                describe::demangle(&mut report.findings);
                written = format.add(&report);
            }
        },
    );
    (status, written.and_then(|()| format.finish()))
}
