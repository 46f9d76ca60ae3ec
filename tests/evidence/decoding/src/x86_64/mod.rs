//! Enumerates x86-64 encodings, and holds the verifier's reading of each to iced-x86 and LLVM MC.

mod agreement;
mod completeness;
mod effects;
mod guards;
mod heads;
mod iced;
mod judge;
mod llvm;
mod mnemonics;
mod oracle;
mod processor;
mod report;
mod sweeps;
#[cfg(test)]
mod tests;
mod vendors;

use crate::findings::Failures;
use crate::workers::Workers;
use fastrand::Rng;
use heads::Bytes;
use judge::{Judge, REAL};
use report::Report;
use std::num::{NonZero, ParseIntError};
use sweeps::Sweeps;

#[derive(clap::Args)]
pub struct Part {
    /// Chooses whatever is not enumerated
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Take one case in this many. Every row of the allowlist is still tried.
    #[arg(long, default_value = "1")]
    every: NonZero<u32>,
    /// Judge only this encoding, in hexadecimal, as a failure prints it
    #[arg(long, value_parser = parse_code)]
    code: Option<Bytes>,
}

fn parse_code(text: &str) -> Result<Bytes, ParseIntError> {
    let mut bytes = Bytes::default();
    for (byte, digits) in bytes.iter_mut().zip(text.as_bytes().chunks(2)) {
        *byte = u8::from_str_radix(&String::from_utf8_lossy(digits), 16)?;
    }
    Ok(bytes)
}

fn hex(code: &[u8]) -> String {
    code.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn sweep(part: &Part, workers: Workers) -> Report {
    let escapes = heads::escapes();
    let reports = workers.share(escapes.len() as u64, |take| {
        let mut judge = Judge::new(REAL);
        while let Some(batch) = take(judge.report.failures.count != 0) {
            let mut sweeps = Sweeps {
                judge: &mut judge,
                random: Rng::with_seed(part.seed << 32 ^ batch),
                every: part.every.get(),
            };
            for head in escapes[batch as usize].with_each_opcode() {
                sweeps.explore(head);
            }
            sweeps.noise();
        }
        judge.report
    });
    reports.into_iter().fold(Report::default(), Report::merge)
}

/// Prints the figures, and returns the failures.
pub fn run(part: &Part, workers: Workers) -> Failures {
    if let Some(bytes) = &part.code {
        let mut judge = Judge::new(REAL);
        judge.judge(bytes);
        print!("{}", judge.report);
        return judge.report.failures;
    }
    let report = sweep(part, workers);
    print!("{report}");
    let mut failures = report.failures;
    if failures.count != 0 {
        println!("To repeat one: make evidence-decoding-x86_64 X86_64_PART='--code BYTES'");
        if workers.stop {
            return failures;
        }
    }
    let differing = vendors::check(&mut failures);
    println!("{differing:>12} encodings that Intel and AMD read differently are refused");
    let supported = completeness::check(&report.instructions, &mut failures);
    println!(
        "{supported:>12} instructions of the supported extensions were each accepted, and no other"
    );
    failures
}
