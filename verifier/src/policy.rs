//! What a caller refuses beyond the sandbox's own rules, and whether it lets loads go unconfined.

use crate::rule::require;
use crate::{Class, Layout, Mode, Rule};

/// The default denies no class, and confines loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    denied: u8,
    pub(crate) frees_loads: bool,
}

impl Policy {
    pub fn denying(classes: &[Class]) -> Self {
        let denied = classes.iter().fold(0, |set, class| set | class.bit());
        Self {
            denied,
            frees_loads: false,
        }
    }

    /// Also accepts programs in `mode`.
    pub fn accepting(self, mode: Mode) -> Self {
        let frees_loads = mode == Mode::StoresOnly;
        Self {
            frees_loads,
            ..self
        }
    }

    /// The policy for one program's text, which is held to the mode that it claims.
    pub(crate) fn for_text_of(self, layout: &Layout) -> Result<Self, Rule> {
        require(
            self.frees_loads || layout.mode() == Mode::Full,
            Rule::StoresOnly,
        )?;
        Ok(self.accepting(layout.mode()))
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
