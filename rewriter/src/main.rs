//! `lfi-rewrite`: the rewriter as a command.

use clap::Parser;
use lfi_rewriter::{Architecture, Level, LlvmMc, Mode, Options, printable, read_input, rewrite};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Inserts sandbox guards into GNU assembly.
#[derive(Parser)]
#[command(name = "lfi-rewrite", version)]
struct Arguments {
    /// The assembly to rewrite, or - for standard input
    input: PathBuf,
    /// Where to write the result, or - for standard output
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The input's architecture
    #[arg(long, default_value = std::env::consts::ARCH)]
    arch: Architecture,
    /// What to confine
    #[arg(long, value_name = "MODE", default_value = "full")]
    sandbox: Mode,
    /// How far to optimise ARM64 guards, from 0 to 3
    #[arg(long, default_value = "3")]
    level: Level,
    /// Make the assembler's diagnostics and -g refer to the input's lines
    #[arg(long)]
    line_markers: bool,
}

/// A regular file is replaced whole or not at all.
fn write_output(path: &Path, text: &str) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout().write_all(text.as_bytes());
    }
    if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, text);
    }
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

fn run(arguments: &Arguments) -> Result<(), String> {
    let about = |path: &Path, error| printable(&format!("{}: {error}", path.display()));
    let assembly = read_input(&arguments.input).map_err(|error| about(&arguments.input, error))?;
    let options = Options {
        architecture: arguments.arch,
        mode: arguments.sandbox,
        level: arguments.level,
        file_name: &arguments.input.to_string_lossy(),
        line_markers: arguments.line_markers,
        llvm_mc: Some(&LlvmMc::new(arguments.arch)),
    };
    let rewritten = rewrite(&assembly, options).map_err(|error| error.to_string())?;
    write_output(&arguments.output, &rewritten).map_err(|error| about(&arguments.output, error))
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("lfi-rewrite: {message}");
            ExitCode::FAILURE
        }
    }
}
