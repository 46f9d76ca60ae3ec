//! The assembler role: takes the command line of GNU as, rewrites the input, and runs llvm-mc.

use crate::installation::Installation;
use crate::tool::{self, Failure, LLVM_MC};
use lfi_rewriter::{Level, Options, Problem, read_input, rewrite};
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use tempfile::NamedTempFile;

/// The option through which the user, and then the compiler role, chooses the rewriter's level.
pub const LEVEL_OPTION: &str = "-flfi-level=";

pub fn parse_level(flag: &str) -> Result<Level, Failure> {
    let level = flag.trim_start_matches(LEVEL_OPTION).parse();
    level.map_err(|_| format!("{flag}: the levels are 0, 1, 2 and 3").into())
}

#[derive(Default)]
struct Request<'a> {
    input: Option<&'a OsStr>,
    output: Option<&'a OsStr>,
    level: Level,
    /// Flags for llvm-mc that bear on macros and conditionals.
    expansion_flags: Vec<OsString>,
    object_flags: Vec<OsString>,
}

fn parse(arguments: &[OsString]) -> Result<Request<'_>, Failure> {
    let mut request = Request::default();
    let mut arguments = arguments.iter().map(OsString::as_os_str);
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let mut value = || arguments.next().ok_or(format!("{text} needs a value"));
        match &*text {
            "-o" => request.output = Some(value()?),
            _ if text.starts_with(LEVEL_OPTION) => request.level = parse_level(&text)?,
            "-I" | "--defsym" => request
                .expansion_flags
                .extend([argument, value()?].map(Into::into)),
            _ if text.starts_with("-I") || text.starts_with("--defsym=") => {
                request.expansion_flags.push(argument.into());
            }
            "--debug-prefix-map" => {
                let flags = ["--fdebug-prefix-map".into(), value()?.into()];
                request.object_flags.extend(flags);
            }
            "-W" | "--no-warn" => request.object_flags.push("--no-warn".into()),
            "--compress-debug-sections" => request.object_flags.push(format!("{text}=zlib").into()),
            "-g" | "--fatal-warnings" => request.object_flags.push(argument.into()),
            _ if text.starts_with("--compress-debug-sections=") => {
                request.object_flags.push(argument.into());
            }
            _ if text.starts_with("-gdwarf-") => {
                let flag = text.replace("-gdwarf-", "--dwarf-version=");
                request.object_flags.push(flag.into());
            }
            // A sandbox is always 64-bit and little-endian, and its stack is never executable.
            "--64" | "-EL" | "--noexecstack" => {}
            // llvm-mc takes the instructions of every processor.
            _ if text.starts_with("-march=") || text.starts_with("-mcpu=") => {}
            _ if text.starts_with('-') && text != "-" => {
                return Err(format!("unsupported assembler option {text}").into());
            }
            _ => request.input = Some(argument),
        }
    }
    Ok(request)
}

fn temporary_file(contents: &[u8]) -> Result<NamedTempFile, Failure> {
    let write = || {
        let mut file = NamedTempFile::new()?;
        file.write_all(contents)?;
        io::Result::Ok(file)
    };
    write().map_err(|error| format!("cannot write a temporary file: {error}").into())
}

/// Runs llvm-mc with `assembly` as its standard input, so that no temporary name gets into the result.
fn run_llvm_mc(command: &mut Command, assembly: &[u8]) -> Result<(), Failure> {
    let input = temporary_file(assembly)?.reopen();
    tool::run(command.stdin(input.map_err(|error| error.to_string())?))
}

fn for_llvm_mc(installation: &Installation, flags: &[OsString], assembly: String) -> String {
    // Where llvm-mc makes the line table itself, it enters only what is spelt as an instruction.
    let makes_line_table = flags.contains(&"-g".into()) && !assembly.contains("\t.loc");
    if makes_line_table {
        assembly
    } else {
        (installation.target.for_llvm_mc)(assembly)
    }
}

pub fn run(installation: &Installation, arguments: &[OsString]) -> Result<(), Failure> {
    let target = installation.target;
    let request = parse(arguments)?;
    let input = Path::new(request.input.unwrap_or("-".as_ref()));
    let file_name = input.display().to_string();
    let assembly = read_input(input).map_err(|error| format!("{file_name}: {error}"))?;
    let llvm_mc = || {
        let mut command = Command::new(LLVM_MC);
        command.arg(format!("--triple={}", target.triple()));
        command
            .args(target.assembler_flags)
            .args(&request.expansion_flags);
        command
    };

    let mut options = Options {
        architecture: target.architecture,
        level: request.level,
        file_name: &file_name,
        line_markers: true,
    };
    let expanded_name;
    let rewritten = match rewrite(&assembly, options) {
        Err(error) if error.problem == Problem::NeedsExpansion => {
            let expanded = temporary_file(&[])?;
            let mut expand = llvm_mc();
            expand
                .args(["--preserve-comments", "-o"])
                .arg(expanded.path());
            // Without the marker, llvm-mc's errors would name its standard input.
            let marker = format!("# 1 {file_name:?}\n");
            run_llvm_mc(&mut expand, &[marker.as_bytes(), &assembly].concat())?;
            // For a `.S` file, the input is a temporary file and the error knows the source.
            expanded_name = format!("{} (with macros expanded)", error.file);
            options.file_name = &expanded_name;
            rewrite(
                &read_input(expanded.path()).map_err(|error| error.to_string())?,
                options,
            )
        }
        result => result,
    };
    let rewritten = rewritten.map_err(|error| error.to_string())?;
    let rewritten = for_llvm_mc(installation, &request.object_flags, rewritten);

    let mut assemble = llvm_mc();
    assemble.arg("--filetype=obj").args(&request.object_flags);
    assemble
        .arg("-o")
        .arg(request.output.unwrap_or("a.out".as_ref()));
    run_llvm_mc(&mut assemble, rewritten.as_bytes())
}
