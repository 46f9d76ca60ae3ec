//! Splits indexing and writeback off each access, which leaves a base register and a constant.

use super::code::{Code, Output, add_constant, make, spare_register};
use super::syntax::*;
use crate::flow::{self, Live};

pub fn split(code: Code) -> Code {
    let liveness = flow::liveness(&code);
    Output::rebuild_instructions(code, |output, index, mut access| {
        let Some(memory) = access.memory().cloned().filter(|it| !is_confined(it)) else {
            return output.push(access);
        };
        let Some(writeback) = memory.writeback else {
            if memory.index().is_none() {
                return output.push(access);
            }
            if let Some([there, back]) = step_there_and_back(&access, liveness[index]) {
                access.set_memory(Memory::at(memory.base, 0));
                return output.extend([there, access, back]);
            }
            return output.with_scratch(access, liveness[index], |output, mut access, sum| {
                output.extend(add_index(sum, &memory));
                access.set_memory(Memory::at(sum, 0));
                output.push(access);
            });
        };
        let base = memory.base.x();
        let step = match (memory.offset.integer(), memory.offset) {
            (Some(step), _) => add_constant(base, base.gpr, step),
            (_, Offset::Immediate(step)) => make!("add", base, base, Operand::Immediate(step)),
            (_, Offset::Index(step, _)) => make!("add", base, base, step),
        };
        access.set_memory(Memory::at(base.gpr, 0));
        let in_order = match writeback {
            Writeback::Before => [step, access],
            Writeback::After => [access, step],
        };
        output.extend(in_order);
    })
}

/// With no register to spare, adding the index to the base and taking it off again beats a spill.
fn step_there_and_back(access: &Instruction, live: Live) -> Option<[Instruction; 2]> {
    let (base, index, shift) = access.indexed_address().filter(|it| !access.writes(it.1))?;
    let is_only_the_base = access.gprs().filter(|&gpr| gpr == base).count() == 1 && base < FRAME;
    let step = |mnemonic| {
        make!(
            mnemonic,
            base.x(),
            base.x(),
            index.x(),
            Shift::Lsl.by(shift)
        )
    };
    (is_only_the_base && spare_register(access, live).is_none()).then(|| ["add", "sub"].map(step))
}

/// The instruction that puts the offset of an indexed address in `sum`.
pub fn add_index(sum: Gpr, memory: &Memory) -> Option<Instruction> {
    let Offset::Index(index, modifier) = &memory.offset else {
        return None;
    };
    let mut add = make!("add", sum.w(), memory.base.w(), index.gpr.w());
    // In 32 bits, every extension that an index may have is a plain shift.
    if let Some(modifier) = modifier.clone().filter(|it| it.amount.integer() != Some(0)) {
        add.operands.push(
            Modifier {
                shift: Shift::Lsl,
                ..modifier
            }
            .into(),
        );
    }
    Some(add)
}

/// Whether the verifier accepts this address as it is.
pub fn is_confined(memory: &Memory) -> bool {
    memory.needs_no_guard
        || memory.base.is_reserved()
        || (memory.base == SP && memory.index().is_none())
}
