//! Every instruction of the supported extensions is accepted in guarded form, and no other is.

use super::effects::{RDI, RSI};
use super::guards::{Guard, MAP, Step};
use super::heads::{self, Bytes, CONFINING, MASKED, Scheme, Tail};
use super::{hex, iced};
use crate::findings::Failures;
use iced_x86::{
    Code, Encoder, Instruction, Mnemonic as M, OpCodeOperandKind, OpKind, Register, RoundingControl,
};
use lfi_verifier::x86_64::{Context, judge, length};
use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::process::Command;

/// iced-x86's names for the extensions.
const EXTENSIONS: &str = "
    INTEL8086 INTEL186 INTEL286 INTEL386 INTEL486 X64 CMOV CX8 CMPXCHG16B CPUID TSC RDTSCP RDPID PAUSE
    MULTIBYTENOP CET_IBT XSAVE SERIALIZE FPU FPU287 FPU387 MMX SSE SSE2 SSE3 SSSE3 SSE4_1 SSE4_2 SSE4A
    POPCNT LZCNT BMI1 BMI2 ADX MOVBE MOVDIRI CMPCCXADD RDRAND RDSEED CLFSH CLFLUSHOPT CLWB CLDEMOTE
    PREFETCHW PREFETCHITI AES VAES PCLMULQDQ VPCLMULQDQ GFNI SHA SHA512 SM3 SM4 AVX AVX2 FMA F16C AVX_VNNI
    AVX_VNNI_INT8 AVX_VNNI_INT16 AVX_IFMA AVX_NE_CONVERT AVX512F AVX512VL AVX512BW AVX512CD AVX512DQ
    AVX512_BF16 AVX512_BITALG AVX512_FP16 AVX512_IFMA AVX512_VBMI AVX512_VBMI2 AVX512_VNNI
    AVX512_VP2INTERSECT AVX512_VPOPCNTDQ";

/// The starts of iced-x86's names for what is left out of those, besides privileged instructions.
const LEFT_OUT: &[(&str, &str)] = &[
    ("leaves the sandbox", "Ret Iret Int_ Int1 Jmp_m16 Call_m16"),
    ("sets %rsp or system flags", "Enter Leave Popf"),
    ("has an implicit address", "Xlat Maskmov VEX_Vmaskmovdqu"),
    (
        "uses segments",
        "Pushw_FS Pushq_FS Pushw_GS Pushq_GS Popw_FS Popq_FS Popw_GS Popq_GS Mov_Sreg Mov_rm16_Sreg Mov_r32m16_Sreg Mov_r64m16_Sreg Lss Lfs Lgs",
    ),
    (
        "reads system state",
        "Sgdt Sidt Sldt Str Smsw Lar Lsl Verr Verw Xsave Xrstor",
    ),
    (
        "differs between processors",
        "Jmp_rm16 Call_rm16 Jmp_rel16 Call_rel16 Movsxd_r16 Movsxd_r32 Bswap_r16 Ud0",
    ),
    (
        "is an alias that no assembler picks",
        "Sal Test_rm8_imm8_F6r1 Test_rm16_imm16_F7r1 Test_rm32_imm32_F7r1 Test_rm64_imm32_F7r1 Fstpnce Fcom_st0_sti_DCD0 Fcomp_st0_sti_DCD8 Fcomp_st0_sti_DED0 Fxch_st0_sti_D Fstp_sti_DF EVEX_Vmovw_xmm_r64 EVEX_Vmovw_r64 Lfence_ Mfence_ Sfence_",
    ),
    (
        "is reserved or obsolete",
        "Reservednop Endbr32 Prefetchreserved Fneni Fndisi Fnsetpm Feni Fdisi Fsetpm Fldenv_m14 Fnstenv_m14 Frstor_m94 Fnsave_m94",
    ),
    (
        "is fwait and then another instruction",
        "Fstenv Fstcw Fclex Finit Fsave Fstsw",
    ),
];

