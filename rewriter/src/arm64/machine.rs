//! What normalising hand-written code needs to know about ARM64.

use super::effects::set_of;
use super::syntax::*;
use crate::flow::Registers;
use crate::normalise::{Arithmetic, Ending, Machine};
use crate::source::Expression;

impl Machine for Instruction {
    const WORD_SIZE: usize = 4;
    const CODE_ALIGNMENT: u32 = 2;
    const JUMP_SIZE: Option<i64> = Some(4);
    const LINK: Registers = LINK.bit();
    const KEPT_BY_CALLS: Registers = LINK.bit() - Gpr(19).bit();
    const JUMP_THROUGH_SLOT: &str = "adrp x16, {slot}; ldr x16, [x16, :lo12:{slot}]; br x16";
    /// As under glibc, the resolver gets `AT_HWCAP` with bit 62 set, and the address of three words:
    /// their size, `AT_HWCAP` and `AT_HWCAP2`.
    const FILL_SLOT: &str = "
        stp x29, x30, [sp, #-48]!
        mov x0, #26; bl getauxval; str x0, [sp, #32]
        mov x0, #16; bl getauxval; mov x1, #24; stp x1, x0, [sp, #16]
        orr x0, x0, #0x4000000000000000; add x1, sp, #16; bl {resolver}
        adrp x1, {slot}; str x0, [x1, :lo12:{slot}]
        ldp x29, x30, [sp], #48; ret";

    fn ending(&self) -> Ending {
        match self.operation {
            Operation::JumpIf(_) => Ending::RunsOn,
            operation if operation.is_call() => Ending::MayStop,
            operation if operation.is_branch() || operation == Operation::Trap => Ending::Stops,
            _ => Ending::RunsOn,
        }
    }

    fn branch_target(&self) -> Option<&Expression> {
        self.target().filter(|_| self.operation.is_branch())
    }

    fn arithmetic(&self) -> Arithmetic {
        let (to, read) = (set_of(self.written().next()), set_of(self.read()));
        if let Some(value) = self.named_address() {
            return Arithmetic::Constant { to, value };
        }
        match self.mnemonic.as_str() {
            "mov" => Arithmetic::Copy { to, from: read },
            "add" | "adds" | "sub" | "subs" | "madd" | "msub" | "umaddl" | "smaddl" => {
                Arithmetic::Sum {
                    to,
                    terms: read,
                    constant: None,
                    stride: match self.operands.last() {
                        Some(Operand::Modifier(by)) => {
                            by.amount.integer().map(|it| 1 << it.clamp(0, 32))
                        }
                        Some(Operand::Immediate(bytes)) => bytes.integer(),
                        _ => None,
                    },
                    subtracted: (self.mnemonic.contains("sub"))
                        .then(|| set_of(self.register(2).map(|it| it.gpr))),
                }
            }
            "str" | "stp" => {
                let stored = (0..2).filter_map(|position| Some(self.register(position)?.gpr));
                Arithmetic::Store(set_of(stored))
            }
            _ if self.operation.is_indirect_branch() => Arithmetic::Jump(read),
            _ => Arithmetic::Other,
        }
    }

    fn prefix_name(_: u8) -> Option<&'static str> {
        None
    }
}

impl Instruction {
    /// The address that `adr`, `ldr =` or the `add` after an `adrp` yields.
    fn named_address(&self) -> Option<Expression> {
        let last = self.operands.last()?.expression()?;
        let address = match self.mnemonic.as_str() {
            "adr" => last.as_str(),
            "ldr" => last.as_str().strip_prefix('=')?,
            "add" => last.split_relocation().filter(|it| it.0 == "lo12")?.1,
            _ => return None,
        };
        Some(Expression::new(address))
    }
}
