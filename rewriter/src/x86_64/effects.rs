//! The registers that each instruction reads and overwrites, and where it goes next.

use super::syntax::*;
use crate::flow::{Control, Effects, Flow, Registers};
use crate::source::Expression;

/// Every general register that some instruction uses without naming it, bar `syscall` and `leave`.
const IMPLIED: Registers = RAX.bit() | RCX.bit() | RDX.bit() | RBX.bit() | RSI.bit() | RDI.bit();
const SYSTEM_CALL_INPUTS: Registers =
    RAX.bit() | RDI.bit() | RSI.bit() | RDX.bit() | R10.bit() | R8.bit() | R9.bit();

pub fn set_of<'a>(registers: impl Iterator<Item = &'a Register>) -> Registers {
    (registers.filter_map(Register::gpr)).fold(0, |set, gpr| set | gpr.bit())
}

impl Instruction {
    /// The register that the instruction replaces whole, without reading it as its destination.
    fn produced(&self) -> Option<Gpr> {
        use Operation::*;
        let Some(&Operand::Register(Register::General(gpr, width))) = self.operands.last() else {
            return None;
        };
        let produces = matches!(self.operation, Move | LoadAddress | Pop | Produce(_));
        (width >= Width::Long && (produces || self.zeroes_a_register())).then_some(gpr)
    }

    fn zeroes_a_register(&self) -> bool {
        matches!(self.operation, Operation::Xor | Operation::Subtract)
            && matches!(self.operands.as_slice(), [left, right] if left == right)
    }

    /// Whether `%rsp`, or part of it, is an operand that the instruction may write.
    pub fn writes_stack_pointer(&self) -> bool {
        use Operation::*;
        let mut written = self.operands.iter().rev().take(match self.operation {
            Compare | Push | Nop | Jump | Call => 0,
            Exchange => 2,
            _ => 1,
        });
        written.any(|operand| operand.gpr() == Some(RSP))
    }

    /// `-mretpoline` and its kin pass a branch's target in `%r11`, to a thunk that is named for it.
    fn thunk_argument(&self) -> Registers {
        let [Operand::Target(target)] = self.operands.as_slice() else {
            return 0;
        };
        match target.symbols().next() {
            Some(name) if name.ends_with("_r11") => R11.bit(),
            _ => 0,
        }
    }

    fn control(&self) -> Control<'_> {
        match (self.operation, self.operands.as_slice()) {
            (Operation::Jump, [Operand::Target(target)]) => Control::Jumps(target),
            (Operation::JumpIf(_) | Operation::ShortJumpIf, [Operand::Target(target)]) => {
                Control::JumpsOrContinues(target)
            }
            (Operation::Jump, _) => Control::Dispatches {
                table: (self.memory())
                    .filter(|memory| memory.base.is_none())
                    .map(|memory| &memory.displacement),
            },
            (Operation::Call | Operation::Return, _) => Control::Leaves,
            (Operation::Trap, _) => Control::Traps,
            _ => Control::Continues,
        }
    }
}

impl Flow for Instruction {
    const DEAD_BETWEEN_FUNCTIONS: Registers = R11.bit() | FLAGS | RAX_VALUE;

    fn effects(&self) -> Effects<'_> {
        use Operation::*;
        let (implied_reads, implied_overwrites) = match self.operation {
            // Intel keeps ZF across a bit test, but AMD's manual leaves it undefined.
            Add | Subtract | And | Xor | Compare | BitTest => (0, FLAGS),
            Produce(flags) | Update(flags) | JumpIf(flags) => match flags {
                FlagUse::Keeps => (0, 0),
                FlagUse::Reads => (FLAGS, 0),
                FlagUse::ReadsAllButCarry => (FLAGS_BUT_CARRY, 0),
                FlagUse::Sets => (0, FLAGS),
                FlagUse::SetsAllButCarry => (0, FLAGS_BUT_CARRY),
            },
            Exchange => (RDX.bit(), 0),
            Implied | String { .. } => (IMPLIED, 0),
            Leave => (RBP.bit(), 0),
            Return => (RAX.bit(), 0),
            SystemCall => (SYSTEM_CALL_INPUTS, RCX.bit() | R11.bit()),
            ShortJumpIf | Unknown | Forbidden(_) => (IMPLIED | FLAGS, 0),
            _ => (0, 0),
        };
        let implied_reads = implied_reads | self.thunk_argument();
        let produced = self.produced();
        let sources = match produced {
            Some(_) if self.zeroes_a_register() => &[],
            Some(_) => &self.operands[..self.operands.len() - 1],
            None => self.operands.as_slice(),
        };
        let with_value = |set: Registers| set | ((set & RAX.bit()) * RAX_VALUE);
        Effects {
            reads: with_value(implied_reads | set_of(sources.iter().flat_map(Operand::registers))),
            overwrites: with_value(implied_overwrites | produced.map_or(0, Gpr::bit)),
            control: self.control(),
        }
    }

    fn data_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Immediate(value) => Some(value),
            Operand::Memory(memory) => Some(&memory.displacement),
            _ => None,
        })
    }
}
