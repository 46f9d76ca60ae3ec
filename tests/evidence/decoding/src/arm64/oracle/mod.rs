//! The ARM64 rules of docs/abi.md, applied to a disassembler's text. This never sees an encoding,
//! and uses nothing of the verifier but the names of its classes and modes.

mod mnemonics;
mod operands;

use crate::decoders::Text;
use lfi_verifier::{Class, Mode};
use mnemonics::{Kind, Mnemonic, VECTOR_COMPUTE};
use operands::Operand::{self, Immediate, Memory, Vector, W, Word, X};
use operands::Operands;
pub use operands::SP;
use std::collections::HashMap;
use std::ops::Range;

// The registers' roles. Bit n is `xn`.
pub const BASE: u32 = 1 << 15;
pub const BASE8: u32 = 1 << 12;
pub const THREAD: u32 = 1 << 14;
pub const ADDRESS: u32 = 1 << 13 | 1 << 18 | X30;
pub const X30: u32 = 1 << 30;
const RESERVED: u32 = BASE | BASE8 | THREAD | ADDRESS | SP;

pub const SLOT: i64 = 4 << 30;
pub const EDGE: i64 = 2 << 20;
const MAX_ADJUSTMENT: i64 = 512 << 10;
/// What docs/rules-arm64.md counts on when it shows that the edges are wide enough.
const MAX_OFFSET: i64 = 65520;
const MAX_LITERAL_OFFSET: i64 = 1 << 20;
const LAST_SPILL_WORD: i64 = 136;

/// The reason that no context makes an instruction safe.
pub type Fault = &'static str;

fn require(condition: bool, fault: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(fault) }
}

/// All that matters about an instruction which some context may make safe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The general registers that it writes, other than by writeback.
    pub writes: u32,
    /// The address register that it uses as a base or a target.
    pub follows: u32,
    pub special: Special,
    pub classes: &'static [Class],
    pub uses_vectors: bool,
    pub uses_fp_control: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Special {
    #[default]
    None,
    Guard,
    Adjustment,
    Probe,
    LoadEntry,
    /// A load from any address.
    FreeLoad,
    /// It yields the address at `offset` from its own, rounded down to `granule`.
    Address {
        offset: i64,
        granule: i64,
    },
    Branch {
        offset: Option<i64>,
        is_call: bool,
    },
}

/// Where an instruction stands.
#[derive(Clone, Debug)]
pub struct Context {
    pub mode: Mode,
    pub address: i64,
    pub text: Range<i64>,
    /// The address registers that may hold anything, and `SP` if it has moved with no probe.
    pub waiting: u32,
    pub next_is_blr_x30: bool,
}

impl Effects {
    /// What waits after the instruction, or nothing if it is not safe in `context`.
    #[inline]
    pub fn apply(&self, context: &Context) -> Option<u32> {
        let waiting = context.waiting;
        let unguarded = waiting | self.writes & ADDRESS;
        if self.follows & waiting != 0 || self.writes & waiting & SP != 0 {
            return None;
        }
        match self.special {
            Special::None => Some(unguarded),
            Special::FreeLoad => (context.mode == Mode::StoresOnly).then_some(unguarded),
            Special::Guard => Some(waiting & !self.writes),
            Special::Adjustment => Some(waiting | SP),
            Special::Probe => Some(unguarded & !SP),
            Special::LoadEntry => context.next_is_blr_x30.then_some(waiting & !X30),
            Special::Address { offset, granule } => {
                let value = context.address / granule * granule + offset;
                let is_in_slot = (0..SLOT).contains(&value);
                Some(if is_in_slot {
                    waiting & !self.writes
                } else {
                    unguarded
                })
            }
            Special::Branch { offset, is_call } => {
                let lands = |target| context.text.contains(&target) || (0..EDGE).contains(&target);
                let replaced = if is_call { X30 } else { 0 };
                (waiting & !replaced == 0
                    && offset.is_none_or(|offset| lands(context.address + offset)))
                .then_some(0)
            }
        }
    }
}

pub struct Oracle(HashMap<String, Mnemonic>);

