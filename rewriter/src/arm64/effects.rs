//! What each instruction reads and writes, and where control goes after it.
//!
//! A set has two bits for a register. The low one counts any call as a reader of every argument
//! register. The high one, `by_name`, counts only the instructions that name the register.

use super::syntax::*;
use crate::flow::{Control, Effects, Flow, Registers, is_local};
use crate::source::{Directive, Expression};

pub const FLAGS: Registers = 1 << 31;
const GPRS: Registers = FLAGS - 1;
pub const CALLER_SAVED: Registers = (1 << 19) - 1;
const RESULTS: Registers = 0b11;
const ARGUMENTS: Registers = ((1 << 8) - 1) | RESULT_ADDRESS.bit();
/// Where a caller wants a large result.
pub const RESULT_ADDRESS: Gpr = Gpr(8);

pub const fn by_name(set: Registers) -> Registers {
    (set & GPRS) << 32
}

pub fn set_of(gprs: impl IntoIterator<Item = Gpr>) -> Registers {
    gprs.into_iter().fold(0, |set, gpr| set | gpr.bit())
}

impl Instruction {
    /// The positions of the operands that it writes, as a bit set.
    fn written_positions(&self) -> u8 {
        match self.operation {
            Operation::Compute | Operation::Insert | Operation::Address => 1,
            Operation::Access(access) => access.written,
            _ => 0,
        }
    }

    /// The registers among the operands that it changes.
    pub fn written(&self) -> impl Iterator<Item = Gpr> {
        let positions = (0..2).filter(|position| self.written_positions() >> position & 1 != 0);
        let updated = self.memory().filter(|memory| memory.writeback.is_some());
        (positions.filter_map(|position| Some(self.register(position)?.gpr)))
            .chain(updated.map(|memory| memory.base))
    }

    /// The registers among the operands that it reads.
    pub fn read(&self) -> impl Iterator<Item = Gpr> {
        self.sources().flat_map(Operand::gprs)
    }

    /// The operands that it reads.
    pub fn sources(&self) -> impl Iterator<Item = &Operand> {
        let only_written = match self.operation {
            Operation::Insert => 0,
            Operation::Access(access) if access.exchanges => 0,
            _ => self.written_positions(),
        };
        let is_read = move |(position, operand): &(usize, &Operand)| {
            *position >= 2 || only_written >> position & 1 == 0 || operand.register().is_none()
        };
        let operands = self.operands.iter().enumerate().filter(is_read);
        operands.map(|(_, operand)| operand)
    }

    pub fn writes(&self, gpr: Gpr) -> bool {
        self.written().any(|written| written == gpr)
    }

    pub fn reads(&self, gpr: Gpr) -> bool {
        self.read().any(|read| read == gpr)
    }

    /// The base, the index and its shift, if the low half of the result is their sum.
    pub fn sum(&self) -> Option<(Gpr, Gpr, i64)> {
        (self.mnemonic == "add").then_some(())?;
        let shift = match self.operands.get(3) {
            None => 0,
            Some(Operand::Modifier(by))
                if matches!(by.shift, Shift::Lsl | Shift::Uxtw | Shift::Sxtw) =>
            {
                by.amount.integer()?
            }
            Some(_) => return None,
        };
        let (base, index) = (self.register(1)?.gpr, self.register(2)?.gpr);
        (base.max(index) < LINK && (0..8).contains(&shift)).then_some((base, index, shift))
    }

    pub fn reads_flags(&self) -> bool {
        let stems = [
            "b.", "cs", "cinc", "cinv", "cneg", "ccm", "fcsel", "fccm", "adc", "sbc", "ngc", "mrs",
            "cfinv", "rmif", "setf", "axflag", "xaflag",
        ];
        stems.iter().any(|stem| self.mnemonic.starts_with(stem))
    }

    /// Whether it surely sets all the flags. A few rare instructions that do are left out.
    pub fn replaces_flags(&self) -> bool {
        let mnemonic = self.mnemonic.as_str();
        matches!(
            mnemonic,
            "cmp" | "cmn" | "tst" | "adds" | "subs" | "ands" | "bics" | "negs" | "fcmp" | "fcmpe"
        )
    }

    fn control(&self) -> Control<'_> {
        match (self.operation, self.target()) {
            (Operation::Jump, Some(target)) => Control::Jumps(target),
            (Operation::JumpIf(_), Some(target)) => Control::JumpsOrContinues(target),
            (Operation::IndirectJump, _) => Control::Dispatches {
                table: self.table.as_ref(),
            },
            // People use it as a jump that is predicted differently.
            (Operation::Return, _) if !self.reads(LINK) => Control::Dispatches { table: None },
            (Operation::Return, _) => Control::Leaves,
            (operation, target) if operation.is_call() => Control::Calls { target },
            _ => Control::Continues,
        }
    }
}

impl Flow for Instruction {
    const DEAD_BETWEEN_FUNCTIONS: Registers = (CALLER_SAVED & !RESULTS) | FLAGS | by_name(GPRS);
    const PRIVATE: Registers = ADDRESS[0].bit() | ADDRESS[1].bit();

    fn saved_by(directive: &Directive) -> Registers {
        let name = (directive.name == ".cfi_offset").then(|| directive.arguments.split(',').next());
        let register = name.flatten().and_then(Register::parse);
        register
            .filter(|it| it.gpr < FRAME)
            .map_or(0, |it| it.gpr.bit() & !CALLER_SAVED)
    }

    fn effects(&self) -> Effects<'_> {
        let control = self.control();
        let (read, written) = (set_of(self.read()), set_of(self.written()));
        let mut reads = read | by_name(read);
        let mut overwrites = written | by_name(written);
        if self.reads_flags() {
            reads |= FLAGS;
        } else if self.replaces_flags() {
            overwrites |= FLAGS;
        }
        let may_call = match control {
            Control::Calls { .. } | Control::Dispatches { table: None } => true,
            Control::Jumps(target) | Control::JumpsOrContinues(target) => {
                !is_local(target.as_str())
            }
            _ => false,
        };
        if may_call {
            reads |= ARGUMENTS;
        }
        if matches!(self.operation, Operation::Call | Operation::IndirectCall) {
            overwrites |= LINK.bit() | by_name(LINK.bit() | CALLER_SAVED);
        }
        Effects {
            reads,
            overwrites,
            control,
        }
    }

    fn data_expressions(&self) -> impl Iterator<Item = &Expression> {
        let operands = self.operands.iter().filter(|_| !self.operation.is_branch());
        let may_name_a_label = |operand: &&Operand| !matches!(operand, Operand::Other(_));
        operands
            .filter(may_name_a_label)
            .filter_map(Operand::expression)
    }
}
