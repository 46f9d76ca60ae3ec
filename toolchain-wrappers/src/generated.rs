//! Assembles what a compiler generated, without showing the user the name of a temporary file.

use crate::installation::Installation;
use crate::tool::{Failure, Report};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The variable that tells the assembler role where Clang's sources are on record.
pub const RECORDS: &str = "LFI_CLANG_RECORDS";

/// Runs the assembler role with `arguments`. Its messages call `input`, one of those, `name`.
pub fn assemble(
    installation: &Installation,
    arguments: &[OsString],
    input: &Path,
    name: &str,
) -> Result<Report, Failure> {
    let mut assembler = Command::new(installation.target_file("tools/as"));
    let mut report = Report::of(assembler.args(arguments).env_remove(RECORDS))?;
    let name = lfi_rewriter::printable(name);
    report.messages = report.messages.replace(&*input.to_string_lossy(), &name);
    Ok(report)
}
