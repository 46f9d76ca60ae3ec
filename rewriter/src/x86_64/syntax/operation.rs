//! What each mnemonic does, as far as guards and liveness care.
//!
//! A mnemonic that is not listed is `Unknown`, which is always a safe thing to be.

use super::{Operand, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagUse {
    /// Leaves the flags, or may leave some of them.
    Keeps,
    Reads,
    ReadsAllButCarry,
    /// Sets them all, or leaves them undefined, without reading any.
    Sets,
    SetsAllButCarry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Move,
    LoadAddress,
    Push,
    Pop,
    Add,
    Subtract,
    And,
    Xor,
    /// Sets the flags and writes no operand.
    Compare,
    /// `bt`, `bts`, `btr` and `btc`
    BitTest,
    /// Writes more than its last operand.
    Exchange,
    /// Replaces its last operand without reading it, and uses no register that it does not name.
    Produce(FlagUse),
    /// Reads and may write its last operand, and uses no register that it does not name.
    Update(FlagUse),
    /// Uses registers that it does not name, but reads no flag.
    Implied,
    String {
        source: bool,
        destination: bool,
    },
    Jump,
    JumpIf(FlagUse),
    /// `loop` and `jrcxz`, which reach only 128 bytes.
    ShortJumpIf,
    Call,
    Return,
    Leave,
    SystemCall,
    /// Its memory operand is never accessed.
    Nop,
    Trap,
    Forbidden(&'static str),
    /// May read the flags, and any register that an instruction can use without naming it.
    Unknown,
}

fn use_by_condition(condition: &str) -> Option<FlagUse> {
    match condition {
        "b" | "c" | "nae" | "ae" | "nb" | "nc" | "be" | "na" | "a" | "nbe" => Some(FlagUse::Reads),
        "o" | "no" | "e" | "z" | "ne" | "nz" | "s" | "ns" | "p" | "pe" | "np" | "po" | "l"
        | "nge" | "ge" | "nl" | "le" | "ng" | "g" | "nle" => Some(FlagUse::ReadsAllButCarry),
        _ => None,
    }
}

/// A shift by zero keeps the flags, and a count is taken modulo 32 or 64.
fn surely_shifts(operands: &[Operand]) -> bool {
    match operands {
        [Operand::Immediate(count), _] => count.integer().is_some_and(|count| count % 32 != 0),
        _ => operands.len() == 1,
    }
}

impl Operation {
    pub fn of(mnemonic: &str, operands: &[Operand]) -> Operation {
        let unsuffixed = mnemonic.strip_suffix(['b', 'w', 'l', 'q']);
        let names = || [Some(mnemonic), unsuffixed].into_iter().flatten();
        let is_vector =
            |operand: &Operand| matches!(operand, Operand::Register(Register::Vector(..)));

        if let Some(reason) = names().find_map(why_forbidden) {
            Operation::Forbidden(reason)
        } else if operands.iter().any(is_vector) || mnemonic.starts_with('f') {
            vector(mnemonic)
        } else {
            let known = names().find_map(|name| scalar(name, operands));
            known.unwrap_or(Operation::Unknown)
        }
    }

    pub fn has_target(self) -> bool {
        use Operation::*;
        matches!(self, Jump | JumpIf(_) | ShortJumpIf | Call)
    }
}

fn scalar(name: &str, operands: &[Operand]) -> Option<Operation> {
    use {FlagUse::*, Operation::*};
    let conditional = |stem| name.strip_prefix(stem).and_then(use_by_condition);
    if let Some(flags) = conditional("j") {
        return Some(JumpIf(flags));
    }
    if let Some(flags) = conditional("set").or_else(|| conditional("cmov")) {
        return Some(Update(flags));
    }
    let string = |source, destination| String {
        source,
        destination,
    };
    let only_memory = operands.iter().all(|operand| operand.memory().is_some());
    Some(match name {
        "mov" | "movabs" => Move,
        "lea" => LoadAddress,
        "push" => Push,
        "pop" => Pop,
        "add" => Add,
        "sub" => Subtract,
        "and" => And,
        "xor" => Xor,
        "cmp" | "test" => Compare,
        "bt" | "bts" | "btr" | "btc" => BitTest,
        "xchg" | "xadd" | "mulx" => Exchange,
        _ if name.starts_with("cmp") && name.ends_with("xadd") => Exchange,
        "movs" | "movsb" | "movsw" | "movsl" | "movsd" if only_memory => string(true, true),
        "cmps" | "cmpsd" => string(true, true),
        "lods" => string(true, false),
        "stos" | "scas" => string(false, true),
        "movzb" | "movzw" | "movsb" | "movsw" | "movsl" | "movzx" | "movsx" | "movsxd"
        | "movbe" | "shlx" | "shrx" | "sarx" | "rorx" | "pdep" | "pext" => Produce(Keeps),
        "popcnt" | "lzcnt" | "andn" | "bzhi" | "bextr" | "blsi" | "blsr" | "blsmsk" => {
            Produce(Sets)
        }
        "imul" if operands.len() == 3 => Produce(Sets),
        "imul" if operands.len() == 2 => Update(Sets),
        "or" | "neg" | "bsf" | "bsr" | "tzcnt" => Update(Sets),
        "inc" | "dec" => Update(SetsAllButCarry),
        "shl" | "sal" | "shr" | "sar" if surely_shifts(operands) => Update(Sets),
        "not" | "bswap" | "crc32" | "vzeroupper" | "endbr64" => Update(Keeps),
        "shl" | "sal" | "shr" | "sar" | "rol" | "ror" => Update(Keeps),
        "shld" | "shrd" | "pause" | "lfence" | "mfence" | "sfence" => Update(Keeps),
        "mul" | "imul" | "div" | "idiv" | "cmpxchg" | "cmpxchg16b" | "cpuid" | "rdtsc" => Implied,
        "cbtw" | "cwtl" | "cltq" | "cwtd" | "cltd" | "cqto" => Implied,
        "adc" | "sbb" => Update(Reads),
        _ if name.starts_with("prefetch") => Update(Keeps),
        "jmp" => Jump,
        "jrcxz" | "jecxz" | "loop" | "loope" | "loopz" | "loopne" | "loopnz" => ShortJumpIf,
        "call" => Call,
        "ret" => Return,
        "leave" => Leave,
        "syscall" => SystemCall,
        "nop" => Nop,
        "ud2" | "ud1" | "hlt" => Trap,
        _ => return None,
    })
}

/// Instructions on vector, mask, MMX and x87 registers.
fn vector(mnemonic: &str) -> Operation {
    let name = mnemonic.trim_start_matches('v');
    let starts_with = |stems: &[&str]| stems.iter().any(|stem| name.starts_with(stem));
    if starts_with(&["pcmpestr", "fcmov", "fnstsw", "fstsw"]) {
        Operation::Unknown
    } else if starts_with(&["comis", "ucomis", "kortest"]) || name == "ptest" {
        Operation::Compare
    } else {
        Operation::Produce(FlagUse::Keeps)
    }
}

/// The instructions that people do write. The verifier refuses these, and all else that it does not know.
fn why_forbidden(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "int1" | "into" | "sysenter" | "sysexit" | "sysret" => {
            "the only way into the runtime is `syscall`"
        }
        "ljmp" | "lcall" | "lret" | "retf" | "iret" => "far transfers leave the sandbox",
        "rdfsbase" | "wrfsbase" | "rdgsbase" | "wrgsbase" | "swapgs" | "lfs" | "lgs" | "lss" => {
            "the segment registers belong to the runtime"
        }
        "popf" => "it could set the trap and alignment-check flags (use sahf)",
        "wrpkru" | "rdpkru" | "xrstor" | "xrstor64" | "xrstors" | "xsave" | "xsave64"
        | "xsavec" | "xsavec64" | "xsaveopt" | "xsaveopt64" | "xsaves" => {
            "it reaches the host's protection keys"
        }
        "xbegin" | "xend" | "xabort" => "transactional memory is not allowed in a sandbox",
        "fxsave" | "fxsave64" | "fxrstor" | "fxrstor64" => "it reaches the host's processor state",
        "maskmovq" | "maskmovdqu" | "vmaskmovdqu" => {
            "its implied memory operand cannot be guarded (replace _mm_maskmove* with a blend)"
        }
        "xlat" | "movdir64b" | "enqcmd" | "enqcmds" | "clzero" | "enter" | "monitor"
        | "monitorx" | "umonitor" => "its implied memory operand cannot be guarded",
        "in" | "out" | "ins" | "outs" | "cli" | "sti" | "rdmsr" | "wrmsr" => {
            "privileged instructions are not allowed in a sandbox"
        }
        "ldtilecfg" | "sttilecfg" | "tilerelease" => "AMX is not allowed in a sandbox",
        _ => return None,
    })
}
