//! Confines jumps, calls and returns.

use super::memory::wrapped;
use super::pointer::got_symbol;
use super::{Site, Word};
use crate::Mode;
use crate::source::Expression;
use crate::x86_64::syntax::*;

/// The linker script defines this as the distance from the text to the target map.
const MAP_DISTANCE: &str = "__lfi_map";

impl Site<'_> {
    pub(super) fn guard_branch(&mut self, mut instruction: Instruction) {
        let mnemonic = match instruction.operation {
            Operation::Call => "callq",
            _ => "jmpq",
        };
        if let Some(symbol) = instruction.memory().and_then(got_symbol) {
            instruction.operands[0] = Operand::Target(symbol);
        }
        if let Operand::Target(_) = instruction.operands[0] {
            return emit!(
                self,
                mnemonic.trim_end_matches('q'),
                instruction.operands.remove(0)
            );
        }

        self.confine_memory(&mut instruction);
        let source = instruction.operands.remove(0);
        // The source is read first, so its registers are free too unless they are live afterwards.
        let mut busy = self.live.after;
        // When %r11 is live at a dispatch in %rax, as in an interpreter, a spill would cost dearly. But
        // %rax is then the index or the target, not the constant that a variadic call wants in it.
        let dispatches_on_rax = source
            .registers()
            .any(|register| register.gpr() == Some(RAX));
        if dispatches_on_rax && busy & R11.bit() != 0 && busy & RAX_VALUE == 0 {
            busy &= !RAX.bit();
        }
        let target = match source.gpr() {
            Some(gpr) if gpr != RSP && busy & gpr.bit() == 0 => gpr,
            // The guard leaves a real address as it is, provided that it is a valid target.
            Some(gpr) if gpr != RSP && self.mode == Mode::Stores => gpr,
            gpr => {
                let target = self.scratch_outside(busy);
                let source = gpr.map_or(source, |gpr| gpr.long().into());
                emit!(self, "movl", source, target.long());
                target
            }
        };
        self.snap_to_valid_target(target);
        if self.can_branch_through_register() {
            self.add_base(target);
            emit!(self, mnemonic, target.quad());
        } else if instruction.operation == Operation::Jump && self.live.after & FLAGS == 0 {
            // A load of the whole word would stall behind a store of half. A call cannot do this,
            // since an adjustment may be waiting for it.
            self.add_base(target);
            emit!(self, "movq", target.quad(), Word::Target);
            self.restore_spilled();
            emit!(self, mnemonic, Word::Target);
        } else {
            self.pass_through_thread_block(target);
            emit!(self, mnemonic, Word::Target);
        }
    }

    /// Ends in `ret`, which the processor predicts far better than a jump.
    pub(super) fn guard_return(&mut self) {
        // The ABI has this guard only for %r11, which is also the first choice for a spill.
        let target = self.scratch_outside(self.live.after | !R11.bit());
        emit!(self, "popq", target.quad());
        self.describe_frame(".cfi_remember_state");
        self.describe_frame(".cfi_def_cfa %rsp, 0");
        // The word that was popped is in the red zone, so it stays where the tables expect it.
        self.snap_to_valid_target(target);
        if self.can_branch_through_register() {
            self.add_base(target);
            emit!(self, "pushq", target.quad());
        } else {
            self.pass_through_thread_block(target);
            emit!(self, "pushq", Word::Target);
        }
        self.describe_frame(".cfi_restore_state");
        emit!(self, "retq");
    }

    /// Guards may push the target out of a short branch's reach, and it has no long form.
    pub(super) fn extend_short_branch(&mut self, mut instruction: Instruction) {
        let (taken, not_taken) = (self.printer.new_label(), self.printer.new_label());
        let label = |name: &str| Operand::Target(Expression::new(name));
        let target = std::mem::replace(&mut instruction.operands[0], label(&taken));
        self.printer.statement(instruction);
        emit!(self, "jmp", label(&not_taken));
        self.printer.label(&taken);
        emit!(self, "jmp", target);
        self.printer.label(&not_taken);
    }

    pub(super) fn call_runtime(&mut self) {
        let resume = self.printer.new_label();
        let address = Expression::new(&resume);
        match self.mode {
            Mode::Full => emit!(self, "movl", Operand::Immediate(address), RCX.long()),
            Mode::Stores => {
                let relative = Memory {
                    displacement: address,
                    ..Memory::at(0, Register::Rip)
                };
                emit!(self, "leal", relative, RCX.long());
            }
        }
        emit!(self, "jmpq", Word::Entry);
        self.printer.label(&resume);
    }

    fn snap_to_valid_target(&mut self, target: Gpr) {
        let entry = Memory {
            displacement: Expression::new(MAP_DISTANCE),
            ..Memory::at(0, target.quad())
        };
        emit!(self, "movb", wrapped(entry), target.at(Width::Byte));
    }

    fn can_branch_through_register(&self) -> bool {
        self.spilled.is_empty() && self.live.after & FLAGS == 0
    }

    fn pass_through_thread_block(&mut self, target: Gpr) {
        emit!(self, "movl", target.long(), Word::Target);
        self.restore_spilled();
    }

    fn describe_frame(&mut self, directive: &str) {
        if self.in_frame {
            self.printer.statement(directive);
        }
    }
}