impl Oracle {
    pub fn new() -> Self {
        Self(mnemonics::all())
    }

    pub fn effects(&self, text: Text) -> Result<Effects, Fault> {
        let operands = Operands::parse(text.operands).ok_or("has an unknown operand")?;
        let operands = operands.as_slice();
        let uses_vectors = operands.iter().any(|operand| matches!(operand, Vector(_)));
        let mnemonic = (self.0.get(text.mnemonic))
            .or(uses_vectors.then_some(&VECTOR_COMPUTE))
            .ok_or("is not known to be harmless")?;
        let written = (operands.get(mnemonic.writes.clone())).ok_or("lacks an operand")?;
        let mut effects = Effects {
            writes: generals(written),
            classes: match mnemonic.kind {
                Kind::Exclusive => &[Class::Exclusives],
                _ => &[],
            },
            uses_vectors,
            ..Effects::default()
        };
        require(generals(operands) & THREAD == 0, "names THREAD")?;
        require(effects.writes & (BASE | BASE8) == 0, "writes BASE")?;

        match mnemonic.kind {
            Kind::Plain | Kind::Certain | Kind::Exclusive | Kind::Prefetch => {
                access(text.mnemonic, mnemonic, operands, &mut effects)?;
            }
            _ if operands.iter().any(|operand| matches!(operand, Memory(..))) => {
                return Err("touches memory in an unknown way");
            }
            Kind::Compute => effects.special = arithmetic(text.mnemonic, operands),
            kind => control(text.mnemonic, kind, operands, &mut effects)?,
        }
        let may_write_sp = matches!(effects.special, Special::Guard | Special::Adjustment);
        require(effects.writes & SP == 0 || may_write_sp, "writes sp")?;
        Ok(effects)
    }
}

fn generals(operands: &[Operand]) -> u32 {
    operands
        .iter()
        .fold(0, |set, operand| set | operand.general())
}

fn arithmetic(name: &str, operands: &[Operand]) -> Special {
    let adjustment = match (name, operands) {
        ("add", &[X(_), X(base), W(_), Word("uxtw")]) if base & BASE != 0 => return Special::Guard,
        ("mov", [X(SP), X(SP)]) => 0,
        ("add" | "sub", &[X(SP), X(SP), Immediate(size)]) => size,
        ("add" | "sub", &[X(SP), X(SP), Immediate(size), Word("lsl #12")]) => size << 12,
        _ => return Special::None,
    };
    if adjustment.abs() <= MAX_ADJUSTMENT {
        Special::Adjustment
    } else {
        Special::None
    }
}

fn control(
    name: &str,
    kind: Kind,
    operands: &[Operand],
    effects: &mut Effects,
) -> Result<(), Fault> {
    let is_call = matches!(kind, Kind::Call | Kind::IndirectCall);
    let branch = |offset| Special::Branch { offset, is_call };
    let is_one_of = |register: &str, names: &[&str]| {
        names.iter().any(|name| name.eq_ignore_ascii_case(register))
    };
    match (kind, operands) {
        (Kind::Address | Kind::PageAddress, &[X(_), Immediate(offset)]) => {
            let granule = if kind == Kind::Address { 1 } else { 4096 };
            effects.special = Special::Address { offset, granule };
        }
        (Kind::Jump | Kind::Call, &[.., Immediate(offset)]) => {
            effects.special = branch(Some(offset))
        }
        (Kind::IndirectJump, []) if name == "ret" => {
            (effects.follows, effects.special) = (X30, branch(None))
        }
        (Kind::IndirectJump | Kind::IndirectCall, &[X(target)]) if target & ADDRESS != 0 => {
            (effects.follows, effects.special) = (target, branch(None));
        }
        (Kind::DataCache, &[Word("zva"), X(block)]) if block & ADDRESS != 0 => {
            effects.follows = block
        }
        (Kind::ReadSystem, &[X(_), Word(register)])
        | (Kind::WriteSystem, &[Word(register), X(_)]) => {
            effects.uses_fp_control = is_one_of(register, &["fpcr", "fpsr"]);
            if is_one_of(register, &["cntfrq_el0", "cntvct_el0"]) {
                effects.classes = &[Class::Timers];
            } else if is_one_of(register, &["ctr_el0"]) {
                effects.classes = &[Class::Cpuid];
            }
            let is_readable = !effects.classes.is_empty() || is_one_of(register, &["dczid_el0"]);
            require(
                effects.uses_fp_control
                    || is_one_of(register, &["nzcv"])
                    || kind == Kind::ReadSystem && is_readable,
                "reaches a system register of the host's",
            )?;
        }
        _ => return Err("has an operand that is not confined"),
    }
    Ok(())
}