fn is_supported(code: Code) -> bool {
    let (facts, name) = (code.op_code(), format!("{code:?}"));
    let is_listed = |feature| {
        EXTENSIONS
            .split_whitespace()
            .any(|name| name == format!("{feature:?}"))
    };
    // Left out too, since processors disagree on them.
    let is_16_bit_branch = facts
        .op_kinds()
        .iter()
        .any(|kind| matches!(kind, OpCodeOperandKind::br16_1 | OpCodeOperandKind::br16_2));
    facts.is_instruction()
        && facts.mode64()
        && (!code.is_privileged() || code == Code::Hlt)
        && code.cpuid_features().iter().all(is_listed)
        && !is_16_bit_branch
        && !LEFT_OUT
            .iter()
            .flat_map(|(_why, names)| names.split(' '))
            .any(|start| name.starts_with(start))
}

/// `instruction` as an assembler would encode it, after its guard. `None` if no guard can make it safe.
fn guarded(mut instruction: Instruction) -> Option<(Vec<Step>, Vec<u8>)> {
    let mut guard = Vec::new();
    let operands: Vec<_> = instruction.op_kinds().collect();
    let names_rsp = (0..instruction.op_count())
        .any(|operand| instruction.op_register(operand).full_register() == Register::RSP);
    let is_bit_test = matches!(instruction.mnemonic(), M::Bt | M::Bts | M::Btr | M::Btc);
    let on_memory = operands.contains(&OpKind::Memory);
    let is_indirect = instruction.is_jmp_near_indirect() || instruction.is_call_near_indirect();
    if names_rsp
        || (on_memory && (is_indirect || (is_bit_test && instruction.op1_register().size() > 2)))
    {
        return None;
    }
    let is_confined = instruction.segment_prefix() == Register::GS;
    match instruction.mnemonic() {
        M::Lea | M::Nop | M::Ud1 if !is_confined => {}
        M::Lea | M::Nop | M::Ud1 => return None,
        _ if on_memory != is_confined => return None,
        _ => {}
    }
    if instruction.is_string_instruction() {
        for (kind, register) in [(OpKind::MemorySegRSI, RSI), (OpKind::MemoryESRDI, RDI)] {
            if operands.contains(&kind) {
                guard.extend([Step::XorEsp(register), Step::XorRsp(register)]);
            }
        }
        if guard.is_empty() {
            return None;
        }
        if instruction.mnemonic() != M::Cmpsb {
            instruction.set_has_repne_prefix(false);
        }
    } else {
        instruction.set_has_rep_prefix(false);
        instruction.set_has_repne_prefix(false);
    }
    if is_indirect {
        let register = instruction.op0_register().number() as u8;
        guard.extend([Step::LookUp, Step::XorEsp, Step::XorRsp].map(|step| step(register)));
    }
    if operands.contains(&OpKind::NearBranch64) {
        instruction.set_near_branch64(0);
    }
    if instruction.op_code().ignores_rounding_control() {
        instruction.set_rounding_control(RoundingControl::None);
    }
    let mut encoder = Encoder::new(64);
    encoder.encode(&instruction, 0).ok()?;
    // Dropping a prefix can make a reserved no-op into a real instruction.
    let code = encoder.take_buffer();
    (iced::decode(&code, iced::INTEL).code() == instruction.code()).then_some((guard, code))
}

/// Enough encodings to meet every instruction, whatever the verifier says of them.
fn enumerate(mut visit: impl FnMut(Bytes)) {
    for escape in heads::escapes()
        .into_iter()
        .filter(|escape| !escape.is_reserved())
    {
        let (prefixes, flips, rms): (&[&[u8]], &[u64], _) = match escape.scheme {
            Scheme::Legacy => (&[&[], &[0x67]], &[0], 0..8),
            Scheme::Rex => (&[&[]], &[0, escape.scheme.extensions()], 1..2),
            Scheme::ShortVex => continue,
            Scheme::Vex => (&[&[]], &[0], 1..2),
            Scheme::Evex => (&[&[]], &[0, MASKED], 1..2),
        };
        for head in escape.with_each_opcode() {
            for reg in (0..8).map(|digit| digit << 3) {
                let tail = |modrm: u8| Tail {
                    modrm: modrm | reg,
                    sib: 0x38,
                    numbers: 0,
                };
                for &flipped in flips {
                    visit(head.encode(CONFINING, flipped, tail(4)));
                    for prefixes in prefixes {
                        rms.clone()
                            .for_each(|rm| visit(head.encode(prefixes, flipped, tail(0xc0 | rm))));
                    }
                }
                if !head.scheme.is_vector() {
                    visit(head.encode(&[], 0, tail(4)));
                    visit(head.encode(&[0xf0, 0x65, 0x67], 0, tail(4)));
                }
            }
        }
    }
}

