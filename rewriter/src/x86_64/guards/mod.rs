//! Turns one instruction into its guarded form.

/// Prints an instruction whose operands are anything that converts to an `Operand`.
macro_rules! emit {
    ($site:expr, $mnemonic:expr $(, $operand:expr)*) => {{
        let instruction = Instruction::new($mnemonic, vec![$($operand.into()),*]);
        $site.printer.statement(instruction)
    }};
}

mod branch;
mod memory;
mod pointer;

use super::effects::set_of;
use super::syntax::*;
use crate::flow::{Live, Registers};
use crate::source::Printer;
use crate::{Mode, Problem};

/// The words of the thread block.
#[derive(Clone, Copy)]
enum Word {
    Entry,
    ThreadPointer,
    Address,
    Target,
    Spill(usize),
}

impl From<Word> for Operand {
    fn from(word: Word) -> Operand {
        let offset = match word {
            Word::Entry => 0,
            Word::ThreadPointer => 8,
            Word::Address => 16,
            Word::Target => 24,
            Word::Spill(number) => 32 + 8 * number as i64,
        };
        Operand::Memory(Memory {
            segment: Some(Segment::Fs),
            displacement: offset.into(),
            ..Memory::default()
        })
    }
}

/// The place of one instruction in the output, and the registers that its guards may borrow.
pub struct Site<'a> {
    printer: &'a mut Printer,
    live: Live,
    mode: Mode,
    /// Whether there are unwind tables to keep right.
    in_frame: bool,
    /// Registers that the instruction names, or that a guard has taken.
    taken: Registers,
    /// Live registers that guards have taken. Each waits in the spill word of its position.
    spilled: Vec<Gpr>,
}

impl<'a> Site<'a> {
    pub fn new(
        printer: &'a mut Printer,
        instruction: &Instruction,
        live: Live,
        in_frame: bool,
        mode: Mode,
    ) -> Self {
        let mut taken = RSP.bit() | set_of(instruction.registers());
        // No instruction can name both a high byte and a register that needs a REX prefix.
        if (instruction.registers()).any(|register| matches!(register, Register::HighByte(_))) {
            taken |= (Gpr::all().filter(|gpr| gpr.needs_rex())).fold(0, |set, gpr| set | gpr.bit());
        }
        Site {
            printer,
            live,
            mode,
            in_frame,
            taken,
            spilled: Vec::new(),
        }
    }

    pub fn guard(mut self, mut instruction: Instruction) -> Result<(), Problem> {
        instruction.drop_padding();
        check(&instruction)?;
        drop_idle_segments(&mut instruction);
        match instruction.operation {
            Operation::Nop | Operation::Trap => self.printer.statement(instruction),
            Operation::Return => self.guard_return(),
            Operation::Jump | Operation::Call => self.guard_branch(instruction),
            Operation::ShortJumpIf => self.extend_short_branch(instruction),
            Operation::SystemCall => self.call_runtime(),
            Operation::Leave => self.guard_leave(),
            Operation::String {
                source,
                destination,
            } => self.guard_string(instruction, source, destination),
            _ => {
                if self.mode == Mode::Full {
                    self.narrow_addresses(&mut instruction);
                }
                self.confine_memory(&mut instruction);
                self.guard_stack_pointer(instruction);
            }
        }
        self.restore_spilled();
        Ok(())
    }

    /// A register that holds nothing from before the instruction until after it.
    fn scratch(&mut self) -> Gpr {
        self.scratch_outside(self.taken | self.live.before | self.live.after)
    }

    /// A register that is not `busy`, or else one that is spilled.
    fn scratch_outside(&mut self, busy: Registers) -> Gpr {
        let dead = Gpr::all().find(|gpr| gpr.bit() & (busy | RSP.bit()) == 0);
        let gpr = dead.unwrap_or_else(|| {
            // The first four are never implied operands. The rest serve beside a high byte.
            let candidates = [R11, R10, R9, R8, RSI, RDI, RBX, RBP];
            let mut untaken = candidates
                .into_iter()
                .filter(|gpr| gpr.bit() & self.taken == 0);
            let gpr = untaken.next().expect("`check` limits the operands");
            emit!(self, "movq", gpr.quad(), Word::Spill(self.spilled.len()));
            self.spilled.push(gpr);
            gpr
        });
        self.taken |= gpr.bit();
        gpr
    }

    fn restore_spilled(&mut self) {
        while let Some(gpr) = self.spilled.pop() {
            emit!(self, "movq", Word::Spill(self.spilled.len()), gpr.quad());
        }
    }

    /// Gives `gpr` the upper half of `%rsp`, which is the slot's base. Changes the flags.
    fn add_base(&mut self, gpr: Gpr) {
        emit!(self, "xorl", RSP.long(), gpr.long());
        emit!(self, "xorq", RSP.quad(), gpr.quad());
    }
}

