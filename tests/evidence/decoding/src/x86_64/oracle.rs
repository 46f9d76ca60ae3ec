//! The x86-64 rules of docs/abi.md, applied to an instruction's effects. This never sees an
//! encoding, and uses nothing of the verifier but the names of its classes and modes.

use super::effects::{Effects, Memory, Operation, R11, RDI, RIP, RSI, RSP, Segment};
use super::guards::{ADDR, Step};
use lfi_verifier::{Class, Mode};

pub const SLOT: i64 = 4 << 30;
const STACK_REACH: i64 = 512 << 10;
const ENTRY: i64 = 0;
const TARGET: i64 = 24;
/// `TP` and `SPILL`.
const GUESTS_WORDS: [i64; 5] = [8, 32, 40, 48, 56];

/// Where an instruction stands.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The address after it.
    pub end: i64,
    pub mode: Mode,
    pub awaiting_probe: bool,
    /// What comes just before it.
    pub before: &'a [Step],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// How many of the steps before it make one sequence with it.
    pub joined: usize,
    pub awaiting_probe: bool,
}

/// Where a memory operand is, if it is allowed at all.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    None,
    Slot,
    Stack,
    Word(i64),
    /// A load in stores-only mode.
    Anywhere,
}

fn access(memory: Memory, end: i64) -> Option<Access> {
    let offset = memory.displacement;
    match (memory.segment, memory.is_32_bit, memory.base, memory.index) {
        (Segment::Gs, true, ..) => Some(Access::Slot),
        (Segment::Fs, false, None, None) => Some(Access::Word(offset)),
        (Segment::Flat, false, Some(RSP), None) if offset.abs() <= STACK_REACH => {
            Some(Access::Stack)
        }
        (Segment::Flat, false, Some(RIP), None) if (0..SLOT).contains(&(end + offset)) => {
            Some(Access::Slot)
        }
        _ => None,
    }
}

impl Place<'_> {
    fn after(self, guard: &[Step]) -> Option<Outcome> {
        self.before.ends_with(guard).then_some(Outcome {
            joined: guard.len(),
            awaiting_probe: self.awaiting_probe,
        })
    }

    fn alone(self) -> Option<Outcome> {
        self.after(&[])
    }

    fn after_branch_guard(self, register: u8) -> Option<Outcome> {
        self.after(&[Step::LookUp, Step::XorEsp, Step::XorRsp].map(|step| step(register)))
    }

    fn after_pointer_guards(mut self, registers: impl Iterator<Item = u8>) -> Option<Outcome> {
        let mut joined = 0;
        for r in registers {
            let from_rsp = probed(self.after(&[Step::XorEsp(r), Step::XorRsp(r)]));
            from_rsp.or(self.after(&[Step::StoreAddr(r), Step::LoadAddr(r)]))?;
            self.before = &self.before[..self.before.len() - 2];
            joined += 2;
        }
        self.alone().map(|outcome| Outcome { joined, ..outcome })
    }
}

/// Safe only if no adjustment waits.
fn probed(outcome: Option<Outcome>) -> Option<Outcome> {
    outcome.filter(|outcome| !outcome.awaiting_probe)
}

fn leaving(awaiting_probe: bool, outcome: Option<Outcome>) -> Option<Outcome> {
    outcome.map(|outcome| Outcome {
        awaiting_probe,
        ..outcome
    })
}

/// The one register in `set`, unless it is `%rsp`.
fn only(set: u16) -> Option<u8> {
    (set.is_power_of_two() && set != 1 << RSP).then(|| set.trailing_zeros() as u8)
}

impl Effects {
    /// What holds after the instruction, or nothing if it is not safe in `place`.
    pub fn apply(&self, place: Place) -> Option<Outcome> {
        use Operation::*;
        let access = match self.memory {
            Some(memory) if !matches!(self.operation, Lea | Idle) => {
                let is_free = place.mode == Mode::StoresOnly && self.is_plain_load(memory);
                access(memory, place.end).or(is_free.then_some(Access::Anywhere))?
            }
            _ => Access::None,
        };
        if self.written & 1 << RSP != 0 {
            return self.write_stack_pointer(access, place);
        }
        let target = || match access {
            _ if self.number.is_some() => place.alone(),
            Access::None => place.after_branch_guard(only(self.named)?),
            Access::Word(TARGET) => place.alone(),
            Access::Word(ENTRY) if self.operation == Jump => place.alone(),
            _ => None,
        };
        match (self.operation, access) {
            (Jump, _) => probed(target()),
            (Call, _) => leaving(false, target()),
            (Return, _)
                if self.width == 8 && (access != Access::None || self.named == 1 << R11) =>
            {
                probed(target())
            }
            (Return, _) => None,
            (Move, Access::Word(offset)) => self.move_word(offset, place),
            (_, Access::Word(_)) => None,
            (Move, Access::Stack) => leaving(false, place.alone()),
            (Test, Access::Stack) if self.width == 1 && self.named != 0 => {
                leaving(false, place.alone())
            }
            (Push | Pop, _) if self.width == 8 => leaving(false, place.alone()),
            (Push | Pop, _) => probed(place.alone()),
            (BitTest, Access::Slot | Access::Stack | Access::Anywhere)
                if self.named != 0 && self.width != 2 =>
            {
                None
            }
            (String { rsi, rdi }, _) => {
                let pointers = [rdi.then_some(RDI), rsi.then_some(RSI)];
                place.after_pointer_guards(pointers.into_iter().flatten())
            }
            _ => place.alone(),
        }
    }

    fn is_plain_load(&self, memory: Memory) -> bool {
        (memory.segment, memory.is_32_bit) == (Segment::Flat, false)
            && !self.stores
            && !self.classes.contains(&Class::Cache)
    }

    fn move_word(&self, offset: i64, place: Place) -> Option<Outcome> {
        let (register, is_load) = (only(self.named)?, self.written != 0);
        match (offset, self.width, is_load) {
            (_, 8, _) if GUESTS_WORDS.contains(&offset) => place.alone(),
            (ADDR, 4, false) => place.alone(),
            (ADDR, 8, true) if matches!(register, RSI | RDI) => place.alone(),
            (TARGET, 4, false) => place.after(&[Step::LookUp(register)]),
            (TARGET, 8, false) => probed(place.after_branch_guard(register)),
            _ => None,
        }
    }

    fn write_stack_pointer(&self, operand: Access, place: Place) -> Option<Outcome> {
        let adjusts = || leaving(true, probed(place.alone()));
        match (self.operation, self.number) {
            _ if self.width != 8 => None,
            (Operation::Move, _) if operand == Access::Word(ADDR) => probed(place.alone()),
            (Operation::And, Some(..0)) => probed(place.alone()),
            (Operation::Adjust, Some(size)) if size.abs() <= STACK_REACH => adjusts(),
            (Operation::Lea, _) if access(self.memory?, place.end)? == Access::Stack => adjusts(),
            (Operation::Xor, _) => {
                probed(place.after(&[Step::XorEsp(only(self.named & !self.written)?)]))
            }
            _ => None,
        }
    }
}
