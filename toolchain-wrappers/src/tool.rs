//! Runs the LLVM tools.

use crate::interrupt;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

pub const CLANG: &str = "clang-19";
pub const LLD: &str = "ld.lld-19";

/// The binary utilities that a compiler or a build system may look for beside `as` and `ld`. The
/// host's own may know neither the target nor bitcode.
pub const BINARY_UTILITIES: [&str; 6] = ["ar", "nm", "objcopy", "objdump", "ranlib", "strip"];

pub fn binary_utility(name: &str) -> Command {
    Command::new(format!("llvm-{name}-19"))
}

#[derive(Debug)]
pub enum Failure {
    Message(String),
    /// A tool said why itself, and exited with 1.
    AlreadyReported,
    /// The same, with another status.
    Status(u8),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Self {
        Failure::Message(message.into())
    }
}

/// For `map_err` on the result of using `path`.
pub fn about<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Failure {
    move |error| format!("{}: {error}", path.display()).into()
}

pub fn cannot_run(command: &Command, error: io::Error) -> Failure {
    let program = command.get_program().to_string_lossy();
    match package_of(&program).filter(|_| error.kind() == io::ErrorKind::NotFound) {
        Some(package) => format!("cannot run {program}: install the package {package}").into(),
        None => format!("cannot run {program}: {error}").into(),
    }
}

/// The Debian package that holds `program`.
fn package_of(program: &str) -> Option<String> {
    Some(match program.split_once("-linux-gnu-") {
        Some((host, compiler)) if host == std::env::consts::ARCH => compiler.into(),
        Some((other, compiler)) => format!("{compiler}-{}-linux-gnu", other.replace('_', "-")),
        None if program == CLANG => program.into(),
        None if program == LLD => "lld-19".into(),
        None if program.starts_with("llvm-") => "llvm-19".into(),
        None => return None,
    })
}

/// Gives whatever `command` wrote to pipes, and whether it succeeded.
pub fn finish(command: &mut Command) -> Result<(Output, Result<(), Failure>), Failure> {
    let output = command.spawn().and_then(interrupt::wait_for);
    let output = output.map_err(|error| cannot_run(command, error))?;
    let program = command.get_program().display();
    let outcome = match (output.status.code(), output.status.signal()) {
        _ if interrupt::happened() => return Err(Failure::AlreadyReported),
        (Some(0), _) => Ok(()),
        (Some(1), _) | (_, Some(libc::SIGPIPE)) => Err(Failure::AlreadyReported),
        (Some(status), _) => Err(Failure::Status(status as u8)),
        (None, _) => Err(format!("{program} stopped on {}", output.status).into()),
    };
    Ok((output, outcome))
}

pub fn run(command: &mut Command) -> Result<(), Failure> {
    finish(command)?.1
}

/// How a tool ended, with its standard error held back.
pub struct Report {
    pub messages: String,
    pub outcome: Result<(), Failure>,
}

impl Report {
    pub fn of(command: &mut Command) -> Result<Self, Failure> {
        let (output, outcome) = finish(command.stderr(Stdio::piped()))?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Report { messages, outcome })
    }

    pub fn show(self) -> Result<(), Failure> {
        _ = io::stderr().write_all(self.messages.as_bytes());
        self.outcome
    }
}

/// Writes a line of our own to standard error. `kind` is "error", "warning" or "note".
pub fn say(kind: &str, message: &str) {
    let program = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_name().unwrap_or_default();
    let name = name.to_string_lossy();
    let name = name.find("lfi-").map_or("lfi-clang", |at| &name[at..]);
    let line = lfi_rewriter::printable(&format!("{name}: {kind}: {message}")) + "\n";
    _ = io::stderr().write_all(line.as_bytes());
}

/// One word that holds a flag and then a path.
pub fn with_path(flag: &str, path: &Path) -> OsString {
    let mut flag = OsString::from(flag);
    flag.push(path);
    flag
}

/// Removes what a failed step was to make, unless that is a device such as `/dev/null`.
pub fn remove_output(path: &Path) {
    if path.symlink_metadata().is_ok_and(|it| it.is_file()) {
        _ = std::fs::remove_file(path);
    }
}