/// Returns how many of iced-x86's instructions are supported. `swept` must hold just those, which
/// shows that the sweeps have missed none.
pub fn check(swept: &HashSet<Code>, failures: &mut Failures) -> usize {
    let supported: Vec<_> = Code::values().map(is_supported).collect();
    let (mut samples, mut wrong) = (BTreeMap::new(), BTreeMap::new());
    let context = Context {
        map_distance: MAP,
        ..Context::default()
    };
    enumerate(|bytes| {
        let instruction = iced::decode(&bytes, iced::INTEL);
        let Some((steps, code)) = Some(instruction)
            .filter(|it| !it.is_invalid())
            .and_then(guarded)
        else {
            return;
        };
        let verdict = judge(&[&Guard::new(&steps).code[..], &code].concat(), context).map(drop);
        if verdict.is_ok() != supported[instruction.code() as usize] {
            (wrong.entry(instruction.code()))
                .or_insert_with(|| format!("{} '{instruction}' gives {verdict:?}", hex(&code)));
        } else if verdict.is_ok() {
            samples.insert((instruction.code(), instruction.segment_prefix()), code);
        }
    });
    for code in Code::values() {
        let is_sampled =
            (samples.range((code, Register::None)..=(code, Register::GS))).count() != 0;
        let why = match (supported[code as usize], swept.contains(&code)) {
            (true, true) if !is_sampled => "was never generated",
            (true, false) => "was never accepted in a sweep",
            (false, true) => "is accepted, but is not supported",
            _ => continue,
        };
        wrong.entry(code).or_insert(format!("{code:?} {why}"));
    }
    for why in wrong.values() {
        failures.add(format_args!("{why}"));
    }
    for encoded in reassemble(samples.values()) {
        if length(&encoded) != Ok(encoded.len()) {
            failures.add(format_args!(
                "{} is llvm-mc's encoding, and is refused",
                hex(&encoded)
            ));
        }
    }
    supported
        .iter()
        .filter(|is_supported| **is_supported)
        .count()
}

/// llvm-mc's own encoding of each sample. Where a bit is ignored, it may not choose as iced-x86 does.
fn reassemble<'a>(samples: impl ExactSizeIterator<Item = &'a Vec<u8>>) -> Vec<Vec<u8>> {
    let count = samples.len();
    let mut input = tempfile::NamedTempFile::new().expect("cannot make a temporary file");
    // Brackets keep llvm-mc from reading past a sample.
    let lines = samples
        .map(|code| format!("{code:?}\n"))
        .collect::<String>();
    (input.write_all(lines.as_bytes())).expect("cannot write the samples");
    let output = Command::new("llvm-mc-19")
        .args(["-triple=x86_64", "--disassemble", "--show-encoding"])
        .arg(input.path())
        .output()
        .expect("cannot run llvm-mc-19");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");

    // A branch's offset is shown as a letter, to be filled in.
    let byte = |text: &str| u8::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    let encodings: Vec<_> = (String::from_utf8_lossy(&output.stdout).lines())
        .filter(|line| !line.starts_with("\tlock "))
        .filter_map(|line| line.split_once("encoding: [")?.1.strip_suffix(']'))
        .map(|list| {
            list.split(',')
                .map(|text| byte(text).unwrap_or(0))
                .collect()
        })
        .collect();
    assert_eq!(encodings.len(), count, "llvm-mc lost its place");
    encodings
}
