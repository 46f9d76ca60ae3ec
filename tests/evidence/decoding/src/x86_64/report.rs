//! What a sweep has found.

use super::agreement::Excuse;
use super::hex;
use crate::findings::{Census, Failures};
use iced_x86::{Code, EncodingKind, Instruction};
use std::collections::HashSet;
use std::fmt;

const SCHEMES: [&str; 3] = ["legacy", "VEX", "EVEX"];

#[derive(Default)]
pub struct Report {
    /// The heads that the verifier's decoder knows.
    pub heads: u64,
    pub tried: u64,
    pub decoded: u64,
    pub accepted: u64,
    by_scheme: [u64; SCHEMES.len()],
    pub free_loads: u64,
    must_fault: u64,
    /// The instructions that have been accepted, other than with registers that must fault.
    pub instructions: HashSet<Code>,
    last_instruction: Code,
    /// By the shortcoming of LLVM's, and the mnemonic.
    excused: Census,
    pub measured: u64,
    pub undefined_here: u64,
    pub failures: Failures,
}

impl Report {
    pub fn note_accepted(&mut self, instruction: &Instruction, must_fault: bool) {
        self.accepted += 1;
        self.must_fault += u64::from(must_fault);
        if !must_fault && instruction.code() != self.last_instruction {
            self.last_instruction = instruction.code();
            self.instructions.insert(instruction.code());
        }
        self.by_scheme[match instruction.encoding() {
            EncodingKind::VEX => 1,
            EncodingKind::EVEX => 2,
            _ => 0,
        }] += 1;
    }

    pub fn note_excused(&mut self, excuse: Excuse, code: &[u8], instruction: &Instruction) {
        let name = format!("{excuse} {:?}", instruction.mnemonic());
        (self.excused).add(&name, || format!("{} '{instruction}': {excuse}", hex(code)));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.heads += other.heads;
        self.tried += other.tried;
        self.decoded += other.decoded;
        self.accepted += other.accepted;
        for (count, more) in self.by_scheme.iter_mut().zip(other.by_scheme) {
            *count += more;
        }
        self.free_loads += other.free_loads;
        self.must_fault += other.must_fault;
        self.instructions.extend(other.instructions);
        self.excused.merge(other.excused);
        self.measured += other.measured;
        self.undefined_here += other.undefined_here;
        self.failures.merge(other.failures);
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Accepted, where LLVM falls short:\n{}", self.excused)?;
        let mut line = |count: u64, what: &str| writeln!(out, "{count:>12} {what}");
        line(self.heads, "x86-64 heads are on the allowlist")?;
        line(self.tried, "cases were tried")?;
        line(
            self.decoded,
            "are decoded, with the length that iced-x86 gives",
        )?;
        line(
            self.accepted,
            "are accepted, and obey the rules by both decoders:",
        )?;
        for (count, scheme) in self.by_scheme.iter().zip(SCHEMES) {
            line(*count, &format!("  {scheme}"))?;
        }
        line(
            self.free_loads,
            "of them are loads that only stores-only mode accepts",
        )?;
        line(
            self.must_fault,
            "of them choose registers that are defined to fault",
        )?;
        line(self.excused.total(), "of them are listed above")?;
        line(
            self.measured,
            "of them were run, and have the same length to this processor",
        )?;
        line(
            self.undefined_here,
            "more were run, and are undefined on it",
        )
    }
}
