//! Runs the pass for those who want more than a verdict. Nothing here decides what may run.

use super::{INSTRUCTION_SIZE, Pass};
use crate::{Layout, Policy, Rule, Violation};

/// See [`crate::violations`]. Goes on after each refused word, with nothing waiting.
pub(crate) fn violations(
    layout: &Layout,
    text: &[u8],
    policy: Policy,
    limit: usize,
) -> Vec<Violation> {
    let mut pass = Pass::over(layout, policy);
    let (mut found, mut next) = (Vec::new(), 0);
    while found.len() < limit
        && let Err((rule, index)) = pass.run(text, next)
    {
        found.push(Violation::at(
            rule,
            layout.text().address + index as u32 * INSTRUCTION_SIZE,
        ));
        if rule == Rule::TextEnd {
            break;
        }
        (next, pass.waiting) = (index + 1, 0);
    }
    found
}

impl Pass {
    /// For the evidence: checks one word in full, and panics if the shortcut would do otherwise.
    /// `next` gives the word after it, unless the text ends.
    #[inline]
    pub fn step(
        &mut self,
        address: u32,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<(), Rule> {
        let mut shortcut = self.clone();
        let verdict = self.check(address, word, next);
        if shortcut.skip(address, &[word.to_le_bytes()]) != 0 {
            assert!(
                verdict.is_ok() && *self == shortcut,
                "the shortcut is wrong about {word:08x}"
            );
        }
        verdict
    }
}
