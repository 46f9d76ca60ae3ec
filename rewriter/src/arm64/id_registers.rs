//! Replaces each read of an ID register, which Linux would emulate, by a load of a word that a
//! constructor makes from the auxiliary vector. So code sees just the features that it may use.

use super::code::{Code, Output, make};
use super::syntax::*;
use crate::Error;
use crate::normalise::{constructor, made_for};
use crate::source::{Author, Expression};
use std::collections::BTreeMap;
use std::fmt::Write;

/// A feature's bit in `AT_HWCAP`, or from 32 up in `AT_HWCAP2`; the lowest bit of its field; and the
/// field's value. A later entry for a field takes the place of an earlier one.
type Feature = (u8, u8, u8);

/// A register's name, its encoding after `s3_0_c0_`, its value with no features, and its features.
#[rustfmt::skip]
const REGISTERS: [(&str, &str, u32, &[Feature]); 7] = [
    // An implementer of zero is "reserved for software use".
    ("midr_el1", "c0_0", 0xf_0000, &[]),
    ("mpidr_el1", "c0_5", 0x8000_0000, &[]),
    ("revidr_el1", "c0_6", 0, &[]),
    // Half precision, scalar and vector.
    ("id_aa64pfr0_el1", "c4_0", 0x11, &[(9, 16, 1), (10, 20, 1)]),
    ("id_aa64isar0_el1", "c6_0", 0, &[
        // AES, PMULL, SHA-1, SHA-2, SHA-512, CRC32, LSE, RDM
        (3, 4, 1), (4, 4, 2), (5, 8, 1), (6, 12, 1), (21, 12, 2), (7, 16, 1), (8, 20, 2), (12, 28, 1),
        // SHA-3, SM3, SM4, dot product, FHM, FlagM, FlagM2
        (17, 32, 1), (18, 36, 1), (19, 40, 1), (20, 44, 1), (23, 48, 1), (27, 52, 1), (39, 52, 2),
    ]),
    ("id_aa64isar1_el1", "c6_1", 0, &[
        // JSCVT, FCMA, RCpc, RCpc2, FRINTTS, SB, BF16, I8MM
        (13, 12, 1), (14, 16, 1), (15, 20, 1), (26, 20, 2), (40, 32, 1), (29, 36, 1), (46, 44, 1),
        (45, 52, 1),
    ]),
    // Unaligned atomics.
    ("id_aa64mmfr2_el1", "c7_2", 0, &[(25, 32, 1)]),
];

/// The position in `REGISTERS` of the ID register that this reads. Any other is past the end.
fn register_read_by(instruction: &Instruction) -> Option<usize> {
    let operand = instruction
        .operands
        .get(1)
        .filter(|_| instruction.mnemonic == "mrs")?;
    let name = operand.expression()?.as_str().to_ascii_lowercase();
    let encoding = name.strip_prefix("s3_0_c0_");
    let known = (REGISTERS.iter()).position(|it| it.0 == name || Some(it.1) == encoding);
    known.or((name.starts_with("id_aa64") || encoding.is_some()).then_some(REGISTERS.len()))
}

pub fn emulate(code: Code) -> Result<Code, Error> {
    let mut first_reads = BTreeMap::new();
    for statement in &code {
        if let Some(position) = statement.instruction().and_then(register_read_by) {
            first_reads
                .entry(position)
                .or_insert(statement.location.clone());
        }
    }
    if first_reads.is_empty() {
        return Ok(code);
    }
    let mut code = Output::rebuild_instructions(code, |output, _, instruction| {
        match register_read_by(&instruction).zip(instruction.register(0)) {
            Some((_, result)) if result.gpr == ZERO => {}
            Some((position, result)) => {
                let word = Expression::new(&format!(".Llfi_id{position}"));
                output.push(make!("ldr", result, Operand::Target(word)));
            }
            None => output.push(instruction),
        }
    });
    for (position, location) in first_reads {
        code.extend(made_for(&location, Author::Compiler, &word(position))?);
    }
    Ok(code)
}

fn word(position: usize) -> String {
    let (_, _, plain, features) = REGISTERS.get(position).copied().unwrap_or_default();
    let label = format!(".Llfi_id{position}");
    let data = format!(".data; .p2align 3; {label}: .quad {plain}\n");
    if features.is_empty() {
        return data;
    }
    let mut body = format!(
        "stp x29, x30, [sp, #-32]!
        mov x0, #26; bl getauxval; str x0, [sp, #16]
        mov x0, #16; bl getauxval; ldr x1, [sp, #16]; bfi x0, x1, #32, #32
        mov x1, #{plain}\n"
    );
    for (bit, field, value) in features {
        let _ = writeln!(
            body,
            "mov x2, #{value}; mov x3, x1; bfi x3, x2, #{field}, #4
            tst x0, #{:#x}; csel x1, x3, x1, ne",
            1u64 << bit
        );
    }
    let _ = write!(
        body,
        "adrp x0, {label}; str x1, [x0, :lo12:{label}]; ldp x29, x30, [sp], #32; ret"
    );
    data + &constructor(&format!("{label}_fill"), 0, &body)
}
