//! Sorts mnemonics by what the rewriter must know of them.

use super::{Operand, Register};
use compact_str::{CompactString, format_compact};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Replaces its first operand, and reads the rest.
    Compute,
    /// Reads every operand, and changes part of the first.
    Insert,
    /// Only reads its operands.
    Compare,
    /// `adr` and `adrp`.
    Address,
    Access(Access),
    Jump,
    /// Reaches this many bytes either way.
    JumpIf(i64),
    Call,
    IndirectJump,
    IndirectCall,
    Return,
    SystemCall,
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub shape: Shape,
    /// The positions of the operands that it writes, as a bit set.
    pub written: u8,
    /// Whether it reads those too.
    pub exchanges: bool,
}

/// Which addressing modes an access has. The number is the size of one register's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single(i64),
    Pair(i64),
    Prefetch,
    /// Keeps the offset that it was written with.
    Fixed,
}

const SHORT_REACH: i64 = 1 << 15;
const LONG_REACH: i64 = 1 << 20;

/// Each condition, beside its opposite.
const CONDITIONS: [[&str; 2]; 9] = [
    ["eq", "ne"],
    ["hs", "lo"],
    ["cs", "cc"],
    ["mi", "pl"],
    ["vs", "vc"],
    ["hi", "ls"],
    ["ge", "lt"],
    ["gt", "le"],
    ["z", "nz"],
];

/// The mnemonic that branches when this one does not.
pub fn opposite_branch(mnemonic: &str) -> Option<CompactString> {
    let (stem, condition) = mnemonic.split_at_checked(2)?;
    let pair = CONDITIONS.iter().find(|pair| pair.contains(&condition))?;
    Some(format_compact!(
        "{stem}{}",
        pair[usize::from(pair[0] == condition)]
    ))
}

/// Spells a conditional branch as `b.eq`, and one that is always taken as `b`.
pub fn usual_spelling(mnemonic: CompactString) -> CompactString {
    let condition = (mnemonic.strip_prefix("bc.").or(mnemonic.strip_prefix("b.")))
        .or(mnemonic.strip_prefix('b'))
        .filter(|condition| condition.len() == 2 && *condition != "nz");
    match condition {
        Some("al" | "nv") => "b".into(),
        Some(name) if CONDITIONS.as_flattened().contains(&name) => format_compact!("b.{name}"),
        _ => mnemonic,
    }
}

/// `cpyfp`, `setm` and their many kin, but not SVE's `cpy` or FlagM's `setf8`.
pub fn is_memory_operation(mnemonic: &str) -> bool {
    let stems = ["cpyf", "cpy", "setg", "set"].iter();
    let mut stages = stems.filter_map(|stem| mnemonic.strip_prefix(stem));
    stages.any(|stage| stage.starts_with(['p', 'm', 'e']))
}

impl Operation {
    pub fn of(mnemonic: &str, operands: &[Operand]) -> Operation {
        let has_memory = operands.iter().any(|it| matches!(it, Operand::Memory(_)));
        match mnemonic {
            "b" => Operation::Jump,
            "tbz" | "tbnz" => Operation::JumpIf(SHORT_REACH),
            "cbz" | "cbnz" => Operation::JumpIf(LONG_REACH),
            _ if mnemonic.starts_with("b.") => Operation::JumpIf(LONG_REACH),
            "bl" => Operation::Call,
            "br" => Operation::IndirectJump,
            "blr" => Operation::IndirectCall,
            "ret" | "retaa" | "retab" => Operation::Return,
            "svc" => Operation::SystemCall,
            "brk" | "udf" => Operation::Trap,
            "adr" | "adrp" => Operation::Address,
            "ldr" | "ldrsw" | "prfm" => Operation::Access(Access::of(mnemonic, operands)),
            _ if has_memory => Operation::Access(Access::of(mnemonic, operands)),
            "movk" | "bfi" | "bfxil" | "bfm" | "bfc" => Operation::Insert,
            "cmp" | "cmn" | "tst" | "ccmp" | "ccmn" | "rmif" | "setf8" | "setf16" => {
                Operation::Compare
            }
            _ => Operation::Compute,
        }
    }

    /// Whether the last operand is a label, unless it is an address in brackets.
    pub fn has_target(self) -> bool {
        use Operation::*;
        matches!(self, Address | Access(_) | Jump | JumpIf(_) | Call)
    }

    pub fn is_indirect_branch(self) -> bool {
        use Operation::*;
        matches!(self, IndirectJump | IndirectCall | Return)
    }

    pub fn is_call(self) -> bool {
        use Operation::*;
        matches!(self, Call | IndirectCall | SystemCall)
    }

    pub fn is_branch(self) -> bool {
        use Operation::*;
        self.is_call() || self.is_indirect_branch() || matches!(self, Jump | JumpIf(_))
    }
}

impl Access {
    fn of(mnemonic: &str, operands: &[Operand]) -> Access {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| mnemonic.starts_with(it));
        let atomics = ["ldadd", "ldclr", "ldeor", "ldset", "ldsm", "ldum", "swp"];
        let written = match mnemonic {
            "ldp" | "ldnp" | "ldpsw" | "ldxp" | "ldaxp" => 0b11,
            _ if starts(&["casp"]) => 0b11,
            _ if starts(&atomics) => 0b10,
            _ if starts(&["ld", "cas", "stx", "stlx"]) => 0b01,
            _ => 0,
        };
        Access {
            shape: Shape::of(mnemonic, operands.first()).unwrap_or(Shape::Fixed),
            written,
            exchanges: starts(&["cas"]),
        }
    }
}

impl Shape {
    fn of(mnemonic: &str, data: Option<&Operand>) -> Option<Shape> {
        let size = match data? {
            Operand::Register(Register { wide: true, .. }) => Some(8),
            Operand::Register(_) => Some(4),
            Operand::Other(name) => {
                let letter = name.as_str().chars().next()?.to_ascii_lowercase();
                "bhsdq".find(letter).map(|power| 1 << power)
            }
            _ => None,
        };
        Some(match mnemonic {
            "ldr" | "str" => Shape::Single(size?),
            "ldrb" | "ldrsb" | "strb" => Shape::Single(1),
            "ldrh" | "ldrsh" | "strh" => Shape::Single(2),
            "ldrsw" => Shape::Single(4),
            "ldp" | "stp" => Shape::Pair(size?),
            "ldpsw" => Shape::Pair(4),
            "prfm" => Shape::Prefetch,
            _ => return None,
        })
    }

    /// Whether the access can add a register to its base.
    pub fn takes_an_index(self) -> bool {
        matches!(self, Shape::Single(_) | Shape::Prefetch)
    }

    /// Whether the offset fits the scaled, unsigned form.
    pub fn scales(self, offset: i64) -> bool {
        let size = match self {
            Shape::Single(size) => size,
            _ => 8,
        };
        offset % size == 0 && (0..4096).contains(&(offset / size))
    }

    pub fn reaches(self, offset: i64) -> bool {
        match self {
            Shape::Single(_) | Shape::Prefetch => {
                self.scales(offset) || (-256..256).contains(&offset)
            }
            Shape::Pair(_) => self.writes_back(offset),
            Shape::Fixed => offset == 0,
        }
    }

    pub fn writes_back(self, step: i64) -> bool {
        match self {
            Shape::Single(_) => (-256..256).contains(&step),
            Shape::Pair(size) => step % size == 0 && (-64..64).contains(&(step / size)),
            Shape::Prefetch | Shape::Fixed => false,
        }
    }
}
