//! Finds the loads that stores-only mode leaves unguarded.

use super::code::Code;
use super::syntax::*;
use crate::source::Body;

/// How their mnemonics start. Exclusives and atomics are not among them.
const LOADS: [&str; 13] = [
    "ldr", "ldp", "ldnp", "ldtr", "ldar", "ldlar", "ldapr", "ldapur", "ld1", "ld2", "ld3", "ld4",
    "prfm",
];

pub fn mark(code: &mut Code) {
    for statement in code {
        if let Body::Instruction(instruction) = &mut statement.body
            && LOADS
                .iter()
                .any(|name| instruction.mnemonic.starts_with(name))
            && let Some(Operand::Memory(memory)) = instruction.operands.last_mut()
        {
            // Data in x30 has the base in its upper half, which only a guard drops.
            memory.needs_no_guard =
                memory.base <= FRAME && !memory.base.is_reserved() && memory.index() != Some(LINK);
        }
    }
}
