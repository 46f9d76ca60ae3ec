//! Holds the verifier's reading of machine code to independent decoders. `README.md` says what that shows.

mod arm64;
mod decoders;
mod findings;
mod policy;
mod workers;
mod x86_64;

use clap::{Parser, Subcommand};
use std::process::ExitCode;
use workers::Workers;

/// Holds the verifier's reading of machine code to independent decoders
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    half: Half,
    #[command(flatten)]
    workers: Workers,
}

#[derive(Subcommand)]
enum Half {
    /// ARM64 words, against LLVM MC and Capstone
    Arm64(arm64::Part),
    /// x86-64 encodings, against iced-x86, LLVM MC and the processor
    #[command(name = "x86_64")]
    X86_64(x86_64::Part),
}

fn main() -> ExitCode {
    let Arguments { half, workers } = Arguments::parse();
    let failures = match half {
        Half::Arm64(part) => arm64::run(&part, workers),
        Half::X86_64(part) => x86_64::run(&part, workers),
    };
    println!("{failures}");
    ExitCode::from(u8::from(failures.count != 0))
}
