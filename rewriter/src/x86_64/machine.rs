//! What normalising hand-written code needs to know about x86-64.

use super::effects::set_of;
use super::syntax::*;
use crate::flow::Registers;
use crate::normalise::{Arithmetic, Ending, Machine};
use crate::source::Expression;

impl Machine for Instruction {
    const WORD_SIZE: usize = 2;
    const CODE_ALIGNMENT: u32 = 0;
    const JUMP_SIZE: Option<i64> = None;
    const LINK: Registers = 0;
    const KEPT_BY_CALLS: Registers = RBX.bit() | RBP.bit() | 0xf000;
    const JUMP_THROUGH_SLOT: &str = "jmpq *{slot}(%rip)";
    const FILL_SLOT: &str = "pushq %rax; call {resolver}; movq %rax, {slot}(%rip); popq %rax; ret";

    fn ending(&self) -> Ending {
        match self.operation {
            Operation::Call | Operation::SystemCall => Ending::MayStop,
            Operation::Jump | Operation::Return | Operation::Trap => Ending::Stops,
            _ if self.mnemonic == "int3" => Ending::MayStop,
            _ => Ending::RunsOn,
        }
    }

    fn branch_target(&self) -> Option<&Expression> {
        match self.operands.as_slice() {
            [Operand::Target(target)] => Some(target),
            _ => None,
        }
    }

    fn arithmetic(&self) -> Arithmetic {
        use Operand::{Immediate, Memory, Register};
        use Operation::*;
        let set = |operand: &Operand| set_of(operand.registers());
        let sum = |to, terms, constant: Option<&Expression>| Arithmetic::Sum {
            to,
            terms,
            constant: constant.cloned(),
            stride: None,
            subtracted: (self.operation == Subtract)
                .then(|| self.operands[0].gpr().map_or(0, Gpr::bit)),
        };
        let constant = |to, value: &Expression| Arithmetic::Constant {
            to: set(to),
            value: value.clone(),
        };
        match (self.operation, self.operands.as_slice()) {
            (Jump | Call, [target @ Register(_)]) => Arithmetic::Jump(set(target)),
            (Push, [stored @ Register(_)]) | (Move, [stored @ Register(_), Memory(_)]) => {
                Arithmetic::Store(set(stored))
            }
            (Move, [from @ Register(_), to]) => Arithmetic::Copy {
                to: set(to),
                from: set(from),
            },
            (Move, [Immediate(value), to @ Register(_)]) => constant(to, value),
            (LoadAddress, [from @ Memory(address), to]) => match set(from) {
                0 => constant(to, &address.displacement),
                terms => sum(set(to), terms, Some(&address.displacement)),
            },
            (Add | Subtract, [from, to @ Register(_)]) => match from {
                Immediate(value) => sum(set(to), set(to), Some(value)),
                Register(_) => sum(set(to), set(to) | set(from), None),
                _ => sum(set(to), set(to), None),
            },
            _ => Arithmetic::Other,
        }
    }

    fn prefix_name(byte: u8) -> Option<&'static str> {
        Some(match byte {
            0x26 | 0x2e | 0x36 | 0x3e => "ds",
            0x48 => "rex64",
            0x64 => "fs",
            0x65 => "gs",
            0x66 => "data16",
            0x67 => "addr32",
            0xf0 => "lock",
            0xf2 => "repne",
            0xf3 => "rep",
            _ => return None,
        })
    }
}
