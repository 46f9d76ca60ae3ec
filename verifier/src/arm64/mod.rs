//! The pass over ARM64 text. `docs/rules-arm64.md` shows why these invariants confine a program:
//!
//! - `BASE`, `BASE8` and `THREAD` never change.
//! - An address register is in the slot, unless it waits for a guard. None waits at a branch.
//! - `sp` is in the slot, unless an adjustment waits for its probe. None waits at a branch.
//! - A memory operand is one of the two bases plus 32 bits, or lies near `sp`, the text or a guarded register.
//!   In stores-only mode, a load from an ordinary register may be anywhere.
//!
//! Any word of the text may be a branch's target. Nothing waits on arrival, and no instruction needs
//! anything to be waiting, so that is at least as safe as falling in.

mod decode;
mod form;
mod registers;
mod shortcut;
mod survey;

use crate::layout::{EDGE_SIZE, Layout, SLOT_SIZE};
use crate::rule::require;
use crate::{Error, Mode, Policy, Rule, Violation};
use decode::{Instruction, bits, decode};
use form::Role;
use form::field::{RN, RT};
pub use form::state;
use registers::{ADDRESS, BASE, BASES, LINK, RESERVED, Registers, SP, THREAD};
use std::ops::Range;
pub(crate) use survey::violations;

pub(crate) const PAGE_SIZE: u32 = 64 << 10;
pub(crate) const INSTRUCTION_SIZE: u32 = 4;
/// A word of these is `udf #0`.
pub(crate) const TRAP: u8 = 0;
/// The limit on an adjustment of `sp`.
const STACK_REACH: u32 = 512 << 10;
/// How far from its base an access can touch memory: `ldr q0, [x18, #65520]` goes furthest.
const ACCESS_REACH: u32 = 65520 + 16;
const _: () = assert!(((STACK_REACH + ACCESS_REACH) as u64) < EDGE_SIZE);
/// The same for a literal load, and for `adr`. The text lies between the edges, so both stay in the slot.
const LITERAL_REACH: u64 = (1 << 20) + 16;
const _: () = assert!(LITERAL_REACH < EDGE_SIZE);

/// The words of the thread block, and the instructions that reach them, less their fields.
mod thread_block {
    pub const ENTRY: u32 = 0;
    /// `TP`, then the 16 of `SPILL`.
    pub const GUESTS: std::ops::RangeInclusive<u32> = 8..=136;
    pub const LOAD: u32 = 0xf940_0000;
    pub const STORE: u32 = 0xf900_0000;
    pub const BLR_X30: u32 = 0xd63f_03c0;
}

/// Checks `text`, and returns the state that it can touch.
pub(crate) fn check(layout: &Layout, text: &[u8], policy: Policy) -> Result<u32, Error> {
    let mut pass = Pass::over(layout, policy);
    pass.run(text, 0).map_err(|(rule, index)| {
        Violation::at(
            rule,
            layout.text().address + index as u32 * INSTRUCTION_SIZE,
        )
    })?;
    Ok(pass.state.into())
}

/// Whether accepted text is still safe when entered at `pages[offset..]` with any values in the address
/// registers `unguarded`. It is if the pass, started there with those waiting, sees each one guarded:
/// from then on no more wait than in the pass that accepted the text.
pub fn tolerates(pages: &[u8], address: u32, offset: usize, unguarded: Registers) -> bool {
    let start = i64::from(address);
    // Text that was accepted with its loads confined has none that this frees.
    let policy = Policy::default().accepting(Mode::StoresOnly);
    let mut pass = Pass::new(start..start + pages.len() as i64, policy);
    pass.waiting = unguarded;
    let mut remaining = unguarded;
    let aligned = offset.is_multiple_of(INSTRUCTION_SIZE as usize) && unguarded & !ADDRESS == 0;
    let Some(code) = pages.get(offset..).filter(|_| aligned) else {
        return false;
    };
    let (words, _) = code.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let here = address + offset as u32 + index as u32 * INSTRUCTION_SIZE;
        let next = || words.get(index + 1).copied().map(u32::from_le_bytes);
        if pass.check(here, u32::from_le_bytes(*word), next).is_err() {
            return false;
        }
        remaining &= pass.waiting;
        if remaining == 0 {
            return true;
        }
    }
    false
}

/// All that the pass carries from one word to the next. It is public so that the evidence can try
/// each word in each context.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The text's pages.
    text: Range<i64>,
    policy: Policy,
    /// The address registers that wait for a guard, and `sp` if it waits for a probe.
    pub waiting: Registers,
    /// The [`state`] that the words so far can touch.
    pub state: u8,
}

impl Pass {
    pub fn new(text: Range<i64>, policy: Policy) -> Self {
        Self {
            text,
            policy,
            waiting: 0,
            state: 0,
        }
    }

    fn over(layout: &Layout, policy: Policy) -> Self {
        let start = i64::from(layout.text().address);
        Self::new(start..start + layout.text_pages_size() as i64, policy)
    }

    /// Checks the words from number `index` on. A refusal comes with the number of the word to blame.
    fn run(&mut self, text: &[u8], mut index: usize) -> Result<(), (Rule, usize)> {
        let (words, rest) = text.as_chunks();
        let start = self.text.start as u32;
        let address = |index: usize| start + index as u32 * INSTRUCTION_SIZE;
        while let Some(word) = words.get(index) {
            let next = || words.get(index + 1).copied().map(u32::from_le_bytes);
            self.check(address(index), u32::from_le_bytes(*word), next)
                .map_err(|rule| (rule, index))?;
            index += 1;
            index += self.skip(address(index), &words[index..]);
        }
        require(rest.is_empty(), Rule::TextEnd).map_err(|rule| (rule, words.len()))?;
        (self.require_none_waiting()).map_err(|rule| (rule, words.len() - 1))
    }

