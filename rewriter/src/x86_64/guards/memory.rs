//! Confines loads and stores.

use super::{Site, Word, uses_fs};
use crate::Mode;
use crate::x86_64::probes::is_near_stack_pointer;
use crate::x86_64::syntax::*;
use compact_str::format_compact;

impl Site<'_> {
    /// Confines the memory operand, after printing whatever that needs.
    pub(super) fn confine_memory(&mut self, instruction: &mut Instruction) {
        if instruction.operation == Operation::LoadAddress {
            return;
        }
        if let [
            Operand::Memory(memory),
            Operand::Register(Register::General(gpr, Width::Quad)),
        ] = instruction.operands.as_slice()
            && instruction.operation == Operation::Move
            && *gpr != RSP
            && uses_fs(memory)
            && memory.is_absolute()
            && memory.displacement.integer() == Some(0)
        {
            // By the TLS ABI, the word at the thread pointer is the thread pointer.
            instruction.operands[0] = Word::ThreadPointer.into();
            return;
        }

        let Some(mut memory) = instruction.memory().cloned() else {
            return;
        };
        if self.mode == Mode::Stores && is_plain_load(instruction, &memory) {
            return;
        }
        if uses_fs(&memory) {
            let pointer = self.scratch();
            emit!(self, "movq", Word::ThreadPointer, pointer.quad());
            self.add_to_address(&mut memory, pointer);
        }
        if instruction.operation == Operation::BitTest {
            self.shorten_bit_offset(instruction, &mut memory);
        }

        instruction
            .prefixes
            .retain(|prefix| *prefix != Prefix::AddressSize);
        memory.segment = None;
        if memory.base != Some(Register::Rip) && !is_near_stack_pointer(&memory) {
            memory = wrapped(memory);
            // Only a 32-bit general register makes the assembler add the prefix itself.
            if memory.base.is_none() && matches!(memory.index, Some(Register::Vector(..))) {
                instruction.prefixes.insert(0, Prefix::AddressSize);
            }
        }
        if let Some(suffix) = instruction.mnemonic.strip_prefix("movabs") {
            instruction.mnemonic = format_compact!("mov{suffix}");
        }
        if let Some(operand) = instruction.memory_mut() {
            *operand = memory;
        }
    }

    /// Adds `scratch` to the address. May change `scratch`, but not the flags.
    fn add_to_address(&mut self, memory: &mut Memory, scratch: Gpr) {
        match memory.base.take() {
            None | Some(Register::Rip) => {}
            Some(base) if memory.index.is_none() => {
                (memory.base, memory.index) = (Some(base), Some(scratch.quad()));
                memory.scale = None;
                return;
            }
            Some(base) => {
                let base = base.gpr().map_or(base, Gpr::quad);
                emit!(
                    self,
                    "leal",
                    Memory::sum(base, scratch.quad()),
                    scratch.long()
                );
            }
        }
        memory.base = Some(scratch.quad());
    }

    /// A bit offset in a register can reach far past the operand. At 16 bits it reaches only 4 KiB,
    /// so the rest of the offset moves into the address, which is guarded.
    fn shorten_bit_offset(&mut self, instruction: &mut Instruction, memory: &mut Memory) {
        let Operand::Register(Register::General(offset, width @ (Width::Long | Width::Quad))) =
            instruction.operands[0]
        else {
            return;
        };
        // bytes = (offset - sign_extend(its low 16 bits)) / 8
        let bytes = self.scratch();
        let widen = if width == Width::Long {
            "movslq"
        } else {
            "movq"
        };
        emit!(self, widen, offset.at(width), bytes.quad());
        emit!(self, "addq", 1i64 << 15, bytes.quad());
        emit!(self, "sarq", 16i64, bytes.quad());
        emit!(self, "shll", 13i64, bytes.long());
        self.add_to_address(memory, bytes);
        instruction.mnemonic =
            format_compact!("{}w", instruction.mnemonic.trim_end_matches(['l', 'q']));
        instruction.operands[0] = offset.at(Width::Word).into();
    }

    pub(super) fn guard_string(
        &mut self,
        instruction: Instruction,
        source: bool,
        destination: bool,
    ) {
        let pointers = [source.then_some(RSI), destination.then_some(RDI)];
        for pointer in pointers.into_iter().flatten() {
            if self.live.before & FLAGS == 0 {
                self.add_base(pointer);
            } else {
                emit!(self, "movl", pointer.long(), Word::Address);
                emit!(self, "movq", Word::Address, pointer.quad());
            }
        }
        self.printer.statement(instruction);
        for pointer in pointers.into_iter().flatten() {
            if self.mode == Mode::Full && self.live.after & pointer.bit() != 0 {
                emit!(self, "movl", pointer.long(), pointer.long());
            }
        }
    }
}

/// Whether the instruction surely only reads `memory`, at an ordinary address. If in doubt it is
/// guarded, which is always right.
fn is_plain_load(instruction: &Instruction, memory: &Memory) -> bool {
    const READ_THEIR_LAST: [&str; 12] = [
        "mul", "imul", "div", "idiv", "prefetch", "fld", "fild", "fadd", "fsub", "fmul", "fdiv",
        "fcom",
    ];
    let mnemonic = &instruction.mnemonic;
    let only_reads = match instruction.operation {
        Operation::Compare | Operation::Push | Operation::Jump | Operation::Call => true,
        Operation::Exchange | Operation::BitTest => false,
        _ if instruction
            .operands
            .last()
            .is_some_and(|last| last.memory().is_none()) =>
        {
            true
        }
        _ => READ_THEIR_LAST
            .iter()
            .any(|name| mnemonic.starts_with(name)),
    };
    let is_narrow = |register: &Register| matches!(register, Register::General(_, Width::Long));
    only_reads
        && memory.segment.is_none()
        && !memory.is_absolute()
        && !instruction.prefixes.contains(&Prefix::AddressSize)
        && !memory.base.iter().chain(&memory.index).any(is_narrow)
}

/// The same address, wrapped to 32 bits and then added to the slot's base.
pub(super) fn wrapped(mut memory: Memory) -> Memory {
    if memory.is_absolute() {
        memory.index = Some(Register::Zero(Width::Long));
    }
    Memory {
        segment: Some(Segment::Gs),
        base: memory.base.as_ref().map(Register::narrowed),
        index: memory.index.as_ref().map(Register::narrowed),
        ..memory
    }
}
