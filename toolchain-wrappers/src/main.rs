//! `lfi-clang`: stock Clang, told to use this same program as its assembler and its linker.
//!
//! Clang's own driver reads the command line, so every way of calling Clang means what it always
//! does. The name that this program is called by selects its role.

mod argument;
mod arm64;
mod assembler;
mod compiler;
mod gcc;
mod installation;
mod linker;
mod request;
mod response_file;
mod target;
mod tool;
mod x86_64;

use installation::Installation;
use request::{Language, Request};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use target::Target;
use tool::Failure;

fn run(program: &Path, name: &str, arguments: Vec<OsString>) -> Result<(), Failure> {
    match name {
        "as" => return assembler::run(&Installation::of_tool(program)?, &arguments),
        "ld" => return linker::run(&Installation::of_tool(program)?, &arguments),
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
    if name.ends_with("lfi-gcc") || name.ends_with("lfi-g++") {
        gcc::run(&request)
    } else {
        compiler::run(&request)
    }
}

fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    match run(&program, &name, arguments.collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::AlreadyReported) => ExitCode::FAILURE,
        Err(Failure::Message(message)) => {
            let name = name
                .find("lfi-")
                .map_or("lfi-clang", |start| &name[start..]);
            eprintln!("{name}: error: {}", lfi_rewriter::printable(&message));
            ExitCode::FAILURE
        }
    }
}