    /// Passes as many of `words` as the shortcut accepts, and says how many.
    #[inline]
    fn skip(&mut self, address: u32, words: &[[u8; 4]]) -> usize {
        if self.waiting != 0 {
            return 0;
        }
        let (count, state) = shortcut::run(words, address, &self.text, self.policy.frees_loads);
        self.state |= state;
        count
    }

    #[inline(always)]
    fn check(
        &mut self,
        address: u32,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<(), Rule> {
        let instruction = decode(word).ok_or(Rule::Instruction)?;
        let form = instruction.form;
        self.state |= form.state;
        self.policy.check(form.classes)?;
        require(
            form.overlaps == 0 || instruction.is_predictable(),
            Rule::Unpredictable,
        )?;
        require(instruction.named() & THREAD == 0, Rule::ThreadBlock)?;

        let base = instruction.register(RN);
        // Writeback may then move the base, so that must be an ordinary register.
        let is_free_load = self.policy.frees_loads && form.only_loads && base & RESERVED == 0;
        match form.role {
            _ if is_free_load => {}
            Role::Plain | Role::Guard | Role::Adjust | Role::NearAddress | Role::PageAddress => {}
            Role::Access | Role::Probe if base == THREAD => {
                if is_runtime_call(instruction, next) {
                    // The `blr` must find x30 guarded. It is not, but nothing else can see it.
                    self.waiting &= !LINK;
                    return Ok(());
                }
                require(is_guests_word(instruction), Rule::ThreadBlock)?;
            }
            Role::Access => require(base & (self.guarded() | SP) != 0, Rule::Memory)?,
            Role::Probe => {
                require(base & (self.guarded() | SP) != 0, Rule::Memory)?;
                self.waiting &= !(base & SP);
            }
            Role::Indexed => require(base & BASES != 0, Rule::Memory)?,
            Role::ZeroBlock => {
                require(instruction.register(RT) & self.guarded() != 0, Rule::Memory)?;
            }
            Role::Jump | Role::Call => {
                let target = i64::from(address) + instruction.branch_offset();
                require(
                    self.text.contains(&target) || (0..EDGE_SIZE as i64).contains(&target),
                    Rule::BranchTarget,
                )?;
                self.branch(form.role == Role::Call)?;
            }
            Role::IndirectJump | Role::IndirectCall => {
                require(base & self.guarded() != 0, Rule::IndirectBranch)?;
                self.branch(form.role == Role::IndirectCall)?;
            }
            Role::Unconfined => return Err(Rule::Memory),
            Role::Scalable => return Err(Rule::Scalable),
        }

        let written = instruction.written();
        if written & (BASES | ADDRESS | SP) != 0 {
            self.check_reserved_write(address, instruction, written)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_reserved_write(
        &mut self,
        address: u32,
        instruction: Instruction,
        written: Registers,
    ) -> Result<(), Rule> {
        require(written & BASES == 0, Rule::BaseRegister)?;
        let source = instruction.register(RN);
        let is_in_slot = match instruction.form.role {
            Role::Guard => source & BASE != 0,
            Role::NearAddress => true,
            Role::PageAddress => {
                let page = i64::from(address & !0xfff) + instruction.page_offset();
                (0..SLOT_SIZE as i64).contains(&page)
            }
            _ => false,
        };
        if written & SP != 0 {
            let is_adjustment = instruction.form.role == Role::Adjust
                && source == SP
                && instruction.immediate() <= STACK_REACH;
            require(is_in_slot || is_adjustment, Rule::StackPointer)?;
            require(self.waiting & SP == 0, Rule::StackProbe)?;
        }
        if is_in_slot {
            self.waiting &= !written;
        } else {
            self.waiting |= written & (ADDRESS | SP);
        }
        Ok(())
    }

    /// A call puts an address of the text in x30, whatever was there.
    #[inline(always)]
    fn branch(&mut self, is_call: bool) -> Result<(), Rule> {
        if is_call {
            self.waiting &= !LINK;
        }
        self.require_none_waiting()
    }

    #[inline(always)]
    fn require_none_waiting(&self) -> Result<(), Rule> {
        require(self.waiting & SP == 0, Rule::StackProbe)?;
        require(self.waiting == 0, Rule::AddressRegister)
    }

    #[inline(always)]
    fn guarded(&self) -> Registers {
        ADDRESS & !self.waiting
    }
}

/// The offset of a 64-bit access at an unsigned offset, if `instruction` has that `opcode`.
fn word_offset(instruction: Instruction, opcode: u32) -> Option<u32> {
    (instruction.word & 0xffc0_0000 == opcode).then(|| 8 * bits(instruction.word, 10..22))
}

fn is_runtime_call(instruction: Instruction, next: impl FnOnce() -> Option<u32>) -> bool {
    word_offset(instruction, thread_block::LOAD) == Some(thread_block::ENTRY)
        && instruction.register(RT) == LINK
        && next() == Some(thread_block::BLR_X30)
}

fn is_guests_word(instruction: Instruction) -> bool {
    word_offset(instruction, thread_block::LOAD)
        .or(word_offset(instruction, thread_block::STORE))
        .is_some_and(|offset| thread_block::GUESTS.contains(&offset))
}