fn access(
    name: &str,
    mnemonic: &Mnemonic,
    operands: &[Operand],
    effects: &mut Effects,
) -> Result<(), Fault> {
    if mnemonic.kind == Kind::Prefetch {
        let is_known = matches!(operands, [Word(operation), ..] if matches!(operation.as_bytes(),
            [b'p', _, _, b'l', b'1'..=b'3', ..]));
        require(is_known, "is an unknown prefetch")?;
    }
    let (data, address, step) = match *operands {
        [_, Immediate(offset)] if !matches!(operands[0], Memory(..)) => {
            return require(offset.abs() <= MAX_LITERAL_OFFSET, "reaches too far");
        }
        [ref data @ .., Memory(address, is_pre_indexed)] => {
            (data, address, is_pre_indexed.then_some(0))
        }
        [ref data @ .., Memory(address, false), Immediate(step)] => (data, address, Some(step)),
        [ref data @ .., Memory(address, false), X(_)] => (data, address, Some(0)),
        _ => return Err("has an unknown address"),
    };
    let address = Operands::parse(address).ok_or("has an unknown address")?;
    // An atomic's name may start so too, but it loads into its second operand.
    let only_loads = mnemonic.kind == Kind::Prefetch
        || (name.starts_with("ld")
            && mnemonic.writes.start == 0
            && mnemonic.kind != Kind::Exclusive);
    let (base, offset) = match *address.as_slice() {
        [X(base), ref rest @ ..] if only_loads && base & RESERVED == 0 => {
            require(generals(rest) & THREAD == 0, "names THREAD")?;
            effects.special = Special::FreeLoad;
            (base, 0)
        }
        _ if matches!(operands, [.., Memory(..), X(_)]) => {
            return Err("adds a register to its base");
        }
        [X(base), W(index), Word("uxtw")] if base & (BASE | BASE8) != 0 && step.is_none() => {
            return require(index & THREAD == 0, "names THREAD");
        }
        [X(base)] => (base, 0),
        [X(base), Immediate(offset)] => (base, offset),
        _ => return Err("has an index that is not confined"),
    };
    require(
        offset.abs() + step.unwrap_or(0).abs() <= MAX_OFFSET,
        "reaches too far",
    )?;

    if step.is_some() {
        require(
            matches!(mnemonic.kind, Kind::Plain | Kind::Certain),
            "moves its base, but may not fault",
        )?;
        require(generals(data) & base == 0, "writes back to its own data")?;
    }
    if mnemonic.writes.len() == 2 {
        require(data[0] != data[1], "loads one register twice")?;
    }
    if mnemonic.kind == Kind::Exclusive && name.starts_with("st") {
        let is_shared = data[1..]
            .iter()
            .any(|operand| operand.general() == effects.writes);
        require(
            !is_shared && effects.writes != base,
            "has its status in a register that it reads",
        )?;
    }

    if effects.special == Special::FreeLoad {
        return Ok(());
    }
    if base == THREAD {
        match (name, data, offset, step) {
            ("ldr", [X(X30)], 0, None) => effects.special = Special::LoadEntry,
            ("ldr" | "str", [X(_)], 8..=LAST_SPILL_WORD, None) if offset % 8 == 0 => {}
            _ => return Err("is not a form of the thread block"),
        }
    } else if base != SP {
        require(base & ADDRESS != 0, "has a base that is not confined")?;
        effects.follows = base;
    } else if mnemonic.kind == Kind::Plain {
        effects.special = Special::Probe;
    }
    Ok(())
}
