//! `lfi-bind`: writes typed C stubs for a sandboxed library, from its headers.
//!
//! `source` has lfi-clang preprocess the headers, and libclang parse the result. `select` picks
//! the declarations, `types` turns their types into a `model`, and `emit` prints that as C.

mod emit;
mod model;
mod names;
mod select;
mod source;
mod types;

use clap::Parser;
use glob::Pattern;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Writes a C header of typed stubs that call a sandboxed library.
#[derive(Parser)]
#[command(name = "lfi-bind", version)]
struct Options {
    /// The library's headers, in the order in which a program includes them
    #[arg(required = true, value_name = "HEADER", value_parser = includable)]
    headers: Vec<String>,

    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Search a directory for headers
    #[arg(short = 'I', value_name = "DIR")]
    directories: Vec<PathBuf>,

    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    definitions: Vec<String>,

    /// The guest's target, as for lfi-clang [default: the host's]
    #[arg(long, value_name = "ARCH-linux-musl")]
    target: Option<String>,

    /// The headers' dialect of C, such as c23
    #[arg(long, value_name = "STANDARD", default_value = "gnu17")]
    std: String,

    /// What each generated name starts with
    #[arg(long, default_value = "box_", value_parser = identifier)]
    prefix: String,

    /// Bind only these functions and variables; * and ? are wildcards
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    only: Vec<Pattern>,

    /// Leave these out
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    except: Vec<Pattern>,

    /// Do not list what cannot be bound
    #[arg(short, long)]
    quiet: bool,
}

fn includable(path: &str) -> Result<String, &'static str> {
    if path.contains(|c: char| c.is_control() || c == '"' || c == '\\') || path.contains("??") {
        return Err("#include cannot name a path with a quote, a backslash, ?? or a control code");
    }
    Ok(path.into())
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let is_name = text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name.then(|| text.into())).ok_or("it must be the start of a C identifier")
}

fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    // Renaming would replace a link, or a device such as /dev/null.
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    if path.exists() && !path.is_file() {
        return std::fs::write(path, text);
    }
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

/// The stubs include each header by name, so one of the same name would hide it, or replace it.
fn check_output(output: &Path, headers: &[String]) -> Result<(), String> {
    let real = output.canonicalize().unwrap_or_else(|_| output.into());
    let mut names = headers.iter().map(|header| Path::new(header).file_name());
    if names.any(|name| name == output.file_name() || name == real.file_name()) {
        return Err(format!("the output {output:?} has the name of a header"));
    }
    Ok(())
}

fn run(options: &Options) -> Result<(), String> {
    if let Some(output) = &options.output {
        check_output(output, &options.headers)?;
    }
    let source = source::Source::preprocess(options)?;
    let library = source.parse(|declarations| select::library(options, &source, declarations))?;
    let text = emit::header(&library);
    match &options.output {
        Some(path) => {
            write_whole(path, &text).map_err(|error| format!("cannot write {path:?}: {error}"))
        }
        None => (io::stdout().write_all(text.as_bytes()))
            .map_err(|error| format!("cannot write the output: {error}")),
    }?;
    for (name, reason) in library.unbound.iter().filter(|_| !options.quiet) {
        eprintln!("lfi-bind: not bound: {name}: {reason}");
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Err(message) = run(&Options::parse()) {
        eprintln!("lfi-bind: error: {message}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
