//! Usage:
//!
//!     fuzz-tool seeds DIRECTORY                     writes the verifier's test cases as seeds
//!     fuzz-tool instructions ARCH SCRIPT FILE       checks each line, and prints those that verify
//!     fuzz-tool files ARCH SCRIPT FILE...           checks each file of assembly as a whole
//!
//! A check is that the rewriter's output assembles, links by the linker script, and verifies.

#[expect(dead_code, reason = "the verifier's tests use more of it")]
#[path = "../../../../verifier/tests/assemble.rs"]
mod assemble;
mod judge;
mod seeds;
mod toolchain;

use lfi_rewriter::Architecture;
use std::process::ExitCode;
use toolchain::Toolchain;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let toolchain = |arch, script: &str| match arch {
        "x86_64" => Toolchain::new(Architecture::X86_64, script.into()),
        _ => Toolchain::new(Architecture::Arm64, script.into()),
    };
    let tally = match arguments[..] {
        ["seeds", directory] => {
            seeds::write(directory.as_ref());
            return ExitCode::SUCCESS;
        }
        ["instructions", arch, script, file] => judge::instructions(&toolchain(arch, script), file),
        ["files", arch, script, ref files @ ..] => judge::files(&toolchain(arch, script), files),
        _ => panic!("the top of {} gives the usage", file!()),
    };
    eprintln!("{tally}");
    ExitCode::from(u8::from(tally.failures != 0))
}
