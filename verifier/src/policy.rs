//! What a caller refuses beyond the sandbox's own rules.

use crate::{Class, Rule};

/// The default denies nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    denied: u8,
}

impl Policy {
    pub fn denying(classes: &[Class]) -> Self {
        let denied = classes.iter().fold(0, |set, class| set | class.bit());
        Self { denied }
    }

    /// Checks an instruction that is in the set `classes`.
    #[inline(always)]
    pub(crate) fn check(self, classes: u8) -> Result<(), Rule> {
        match classes & self.denied {
            0 => Ok(()),
            denied => Err(match Class::ALL[denied.trailing_zeros() as usize] {
                Class::Exclusives => Rule::Exclusives,
                Class::Timers => Rule::Timers,
                Class::Cpuid => Rule::Cpuid,
                Class::Random => Rule::Random,
                Class::Cache => Rule::Cache,
                Class::Gathers => Rule::Gathers,
            }),
        }
    }
}
