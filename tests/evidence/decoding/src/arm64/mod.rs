//! Puts ARM64 words to the verifier, and holds each verdict to an oracle that reads the output of two
//! other decoders.

mod judge;
mod oracle;
mod report;
#[cfg(test)]
mod tests;

use crate::findings::Failures;
use crate::workers::Workers;
use judge::{Judge, Real};
use report::Report;
use std::num::{NonZero, ParseIntError};

/// How many words a thread takes at a time.
const BATCH: u64 = 1 << 16;

#[derive(clap::Args)]
pub struct Part {
    /// The first word, in hexadecimal
    #[arg(long, default_value = "0", value_parser = hexadecimal)]
    from: u32,
    /// The last word
    #[arg(long, default_value = "0xffffffff", value_parser = hexadecimal)]
    to: u32,
    /// Take one word in this many. A prime varies every field.
    #[arg(long, default_value = "1")]
    every: NonZero<u32>,
}

fn hexadecimal(text: &str) -> Result<u32, ParseIntError> {
    u32::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16)
}

/// Judges `word(0)` to `word(count - 1)`.
fn sweep(count: u64, word: impl Fn(u64) -> u32 + Sync, workers: Workers) -> Report {
    let reports = workers.share(count.div_ceil(BATCH), |take| {
        let mut judge = Judge::<Real>::new();
        while let Some(batch) = take(judge.report.failures.count != 0) {
            let first = batch * BATCH;
            (first..count.min(first + BATCH)).for_each(|index| judge.judge(word(index)));
        }
        judge.report
    });
    reports.into_iter().fold(Report::default(), Report::merge)
}

/// Prints the figures, and returns the failures.
pub fn run(&Part { from, to, every }: &Part, workers: Workers) -> Failures {
    let count = (to.checked_sub(from)).map_or(0, |span| u64::from(span / every) + 1);
    let report = sweep(count, |index| from + index as u32 * every.get(), workers);
    print!("{report}");
    let is_too_little = count == 0 || ((from, to) == (0, u32::MAX) && !report.is_plausible());
    let mut failures = report.failures;
    if failures.count != 0 {
        println!("To repeat one: make evidence-decoding-arm64 ARM64_PART='--from WORD --to WORD'");
    } else if is_too_little {
        failures.add(format_args!("too little was accepted to mean anything"));
    }
    failures
}
