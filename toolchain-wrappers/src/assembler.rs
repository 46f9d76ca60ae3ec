//! The assembler role: takes the command line of GNU as, rewrites the input, and runs llvm-mc.

use crate::installation::Installation;
use crate::tool::{self, Failure};
use lfi_rewriter::{Level, LlvmMc, Mode, Options, Problem, read_input, rewrite};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

/// The option through which the user, and then the compiler role, chooses the rewriter's level.
pub const LEVEL_OPTION: &str = "-flfi-level=";
pub const STORES_ONLY_FLAG: &str = "-flfi-sandbox=stores";

pub fn parse_level(flag: &str) -> Result<Level, Failure> {
    let level = flag.trim_start_matches(LEVEL_OPTION).parse();
    level.map_err(|_| format!("{flag}: the levels are 0, 1, 2 and 3").into())
}

#[derive(Default)]
struct Request<'a> {
    input: Option<&'a OsStr>,
    output: Option<&'a OsStr>,
    mode: Mode,
    level: Level,
    wants_version: bool,
    /// Flags for llvm-mc that bear on macros and conditionals.
    expansion_flags: Vec<OsString>,
    object_flags: Vec<OsString>,
}

fn changes_nothing(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    // A sandbox is always 64-bit and little-endian, and its stack is never executable.
    matches!(option, "--64" | "-EL" | "-mabi=lp64" | "--noexecstack")
        // llvm-mc takes the instructions of every processor.
        || matches!(name, "-march" | "-mcpu" | "-mtune")
        // These choose among encodings, or add padding that could split a guard.
        || matches!(name, "-O" | "-O0" | "-O1" | "-O2" | "-Os" | "-msse2avx" | "-mrelax-relocations")
        || name.starts_with("-malign-branch")
        || name == "-mbranches-within-32B-boundaries"
        || matches!(name, "-v" | "--warn" | "--nocompress-debug-sections" | "-mx86-used-note")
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
            STORES_ONLY_FLAG => request.mode = Mode::Stores,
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
            _ if text.starts_with("--gdwarf") => {
                let version = text.trim_start_matches("--gdwarf").trim_start_matches('-');
                let flags = ["-g".into(), format!("--dwarf-version={version}").into()];
                request.object_flags.extend(flags);
            }
            "-L" | "--keep-locals" => request.object_flags.push("--save-temp-labels".into()),
            "--version" => request.wants_version = true,
            _ if changes_nothing(&text) => {}
            _ if text.starts_with('-') && text != "-" => {
                return Err(format!("unsupported assembler option {text}").into());
            }
            _ if request.input.is_some() => return Err("the assembler takes one input".into()),
            _ => request.input = Some(argument),
        }
    }
    Ok(request)
}

/// A file with no name, so that none gets into the object, and none is left behind.
fn standard_input(contents: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(contents.as_bytes())?;
    file.rewind()?;
    Ok(file)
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
    let request = parse(arguments)?;
    let llvm_mc = LlvmMc {
        architecture: installation.target.architecture,
        flags: request.expansion_flags,
    };
    if request.wants_version {
        return tool::run(llvm_mc.command().arg("--version"));
    }
    let input = Path::new(request.input.unwrap_or("-".as_ref()));
    let file_name = input.display().to_string();
    let assembly = read_input(input).map_err(|error| format!("{file_name}: {error}"))?;
    let options = Options {
        architecture: llvm_mc.architecture,
        mode: request.mode,
        level: request.level,
        file_name: &file_name,
        line_markers: true,
        llvm_mc: Some(&llvm_mc),
    };
    let rewritten = rewrite(&assembly, options).map_err(|error| match error.problem {
        Problem::Reported => Failure::AlreadyReported,
        _ => error.to_string().into(),
    })?;
    let rewritten = for_llvm_mc(installation, &request.object_flags, rewritten);
    let input = standard_input(&rewritten)
        .map_err(|error| format!("cannot write a temporary file: {error}"))?;
    drop((assembly, rewritten));

    let mut assemble = llvm_mc.command();
    assemble.arg("--filetype=obj").args(&request.object_flags);
    let output = request.output.unwrap_or("a.out".as_ref());
    tool::run(assemble.arg("-o").arg(output).stdin(input))
}
