//! The `lfi-verify` command. It reads files and prints messages; the library decides.

#![forbid(unsafe_code)]

mod disassemble;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use disassemble::disassemble;
use lfi_demangle::demangle;
use lfi_verifier::{Class, Error, HEADER_SIZE, Policy, check_header, printable, verify_under};
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const MAX_FILE_SIZE: u64 = 2 << 30;

/// Checks that executables stay inside their sandbox
#[derive(Parser)]
#[command(
    name = "lfi-verify",
    version,
    after_help = "Prints nothing for a file that it accepts.\n\n\
                  Exit status:\n  \
                  0  every file is accepted\n  \
                  1  a file breaks a sandbox rule\n  \
                  2  a file is unusable: unreadable, not x86-64 or ARM64 ELF, truncated, or over 2 GiB"
)]
struct Arguments {
    /// Also refuse a class of instruction. "exclusives" is ARM64's load- and store-exclusive
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = class_parser())]
    deny: Vec<Class>,

    /// An executable linked by lfi-clang
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

fn class_parser() -> impl TypedValueParser<Value = Class> {
    PossibleValuesParser::new(Class::ALL.iter().map(|class| class.name())).map(|name| {
        let class = Class::ALL.iter().find(|class| class.name() == name);
        *class.expect("the name is one of the possible values")
    })
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let policy = Policy::denying(&arguments.deny);
    let mut status = 0;
    for path in arguments.files {
        let mut file = Vec::new();
        if let Err(error) = read(&path, &mut file).and_then(|()| verify_under(&file, policy)) {
            let why = error.describe(&file, |address| disassemble(&file, address));
            let why = demangle(&why).unwrap_or(why);
            // The status still tells the verdict when standard error is closed or full.
            _ = writeln!(
                io::stderr(),
                "{}: {why}",
                printable(&path.to_string_lossy())
            );
            status = status.max(error.status());
        }
    }
    ExitCode::from(status)
}

fn read(path: &Path, contents: &mut Vec<u8>) -> Result<(), Error> {
    let unreadable = |error: io::Error| Error::unusable(format!("cannot read: {error}"));
    // Opening a device can have effects, so look first. The path may then change, so look again.
    regular_file_size(&path.metadata().map_err(unreadable)?)?;
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .map_err(unreadable)?;
    let size = regular_file_size(&file.metadata().map_err(unreadable)?)?;

    let mut file = file.take(size);
    (&mut file)
        .take(HEADER_SIZE as u64)
        .read_to_end(contents)
        .map_err(unreadable)?;
    check_header(contents)?;
    contents
        .try_reserve_exact(file.limit() as usize)
        .map_err(|error| unreadable(error.into()))?;
    file.read_to_end(contents).map(drop).map_err(unreadable)
}

fn regular_file_size(metadata: &Metadata) -> Result<u64, Error> {
    match metadata.len() {
        _ if metadata.is_dir() => Err(Error::unusable("is a directory")),
        _ if !metadata.is_file() => Err(Error::unusable("not a regular file")),
        size if size > MAX_FILE_SIZE => Err(Error::unusable("larger than the limit of 2 GiB")),
        size => Ok(size),
    }
}
