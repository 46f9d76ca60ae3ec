//! `lfi-clang`: stock Clang, told to use this same program as its assembler and its linker.
//!
//! Clang's own driver reads the command line, so every way of calling Clang means what it always
//! does. The name that this program is called by selects its role.

mod argument;
mod arm64;
mod assembler;
mod clang;
mod gcc;
mod generated;
mod installation;
mod interrupt;
mod library_options;
mod linker;
mod refusals;
mod request;
mod response_file;
mod scratch;
mod target;
mod tool;
mod x86_64;

use installation::Installation;
use request::{Language, Request};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use target::Target;
use tool::Failure;

fn run(program: &Path, name: &str, arguments: Vec<OsString>) -> Result<(), Failure> {
    match name {
        "as" => return clang::assemble(&Installation::of_tool(program)?, &arguments),
        "ld" => return linker::run(&Installation::of_tool(program)?, arguments),
        _ if tool::BINARY_UTILITIES.contains(&name) => {
            let mut utility = tool::binary_utility(name);
            let error = utility.args(arguments).exec();
            return Err(tool::cannot_run(&utility, error));
        }
        _ => {}
    }
    let prefix = name.split_once('-').and_then(|(it, _)| Target::named(it));
    let target = prefix.map_or_else(Target::host, Ok)?;
    let language = if name.ends_with("++") {
        Language::Cxx
    } else {
        Language::C
    };
    let request = Request::parse(target, language, arguments)?;
    if name.ends_with("lfi-gcc") {
        gcc::run(&request)
    } else {
        clang::run(&request)
    }
}

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let outcome = run(&program, &name, arguments.collect());
    interrupt::resume();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::AlreadyReported) => ExitCode::FAILURE,
        Err(Failure::Status(status)) => status.into(),
        Err(Failure::Message(message)) => {
            tool::say("error", &message);
            ExitCode::FAILURE
        }
    }
}
