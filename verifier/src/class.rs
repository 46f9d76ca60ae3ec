//! Classes of instruction that keep inside the sandbox, but that a host may not want to run. The
//! build script shares this file.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Exclusives,
    Timers,
    Cpuid,
    Random,
    Cache,
    Gathers,
}

impl Class {
    pub const ALL: &[Class] = {
        use Class::*;
        &[Exclusives, Timers, Cpuid, Random, Cache, Gathers]
    };

    /// The name on the command line, in the allowlists, and of the rule that a denied one breaks.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The instructions that it holds.
    pub fn description(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Exclusives => ("exclusives", "ARM64's load-exclusive and store-exclusive"),
            Self::Timers => (
                "timers",
                "rdtsc and rdtscp, and ARM64's cntvct_el0 and cntfrq_el0",
            ),
            Self::Cpuid => (
                "cpuid",
                "cpuid, xgetbv, rdpid and rdtscp, and ARM64's ctr_el0",
            ),
            Self::Random => ("random", "rdrand and rdseed"),
            Self::Cache => ("cache", "clflush, clflushopt, clwb and cldemote"),
            Self::Gathers => ("gathers", "x86-64's gathers and scatters"),
        }
    }

    /// Its member in a set of classes.
    pub(crate) fn bit(self) -> u8 {
        1 << self as u8
    }
}
