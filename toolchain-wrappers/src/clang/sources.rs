//! Leads the assembler's errors back to the source that Clang compiled.
//!
//! Without an assembler of its own Clang does not read inline assembly, so an error in that would
//! point into a temporary file. The Clang role therefore records, for each source, a command that
//! compiles it the ordinary way. If assembling fails, that command gives Clang's own diagnostics.

use super::Clang;
use crate::argument::Argument;
use crate::generated::{self, RECORDS};
use crate::installation::Installation;
use crate::request::Request;
use crate::tool::{self, CLANG, Failure, Report};
use crate::{assembler, response_file};
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(PartialEq)]
pub enum Kind {
    /// C or C++.
    Compiled,
    Assembly,
    Other,
}

pub struct Source<'a> {
    pub path: &'a Path,
    pub kind: Kind,
    /// The value of `-x` that holds for it.
    language: &'a OsStr,
}

impl Source<'_> {
    /// What Clang names the files that it makes from this one by.
    pub fn stem(&self) -> &OsStr {
        self.path.file_stem().unwrap_or_default()
    }

    /// The name of such a file.
    pub fn stem_with(&self, suffix: &str) -> PathBuf {
        [self.stem(), suffix.as_ref()].join(OsStr::new("")).into()
    }
}

/// The inputs of `request`.
pub fn of(request: &Request) -> impl Iterator<Item = Source<'_>> {
    let mut language = OsStr::new("none");
    request.arguments.iter().filter_map(move |argument| {
        language = argument.value_of("-x").unwrap_or(language);
        let Argument::Input(path) = argument else {
            return None;
        };
        let path = Path::new(path);
        let extension = path.extension().unwrap_or_default();
        let kind = match (language.as_bytes(), extension.as_bytes()) {
            (b"c" | b"c++" | b"cpp-output" | b"c++-cpp-output", _)
            | (b"none", b"c" | b"i" | b"cc" | b"cpp" | b"cxx" | b"c++" | b"C" | b"ii") => {
                Kind::Compiled
            }
            (b"assembler" | b"assembler-with-cpp", _) | (b"none", b"s" | b"S" | b"sx" | b"asm") => {
                Kind::Assembly
            }
            _ => Kind::Other,
        };
        Some(Source {
            path,
            kind,
            language,
        })
    })
}

/// Whether `argument` names an input, or makes Clang write a file or say what it does.
fn has_effects(argument: &Argument) -> bool {
    let prefixes = ["-o", "-M", "-Wp,-M", "-Wa,", "-Xassembler", "--output"];
    matches!(argument, Argument::Input(_))
        || argument.flag() == "-v"
        || argument.starts_with_any(&prefixes)
        || argument.starts_with_any(&super::one_source::NAMED_AFTER_OUTPUT)
}

/// Writes a response file for each source: the command that checks it, which ends with its path.
/// Where there can be no check, the file holds just a name.
pub(super) fn record(clang: &Clang) -> Result<(), Failure> {
    let request = clang.request;
    let mut check = clang.command(request.arguments.iter().filter(|it| !has_effects(it)));
    check.args(["-fintegrated-as", "-w", "-c", "-o", "/dev/null", "-x"]);
    let mut stems = HashSet::new();
    for source in of(request).filter(|source| source.kind == Kind::Compiled) {
        let path = source.path.as_os_str();
        // Two sources of one name give assembly of one name, and a pipe cannot be read again.
        let record = if !stems.insert(source.stem().to_owned()) {
            response_file::join(source.path.file_name())
        } else if path == "-" {
            response_file::join(["<stdin>"])
        } else if source.path.is_file() {
            response_file::join(check.get_args().chain([source.language, path]))
        } else {
            response_file::join([path])
        };
        request.scratch.write(source.stem_with(".check"), &record)?;
    }
    Ok(())
}

/// The record for `assembly`, if that is in the directory `records` and is named `STEM-XXXXXX.s`.
fn record_for(assembly: &Path, records: &Path) -> Option<PathBuf> {
    let name = assembly.strip_prefix(records).ok()?.as_os_str().as_bytes();
    let stem = &name[..name.len().checked_sub("-XXXXXX.s".len())?];
    Some(records.join(OsStr::from_bytes(&[stem, b".check"].concat())))
}

/// The assembler role, as a compiler starts it.
pub fn assemble(installation: &Installation, arguments: &[OsString]) -> Result<(), Failure> {
    match std::env::var_os(RECORDS) {
        Some(records) => assemble_with(installation, arguments, records.as_ref()),
        None => assembler::run(installation, arguments),
    }
}

/// llvm-mc would write through a hard link, and does not name a file that it cannot open.
fn prepare_output(path: &Path) -> Result<(), Failure> {
    tool::remove_output(path);
    if path.as_os_str() != "-" && path.symlink_metadata().is_err() {
        let failure = |error| format!("unable to open output file '{}': {error}", path.display());
        File::create(path).map_err(failure)?;
        tool::remove_output(path);
    }
    Ok(())
}

pub(super) fn assemble_with(
    installation: &Installation,
    arguments: &[OsString],
    records: &Path,
) -> Result<(), Failure> {
    let input = arguments.last().map_or(Path::new(""), Path::new);
    let record = record_for(input, records).and_then(|path| std::fs::read(path).ok());
    let check = response_file::split(&record.unwrap_or_default());
    let Some(source) = check.last().map(Path::new) else {
        return assembler::run(installation, arguments);
    };
    let name = format!("{} (as assembly)", source.display());
    if let [.., flag, output, _] = arguments
        && flag == "-o"
    {
        prepare_output(output.as_ref())?;
    }
    let ours = generated::assemble(installation, arguments, input, &name)?;
    if ours.outcome.is_ok() || check.len() == 1 {
        return ours.show();
    }

    let mut clang = Command::new(CLANG);
    if io::stderr().is_terminal() {
        clang.arg("-fcolor-diagnostics");
    }
    let clangs = Report::of(clang.args(&check).stdin(Stdio::null()))?;
    match clangs.outcome {
        Ok(()) => ours.show(),
        Err(_) => {
            // Only the rewriter can say why a sandbox has no use for an instruction at all.
            let is_the_rewriters = ours.messages.starts_with("lfi-clang: ");
            let outcome = clangs.show();
            if is_the_rewriters {
                ours.show()
            } else {
                outcome
            }
        }
    }
}
