//! Keeps real addresses out of the program's values, and keeps `%rsp` a real address.

use super::{Site, Word};
use crate::Mode;
use crate::flow::Flow;
use crate::source::Expression;
use crate::x86_64::probes::is_near_stack_pointer;
use crate::x86_64::syntax::*;

impl Site<'_> {
    /// Makes the common instructions that yield an address yield its offset, at no cost.
    pub(super) fn narrow_addresses(&mut self, instruction: &mut Instruction) {
        let [
            source,
            Operand::Register(Register::General(destination, Width::Quad)),
        ] = instruction.operands.as_slice()
        else {
            return;
        };
        let destination = *destination;
        let narrow = |mnemonic, source: Operand| {
            Instruction::new(mnemonic, vec![source, destination.long().into()])
        };
        *instruction = match (instruction.operation, source) {
            // Debuggers know a prologue by the bytes of this very instruction.
            (Operation::Move, source) if source.gpr() == Some(RSP) && destination == RBP => {
                self.printer.statement(&*instruction);
                narrow("movl", RBP.long().into())
            }
            (Operation::Move, source) if source.gpr() == Some(RSP) => {
                narrow("movl", RSP.long().into())
            }
            // The linker would relax this load into a `lea`.
            (Operation::Move, Operand::Memory(memory)) => match got_symbol(memory) {
                Some(symbol) => narrow("movl", Operand::Immediate(symbol)),
                None => return,
            },
            (Operation::LoadAddress, Operand::Memory(memory)) => {
                let address = &memory.displacement;
                if memory.base == Some(Register::Rip) {
                    let is_place = address.integer().is_some()
                        || address.split_modifier().is_some()
                        || address.symbol() == Some("_GLOBAL_OFFSET_TABLE_");
                    let value = Operand::Immediate(address.clone());
                    match address.symbol() {
                        _ if is_place => narrow("leal", source.clone()),
                        Some(_) => narrow("movl", value),
                        // An offset from a symbol may be negative.
                        None => Instruction::new("movq", vec![value, destination.quad().into()]),
                    }
                } else if memory.base != Some(RSP.quad()) {
                    return;
                } else if is_near_stack_pointer(memory) {
                    narrow("leal", source.clone())
                } else {
                    // The sum may lie outside the slot, and must be exact in all 64 bits.
                    let is_index =
                        memory.index.as_ref().and_then(Register::gpr) == Some(destination);
                    let base = if is_index || destination == RSP {
                        self.scratch()
                    } else {
                        destination
                    };
                    emit!(self, "movl", RSP.long(), base.long());
                    let base = Some(base.quad());
                    let exact = Memory {
                        base,
                        ..memory.clone()
                    };
                    Instruction::new("leaq", vec![exact.into(), destination.quad().into()])
                }
            }
            _ => return,
        };
    }

    /// Prints the instruction. A scratch register stands in for `%rsp` as an operand.
    pub(super) fn guard_stack_pointer(&mut self, mut instruction: Instruction) {
        let writes = instruction.writes_stack_pointer();
        let reads_base =
            self.mode == Mode::Full && instruction.operands.contains(&RSP.quad().into());
        if !(writes || reads_base) || is_stack_alignment(&instruction) {
            return self.printer.statement(instruction);
        }

        let stand_in = self.scratch();
        if instruction.effects().reads & RSP.bit() != 0 {
            match self.mode {
                Mode::Full => emit!(self, "movl", RSP.long(), stand_in.long()),
                Mode::Stores => emit!(self, "movq", RSP.quad(), stand_in.quad()),
            }
        }
        for operand in &mut instruction.operands {
            if let Operand::Register(Register::General(gpr @ RSP, _)) = operand {
                *gpr = stand_in;
            }
        }
        self.printer.statement(instruction);
        if writes {
            self.set_stack_pointer(stand_in);
        }
    }

    pub(super) fn guard_leave(&mut self) {
        let frame = self.scratch();
        emit!(self, "movl", RBP.long(), frame.long());
        self.set_stack_pointer(frame);
        emit!(self, "popq", RBP.quad());
    }

    /// `%rsp` changes last, so that a `.cfi_` directive after the instruction stays exact.
    fn set_stack_pointer(&mut self, scratch: Gpr) {
        if self.live.after & FLAGS == 0 && self.spilled.is_empty() {
            emit!(self, "xorl", RSP.long(), scratch.long());
            emit!(self, "xorq", scratch.quad(), RSP.quad());
        } else {
            emit!(self, "movl", scratch.long(), Word::Address);
            self.restore_spilled();
            emit!(self, "movq", Word::Address, RSP.quad());
        }
    }
}

/// The symbol in `symbol@GOTPCREL(%rip)`.
pub(super) fn got_symbol(memory: &Memory) -> Option<Expression> {
    let (symbol, modifier) = memory.displacement.split_modifier()?;
    (memory.base == Some(Register::Rip) && modifier == "gotpcrel").then_some(symbol)
}

/// `andq $-N, %rsp` keeps the upper half.
fn is_stack_alignment(instruction: &Instruction) -> bool {
    let [Operand::Immediate(mask), Operand::Register(register)] = instruction.operands.as_slice()
    else {
        return false;
    };
    instruction.operation == Operation::And
        && *register == RSP.quad()
        && mask.integer().is_some_and(|mask| mask < 0)
}
