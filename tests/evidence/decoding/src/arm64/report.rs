//! What a sweep has found.

use super::oracle::{Effects, Special};
use crate::decoders::Text;
use crate::findings::{Census, Failures};
use std::fmt;

const GROUPS: [&str; 7] = [
    "branches",
    "PC-relative addresses",
    "guards and adjustments of sp",
    "probes",
    "accesses through an address register",
    "loads that only stores-only mode accepts",
    "others",
];

#[derive(Default)]
pub struct Report {
    pub words: u64,
    /// How many of each of [`GROUPS`] are accepted, and obey the rules.
    accepted: [u64; GROUPS.len()],
    pub failures: Failures,
    /// Words that LLVM decodes but that the verifier refuses, and not for their registers. The first
    /// has those that the oracle refuses too.
    pub refused: [Census; 2],
}

impl Report {
    pub fn accepted(&self) -> u64 {
        self.accepted.iter().sum()
    }

    /// For words from all over the space.
    pub fn is_plausible(&self) -> bool {
        self.accepted() > self.words / 6
    }

    pub fn note_accepted(&mut self, effects: &Effects) {
        self.accepted[match effects.special {
            Special::Branch { .. } => 0,
            Special::Address { .. } => 1,
            Special::Guard | Special::Adjustment => 2,
            Special::Probe => 3,
            _ if effects.follows != 0 => 4,
            Special::FreeLoad => 5,
            _ => 6,
        }] += 1;
    }

    pub fn note_refused(&mut self, word: u32, text: Text, is_harmless: bool) {
        self.refused[usize::from(is_harmless)].add(text.mnemonic, || format!("{word:08x} {text}"));
    }

    pub fn fail(&mut self, word: u32, text: Option<Text>, why: fmt::Arguments) {
        let text = text.map(|text| format!(" '{text}'")).unwrap_or_default();
        self.failures.add(format_args!("{word:08x}{text} {why}"));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.words += other.words;
        for (count, more) in self.accepted.iter_mut().zip(other.accepted) {
            *count += more;
        }
        self.failures.merge(other.failures);
        for (by_mnemonic, more) in self.refused.iter_mut().zip(other.refused) {
            by_mnemonic.merge(more);
        }
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (by_mnemonic, oracle) in self.refused.iter().zip(["refuses too", "would allow"]) {
            writeln!(out, "Decoded by LLVM, and refused. The oracle {oracle}:")?;
            write!(out, "{by_mnemonic}")?;
        }
        writeln!(out, "{:>12} ARM64 words", self.words)?;
        writeln!(
            out,
            "{:>12} are accepted, and obey the rules by both decoders:",
            self.accepted()
        )?;
        for (count, group) in self.accepted.iter().zip(GROUPS) {
            writeln!(out, "{count:>12}   {group}")?;
        }
        Ok(())
    }
}