/// Drops the segments that change nothing, which the verifier refuses. People pad with them.
fn drop_idle_segments(instruction: &mut Instruction) {
    use Operation::*;
    for operand in &mut instruction.operands {
        let Operand::Memory(memory) = operand else {
            continue;
        };
        let is_idle = match instruction.operation {
            // The longest no-ops need this one, and may have it.
            Nop => memory.segment != Some(Segment::Flat('c')),
            String { .. } => memory.base.as_ref().and_then(Register::gpr) != Some(RDI),
            operation => matches!(operation, LoadAddress | Trap),
        };
        if is_idle {
            memory.segment = None;
        }
    }
}

/// Refuses what the guards cannot handle.
fn check(instruction: &Instruction) -> Result<(), Problem> {
    use Operation::*;
    let refuse = |reason| Err(Problem::Unconfinable(reason));
    let memory = instruction.memory();
    let modifier = memory.and_then(|memory| memory.displacement.split_modifier());
    let operands = instruction.operands.as_slice();
    let addresses = || operands.iter().filter_map(Operand::memory);
    let is_segment = |register: &Register| matches!(register, Register::Segment(_));
    let is_unsupported = |prefix: &Prefix| matches!(prefix, Prefix::Unsupported(_));

    if let Forbidden(reason) = instruction.operation {
        return refuse(reason);
    }
    if modifier.is_some_and(|(_, name)| ["tlsgd", "tlsld", "tlsdesc"].contains(&name.as_str())) {
        return refuse("a sandbox has no dynamic TLS (compile with -ftls-model=local-exec)");
    }
    if instruction.registers().any(is_segment) {
        return refuse("the segment registers belong to the runtime");
    }
    if addresses().any(|memory| memory.segment == Some(Segment::Gs)) {
        return refuse("%gs belongs to the runtime (was this file rewritten already?)");
    }
    if instruction.operation != Nop && instruction.prefixes.iter().any(is_unsupported) {
        return refuse("write the segment or the operand size in the operands, not as a prefix");
    }
    match instruction.operation {
        Return if !operands.is_empty() => refuse("a return cannot pop its arguments"),
        Push | Pop | Call | Jump | Return | Leave if is_16_bit(instruction) => {
            refuse("16-bit stack operations and branches are not allowed in a sandbox")
        }
        String { .. } if addresses().any(uses_fs) => {
            refuse("a string instruction cannot use a segment")
        }
        String { .. } if has_32_bit_address(instruction) => {
            refuse("a string instruction cannot use 32-bit addresses")
        }
        _ if operands.iter().any(counts_bytes_of_code) => Err(Problem::COUNTS_BYTES),
        operation if operation.has_target() && operands.len() != 1 => {
            Err(Problem::Syntax("a branch takes one operand".into()))
        }
        _ if set_of(instruction.registers()).count_ones() > 4 => {
            Err(Problem::Syntax("too many operands".into()))
        }
        _ if misplaces_a_high_byte(instruction) => {
            Err(Problem::Syntax("a high byte cannot be used here".into()))
        }
        _ => Ok(()),
    }
}

/// `jmp .+5`, `jmp 1f+2` and `leaq 7(%rip), %rax` would silently reach some other instruction.
fn counts_bytes_of_code(operand: &Operand) -> bool {
    match operand {
        Operand::Target(target) => target.has_offset(),
        Operand::Memory(memory) if memory.base == Some(Register::Rip) => {
            (memory.displacement.integer()).is_some_and(|distance| distance != 0)
        }
        _ => false,
    }
}

fn uses_fs(memory: &Memory) -> bool {
    memory.segment == Some(Segment::Fs)
}

/// Such an instruction does not exist, and would leave too few registers for its guards.
fn misplaces_a_high_byte(instruction: &Instruction) -> bool {
    let is_high = |register: &Register| matches!(register, Register::HighByte(_));
    instruction.operands.iter().any(|operand| {
        operand.registers().any(is_high)
            && (operand.memory().is_some() || instruction.operands.len() > 2)
    })
}

fn has_32_bit_address(instruction: &Instruction) -> bool {
    let mut addresses = instruction.operands.iter().filter_map(Operand::memory);
    instruction.prefixes.contains(&Prefix::AddressSize)
        || addresses.any(|it| matches!(it.base, Some(Register::General(_, Width::Long))))
}

fn is_16_bit(instruction: &Instruction) -> bool {
    let is_word = |operand: &Operand| {
        matches!(
            operand,
            Operand::Register(Register::General(_, Width::Word))
        )
    };
    instruction.mnemonic.ends_with('w') || instruction.operands.iter().any(is_word)
}
