//! Runs the LLVM tools.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

pub const CLANG: &str = "clang-19";
pub const LLVM_MC: &str = "llvm-mc-19";
pub const LLD: &str = "ld.lld-19";

pub enum Failure {
    Message(String),
    /// A tool failed, and said why itself.
    AlreadyReported,
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Self {
        Failure::Message(message.into())
    }
}

pub fn cannot_run(command: &Command, error: io::Error) -> Failure {
    format!("cannot run {}: {error}", command.get_program().display()).into()
}

pub fn run(command: &mut Command) -> Result<(), Failure> {
    let status = (command.status()).map_err(|error| cannot_run(command, error))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::AlreadyReported),
        None => Err(format!("{} stopped on {status}", command.get_program().display()).into()),
    }
}

/// One word that holds a flag and then a path.
pub fn with_path(flag: &str, path: &Path) -> OsString {
    let mut flag = OsString::from(flag);
    flag.push(path);
    flag
}
