//! Adding a small constant to `%rsp` needs no guard if an access near `%rsp` follows soon enough.

use super::syntax::*;
use crate::flow::Registers;
use crate::source::{Author, Expression, Statement};

const REACH: i64 = 512 * 1024;
const RED_ZONE: i64 = 128;

fn is_within_reach(value: &Expression) -> bool {
    (value.integer()).is_some_and(|value| -REACH < value && value < REACH)
}

/// Whether this is `disp(%rsp)`, close enough to need no guard.
pub fn is_near_stack_pointer(memory: &Memory) -> bool {
    memory.base == Some(RSP.quad())
        && memory.index.is_none()
        && memory.segment.is_none()
        && is_within_reach(&memory.displacement)
}

pub fn is_adjustment(instruction: &Instruction) -> bool {
    let [source, Operand::Register(destination)] = instruction.operands.as_slice() else {
        return false;
    };
    *destination == RSP.quad()
        && match (instruction.operation, source) {
            (Operation::Add | Operation::Subtract, Operand::Immediate(by)) => is_within_reach(by),
            (Operation::LoadAddress, Operand::Memory(memory)) => is_near_stack_pointer(memory),
            _ => false,
        }
}

/// The probe to put between an adjustment and `following`, unless those statements have one.
pub fn needed_before(
    following: &[Statement<Instruction>],
    live: Registers,
    author: Author,
) -> Option<Instruction> {
    if following.iter().find_map(decides_probe) == Some(true) {
        return None;
    }
    // Memory below the red zone is never live, so a store there changes nothing, not even a flag.
    let (mnemonic, offset) = match (live & FLAGS, author) {
        (0, Author::Compiler) => ("testb", 0),
        // A person's stack may now be empty, and end where its mapping does.
        (0, Author::Person) => ("testb", -1),
        _ => ("movb", -RED_ZONE - 1),
    };
    let address = Memory::at(offset, RSP.quad());
    let operands = vec![RAX.at(Width::Byte).into(), address.into()];
    Some(Instruction::new(mnemonic, operands))
}

/// True for a probe, false for a statement that a probe must precede, and none for the rest.
fn decides_probe(statement: &Statement<Instruction>) -> Option<bool> {
    use Operation::*;
    let Some(instruction) = statement.instruction() else {
        return (!statement.lets_code_run_on()).then_some(false);
    };
    match instruction.operation {
        _ if instruction.writes_stack_pointer() => Some(false),
        Push | Pop | Call | Return => Some(true),
        Move if instruction.memory().is_some_and(is_near_stack_pointer) => Some(true),
        Jump | JumpIf(_) | ShortJumpIf | Leave | SystemCall | Trap | String { .. } => Some(false),
        // These move the stack pointer without naming it.
        Unknown if instruction.mnemonic.starts_with("pushf") => Some(false),
        _ => None,
    }
}
