//! A short way for the commonest command: one C or C++ source, compiled with `-c`.
//!
//! Clang compiles within its driver's process only if it has nothing else to run, and starting a
//! second process takes as long as compiling a small file. So we ask it for assembly, and assemble that
//! ourselves. The object is the same. A command with any flag that we do not know takes the long way.

use super::Clang;
use super::sources::{self, Kind, Source};
use crate::argument::Argument;
use crate::request::Request;
use crate::tool::{self, Failure, with_path};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// How the options start that write a file named after the output, or that record its name.
pub const NAMED_AFTER_OUTPUT: [&str; 14] = [
    "-MJ",
    "-save-",
    "--save-",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
    "-fmodule-output",
    "-foptimization-record",
    "-fproc-stat-report",
    "-frecord-",
    "-fsave-optimization-record",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-trace",
    "-gsplit-dwarf",
];

/// How the options start that mean the same with `-S` as with `-c`, but for the exceptions below.
const ORDINARY: [&str; 16] = [
    "-D",
    "-I",
    "-MF",
    "-MQ",
    "-MT",
    "-O",
    "-U",
    "-W",
    "-f",
    "-i",
    "-m",
    "-nostd",
    "-pedantic",
    "-std",
    "-x",
    "--param",
];
const ORDINARY_WORDS: [&str; 14] = [
    "-MD", "-MMD", "-MP", "-ansi", "-c", "-g", "-g0", "-g1", "-g2", "-g3", "-ggdb", "-pipe",
    "-pthread", "-w",
];
const EXCEPTIONS: [&str; 12] = [
    "-Wa,",
    "-Wl,",
    "-Wp,-M",
    "-fdebug-default-version",
    "-fdriver-only",
    "-fembed-",
    "-flto",
    "-fmodule",
    "-fsyntax-only",
    "-fthin",
    "-mbranches-within",
    "-module-file-info",
];

pub struct Job<'a> {
    source: Source<'a>,
    output: PathBuf,
}

fn output_named_by(argument: &Argument) -> Option<&OsStr> {
    matches!(argument, Argument::Pair(..)).then(|| argument.value_of("-o"))?
}

fn is_ordinary(argument: &Argument) -> bool {
    let starts = |prefixes: &[&str]| argument.starts_with_any(prefixes);
    matches!(argument, Argument::Input(_) | Argument::Pair("-o", _))
        || ORDINARY_WORDS.contains(&&*argument.flag())
        || (starts(&ORDINARY) && !starts(&EXCEPTIONS) && !starts(&NAMED_AFTER_OUTPUT))
}

impl<'a> Job<'a> {
    pub fn of(request: &'a Request) -> Option<Self> {
        let mut sources = sources::of(request);
        let source = sources.next().filter(|it| it.kind == Kind::Compiled)?;
        let arguments = || request.arguments.iter();
        let output = arguments().rev().find_map(output_named_by);
        let output = output.map_or_else(|| source.stem_with(".o"), PathBuf::from);
        let fits = request.has(&["-c"]) && sources.next().is_none() && arguments().all(is_ordinary);
        // Clang leaves an old object alone if it cannot find the source.
        (fits && source.path.is_file()).then_some(Job { source, output })
    }

    pub(super) fn run(&self, clang: &Clang) -> Result<(), Failure> {
        let request = clang.request;
        let assembly = request.scratch.file(self.source.stem_with("-direct.s"));
        let outcome = self.compile(clang, &assembly).and_then(|()| {
            let mut arguments = assembler_flags(request);
            arguments.extend(["-o".into(), self.output.clone().into(), assembly.into()]);
            sources::assemble_with(&request.installation, &arguments, request.scratch.path())
        });
        outcome.inspect_err(|_| tool::remove_output(&self.output))
    }

    fn compile(&self, clang: &Clang, assembly: &Path) -> Result<(), Failure> {
        let request = clang.request;
        let arguments = request.arguments.iter();
        let given = |name| arguments.clone().any(|it| it.value_of(name).is_some());
        let kept =
            (arguments.clone()).filter(|it| it.flag() != "-c" && output_named_by(it).is_none());
        let mut command = clang.command(kept);
        command.args(["-S", "-o"]).arg(assembly);
        if request.has(&["-MD", "-MMD"]) {
            if !given("-MF") {
                command.arg("-MF").arg(self.output.with_extension("d"));
            }
            if !given("-MT") && !given("-MQ") {
                command.arg("-MQ").arg(&self.output);
            }
        }
        request.run(&mut command)
    }
}

/// Those of the flags that Clang would give `as` that bear on a compiler's output.
fn assembler_flags(request: &Request) -> Vec<OsString> {
    let mut flags: Vec<OsString> = request.rewriter_flags.iter().map(OsString::from).collect();
    for argument in &request.arguments {
        // For `.include` and `.incbin` in inline assembly.
        flags.extend(
            argument
                .value_of("-I")
                .map(|it| with_path("-I", it.as_ref())),
        );
    }
    flags
}
