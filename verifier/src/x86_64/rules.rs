//! The rules for x86-64 code. `docs/rules-x86_64.md` shows why these invariants confine a program:
//!
//! - Control reaches only valid targets, and the instructions that follow them in this pass.
//! - `%rsp` is in the slot, unless an adjustment waits for its probe. None waits at a branch.
//! - A memory operand wraps inside the slot, or lies near `%rsp` or at a known place in the slot. In
//!   stores-only mode, one that is only read may be anywhere.
//!
//! The first instructions of a guard are harmless alone, so they pass as ordinary code. The last
//! one needs the others, so it looks back for them and makes all but the first invalid as targets.

use super::Pass;
use super::decode::{Address, Instruction, RSP};
use super::form::modifier::{ADDRESS_SIZE, FS, GS, OPERAND_SIZE, W};
use super::form::{Access, Role};
use super::guard::{Guard, RDI, RSI, word};
use super::mark::{NEAR_BRANCH, SHORT_BRANCH};
use super::returns::{R11, Return};
use crate::layout::{EDGE_SIZE, SLOT_SIZE};
use crate::rule::{Rule, require};

/// The limit on a displacement from `%rsp`, and on an adjustment.
const STACK_REACH: i64 = 512 << 10;
/// How far from its address an access can touch memory: a 16-bit `bt` goes furthest.
const ACCESS_REACH: i64 = 4096 + 2;
const _: () = assert!(2 * STACK_REACH + ACCESS_REACH < EDGE_SIZE as i64);

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn check(&mut self, instruction: &Instruction) -> Result<(), Rule> {
        if let Some(kind) = instruction.returns {
            return self.check_return(kind);
        }
        if instruction.form.access != Access::None {
            match instruction.address_prefixes() {
                prefixes if prefixes == GS | ADDRESS_SIZE => {}
                // A free load that breaks the rule is merely no probe.
                0 if self.policy.frees_loads && instruction.form.only_loads => {
                    _ = self.check_unprefixed_access(instruction);
                }
                0 => self.check_unprefixed_access(instruction)?,
                FS => return self.check_thread_block_form(instruction),
                _ => return Err(Rule::Memory),
            }
        }
        if instruction.writes_stack_pointer() {
            return self.check_stack_pointer_write(instruction);
        }
        match instruction.form.role {
            Role::Plain | Role::Probe | Role::Adjust | Role::Align | Role::Lea | Role::Xor => {
                Ok(())
            }
            Role::Stack if instruction.has(OPERAND_SIZE) => self.require_probed(),
            Role::Stack => self.probe(),
            Role::BitOffset => require(
                instruction.form.access == Access::None || instruction.has(OPERAND_SIZE),
                Rule::BitOffset,
            ),
            Role::Jump => self
                .require_probed()
                .map(|()| self.mark_branch(instruction)),
            Role::Call => self.probe().map(|()| self.mark_branch(instruction)),
            Role::IndirectJump => self.require_probed().and(self.check_indirect(instruction)),
            Role::IndirectCall => self.probe().and(self.check_indirect(instruction)),
            Role::String { rsi, rdi } => self.check_string(rsi, rdi),
        }
    }

    #[inline(always)]
    fn check_unprefixed_access(&mut self, instruction: &Instruction) -> Result<(), Rule> {
        let displacement = instruction.displacement(self.code());
        match instruction.address() {
            Address::Stack => {
                require(displacement.abs() <= STACK_REACH, Rule::StackOffset)?;
                // A load into %rsp is no probe, but the rule for writes to %rsp refuses it anyway.
                self.awaiting_probe &= instruction.form.role != Role::Probe;
                Ok(())
            }
            Address::Relative => {
                let address = self.address + (self.at + instruction.length) as i64 + displacement;
                require((0..SLOT_SIZE as i64).contains(&address), Rule::RipOffset)
            }
            Address::Absolute | Address::Other => Err(Rule::Memory),
        }
    }

    /// Accepts the forms in the ABI's table, and moves them to the thread block's real place.
    fn check_thread_block_form(&mut self, instruction: &Instruction) -> Result<(), Rule> {
        const STORE: u8 = 0x89;
        const LOAD: u8 = 0x8b;
        let is_absolute = instruction.address() == Address::Absolute;
        require(
            is_absolute && !instruction.has(OPERAND_SIZE),
            Rule::ThreadBlock,
        )?;
        let offset = instruction.displacement(self.code());
        let is_guests = offset == word::TP || word::SPILL.contains(&offset);
        let (wide, register) = (instruction.has(W), instruction.reg());
        match (instruction.form.role, instruction.opcode, offset) {
            (Role::IndirectJump, _, word::ENTRY | word::TARGET) => self.require_probed()?,
            (Role::IndirectCall, _, word::TARGET) => self.probe()?,
            (Role::Probe, LOAD, word::ADDR) if wide && register == RSP => self.require_probed()?,
            _ if register == RSP => return Err(Rule::ThreadBlock),
            (Role::Probe, LOAD | STORE, _) if wide && is_guests => {}
            (Role::Probe, LOAD, word::ADDR) if wide && matches!(register, RSI | RDI) => {}
            (Role::Probe, STORE, word::ADDR) if !wide => {}
            (Role::Probe, STORE, word::TARGET) if !wide => {
                let look_up = *Guard::default().look_up(register, self.map_distance);
                self.require_guard(&look_up, Rule::IndirectBranch)?;
            }
            (Role::Probe, STORE, word::TARGET) => {
                self.require_probed()?;
                self.require_branch_guard(register)?;
            }
            _ => return Err(Rule::ThreadBlock),
        }
        // None of these forms has an immediate, so each ends in its displacement.
        self.point_at_word(instruction.length - 4, offset);
        Ok(())
    }

    /// Sets the displacement at `position` in the current instruction to a word's real place.
    fn point_at_word(&mut self, position: usize, offset: i64) {
        let moved = self.host.thread_block_offset + offset as i32;
        self.text[self.at + position..][..4].copy_from_slice(&moved.to_le_bytes());
    }

    /// The push is no probe, because the jump that may replace it is none.
    fn check_return(&mut self, kind: Return) -> Result<(), Rule> {
        self.require_probed()?;
        match kind {
            Return::Register => self.require_branch_guard(R11)?,
            Return::ThreadBlock => {
                let names_target = self.code()[4..8] == (word::TARGET as i32).to_le_bytes();
                require(names_target, Rule::ThreadBlock)?;
                self.point_at_word(4, word::TARGET);
            }
        }
        if !self.host.exclusive_memory {
            kind.replace_with_jump(&mut self.text[self.at..]);
        }
        Ok(())
    }

    fn check_stack_pointer_write(&mut self, instruction: &Instruction) -> Result<(), Rule> {
        require(instruction.has(W), Rule::StackPointer)?;
        let adjustment = match instruction.form.role {
            Role::Adjust => Some(instruction.immediate(self.code())),
            Role::Lea
                if instruction.address() == Address::Stack && !instruction.has(ADDRESS_SIZE) =>
            {
                Some(instruction.displacement(self.code()))
            }
            Role::Align if instruction.immediate(self.code()) < 0 => None,
            Role::Xor if instruction.reg() != RSP => {
                let xor_esp = *Guard::default().xor_esp(instruction.reg());
                self.require_guard(&xor_esp, Rule::StackPointer)?;
                None
            }
            _ => return Err(Rule::StackPointer),
        };
        self.require_probed()?;
        self.awaiting_probe = adjustment.is_some();
        let size = adjustment.unwrap_or(0).abs();
        require(size <= STACK_REACH, Rule::StackPointer)
    }

    /// Its target is checked once all the valid ones are known.
    fn mark_branch(&mut self, instruction: &Instruction) {
        let is_short = instruction.form.immediate_size == 1;
        self.marks.0[self.at + instruction.length - 1] =
            if is_short { SHORT_BRANCH } else { NEAR_BRANCH };
    }

    fn check_indirect(&mut self, instruction: &Instruction) -> Result<(), Rule> {
        let register = instruction.rm();
        let is_register = instruction.form.access == Access::None;
        require(is_register && register != RSP, Rule::IndirectBranch)?;
        self.require_branch_guard(register)
    }

    fn require_branch_guard(&mut self, register: u8) -> Result<(), Rule> {
        let mut guard = Guard::default();
        guard
            .look_up(register, self.map_distance)
            .add_base(register);
        self.require_guard(&guard, Rule::IndirectBranch)
    }

    fn check_string(&mut self, uses_rsi: bool, uses_rdi: bool) -> Result<(), Rule> {
        let mut first = self.at;
        if uses_rdi {
            first = self.pointer_guard_before(first, RDI)?;
        }
        if uses_rsi {
            first = self.pointer_guard_before(first, RSI)?;
        }
        self.marks.join(first, self.at);
        Ok(())
    }

    fn pointer_guard_before(&self, end: usize, register: u8) -> Result<usize, Rule> {
        if let Some(start) = self.guard_before(end, Guard::default().add_base(register)) {
            return self.require_probed().map(|()| start);
        }
        let addr = self.host.thread_block_offset + word::ADDR as i32;
        self.guard_before(end, Guard::default().through_addr(register, addr))
            .ok_or(Rule::String)
    }

    /// Makes one sequence of `guard` and the current instruction, which must follow it.
    fn require_guard(&mut self, guard: &Guard, rule: Rule) -> Result<(), Rule> {
        let first = self.guard_before(self.at, guard).ok_or(rule)?;
        self.marks.join(first, self.at);
        Ok(())
    }

    /// Where `guard` starts, if it ends at `end`. Its bytes must start an instruction: they might
    /// otherwise be the tail of a longer one, and never run.
    fn guard_before(&self, end: usize, guard: &Guard) -> Option<usize> {
        let start = end.checked_sub(guard.bytes().len())?;
        (self.marks.is_valid(start) && self.text[start..end] == *guard.bytes()).then_some(start)
    }

    /// No guard holds a probe or an adjustment, so at the end of one this speaks for its start too.
    pub(super) fn require_probed(&self) -> Result<(), Rule> {
        require(!self.awaiting_probe, Rule::StackProbe)
    }

    fn probe(&mut self) -> Result<(), Rule> {
        self.awaiting_probe = false;
        Ok(())
    }

    pub(super) fn code(&self) -> &[u8] {
        &self.text[self.at..]
    }
}
