use super::judge::{Judge, Verifier};
use super::oracle::{ADDRESS, BASE, BASE8, Oracle, SP, THREAD, X30};
use super::report::Report;
use crate::decoders::{Llvm, Text};
use crate::workers::Workers;
use lfi_verifier::Rule;
use lfi_verifier::arm64::Pass;

/// Panics on a failure.
#[track_caller]
fn sweep(count: u64, word: impl Fn(u64) -> u32 + Sync) -> Report {
    let report = super::sweep(count, word, Workers::FOR_TESTS);
    assert_eq!(report.failures.count, 0, "{}", report.failures);
    report
}

fn number(set: u32) -> u32 {
    set.trailing_zeros()
}

/// Every value of the upper 22 bits, which hold nearly all of an opcode. The two registers below
/// them are seeded, and mostly ones that matter.
#[test]
fn a_sample_obeys_the_rules() {
    let favourites = [
        0,
        number(ADDRESS),
        number(BASE),
        number(BASE8),
        number(THREAD),
        30,
        31,
    ];
    let report = sweep(1 << 22, |index| {
        let mut random = fastrand::Rng::with_seed(index);
        let mut register = || match favourites.get(random.usize(..9)) {
            Some(favourite) => *favourite,
            None => random.u32(..32),
        };
        (index as u32) << 10 | register() << 5 | register()
    });
    assert!(report.is_plausible(), "{report}");
    // These have a field that should be all ones or all zeros, and that LLVM ignores. The
    // forms of `ldtr` load into their own base.
    let expected = "fcmp fcmpe smulh umulh ldxp ldaxp stxr stxrb stxrh stlxr stlxrb stlxrh \
        ldtrsb ldtrsh ldtrsw";
    let mut harmless = report.refused[1].names();
    assert!(
        harmless.all(|mnemonic| expected.split(' ').any(|name| name == mnemonic)),
        "{report}"
    );
    let (words, accepted) = (report.words, report.accepted());
    println!("{words:>12} ARM64 words, of which {accepted} are accepted, with 0 failures");
}

/// Hints, barriers, system registers and indirect branches have their opcodes in the low bits too.
#[test]
fn system_instructions_obey_the_rules() {
    let registers = [0, number(ADDRESS), number(THREAD), 31];
    let report = sweep(4 << 17, |index| {
        0xd500_0000 | (index as u32 / 4) << 5 | registers[index as usize % 4]
    });
    let report = report.merge(sweep(16 << 12, |index| {
        0xd61f_0000 | (index as u32 >> 12) << 21 | index as u32 & 0xfff
    }));
    assert!(report.accepted() > 80, "{report}");
}

#[test]
fn the_oracle_finds_each_fault() {
    let cases = [
        ("str x0, [x1]", "has a base that is not confined"),
        ("ldadd x0, x0, [x1]", "has a base that is not confined"),
        ("ldxr x0, [x1]", "has a base that is not confined"),
        ("ldr x0, [x1, xTHREAD]", "names THREAD"),
        ("st1 {v0.16b}, [x0], x1", "adds a register to its base"),
        ("ldr x0, [xBASE, #8]", "has a base that is not confined"),
        ("ldr x0, [xBASE, x1]", "has an index that is not confined"),
        (
            "ldr x0, [xBASE, w1, uxtw #3]",
            "has an index that is not confined",
        ),
        (
            "ldr x0, [xBASE, w1, sxtw]",
            "has an index that is not confined",
        ),
        (
            "ldr x0, [xADDRESS, w1, uxtw]",
            "has an index that is not confined",
        ),
        ("ldr x0, [xBASE, wTHREAD, uxtw]", "names THREAD"),
        ("ldr x0, [xADDRESS, #65536]", "reaches too far"),
        ("ldr x0, #0x200000", "reaches too far"),
        ("ld1 {v0.16b}, [sp], x1", "adds a register to its base"),
        (
            "ldr xADDRESS, [xADDRESS], #8",
            "writes back to its own data",
        ),
        ("ldp q0, q0, [sp]", "loads one register twice"),
        (
            "stxr w0, x0, [sp]",
            "has its status in a register that it reads",
        ),
        (
            "stxr wADDRESS, x0, [xADDRESS]",
            "has its status in a register that it reads",
        ),
        ("prfm #24, [sp]", "is an unknown prefetch"),
        ("ldr x0, [xTHREAD]", "is not a form of the thread block"),
        ("str x30, [xTHREAD]", "is not a form of the thread block"),
        (
            "str x0, [xTHREAD, #144]",
            "is not a form of the thread block",
        ),
        (
            "ldr x0, [xTHREAD, #8]!",
            "is not a form of the thread block",
        ),
        ("fmov d0, xTHREAD", "names THREAD"),
        ("ldp x0, xBASE, [sp]", "writes BASE"),
        ("mov xBASE8, x0", "writes BASE"),
        ("swp x0, xBASE, [sp]", "writes BASE"),
        ("umov wBASE, v0.b[0]", "writes BASE"),
        ("mov sp, x0", "writes sp"),
        ("add wsp, wsp, #16", "writes sp"),
        ("sub sp, sp, #129, lsl #12", "writes sp"),
        ("br x0", "has an operand that is not confined"),
        ("dc zva, xzr", "has an operand that is not confined"),
        ("dc civac, xADDRESS", "has an operand that is not confined"),
        (
            "mrs x0, TPIDR_EL0",
            "reaches a system register of the host's",
        ),
        ("svc #0", "is not known to be harmless"),
        ("paciasp", "is not known to be harmless"),
        (
            "ldap1 { v0.d }[0], [x0]",
            "touches memory in an unknown way",
        ),
        ("add z0.b, z0.b, z0.b", "has an unknown operand"),
    ];
    let oracle = Oracle::new();
    for (line, fault) in cases {
        let mut line = line.to_owned();
        for (role, set) in [
            ("BASE8", BASE8),
            ("BASE", BASE),
            ("THREAD", THREAD),
            ("ADDRESS", ADDRESS),
        ] {
            line = line.replace(role, &number(set).to_string());
        }
        assert_eq!(oracle.effects(Text::from_line(&line)), Err(fault), "{line}");
    }
}

#[test]
fn a_soft_failure_of_llvm_is_a_failure() {
    let mut llvm = Llvm::arm64();
    assert_eq!(
        llvm.decode_word(0xa940_07e0).unwrap().to_string(),
        "ldp x0, x1, [sp]"
    );
    assert!(llvm.decode_word(0xa940_03e0).is_none());
}

/// The verifier, with one of its mistakes put in.
struct Faulty<const MISTAKE: u8>;

const ACCEPTS_ANYTHING: u8 = 0;
const FORGETS_WRITES: u8 = 1;
const PROBES_WITH_ANYTHING: u8 = 2;
const IGNORES_WHAT_WAITS: u8 = 3;
const MISPLACES_ITSELF: u8 = 4;
const HIDES_STATE: u8 = 5;
const TRUSTS_THE_NEXT_WORD: u8 = 6;

impl<const MISTAKE: u8> Verifier for Faulty<MISTAKE> {
    fn step(
        pass: &mut Pass,
        address: u32,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<(), Rule> {
        let before = pass.waiting;
        let result = match MISTAKE {
            IGNORES_WHAT_WAITS => {
                pass.waiting = 0;
                pass.step(address, word, next)
            }
            MISPLACES_ITSELF => pass.step(address + 4, word, next),
            TRUSTS_THE_NEXT_WORD => pass.step(address, word, || Some(0xd63f_03c0)),
            _ => pass.step(address, word, next),
        };
        match MISTAKE {
            ACCEPTS_ANYTHING if result != Err(Rule::ThreadBlock) => return Ok(()),
            FORGETS_WRITES => pass.waiting &= before | !X30,
            PROBES_WITH_ANYTHING => pass.waiting &= !SP,
            HIDES_STATE => pass.state = 0,
            _ => {}
        }
        result
    }
}

#[test]
fn the_sweep_catches_a_faulty_verifier() {
    #[track_caller]
    fn catches<const MISTAKE: u8>(word: u32, expected: &str) {
        let mut judge = Judge::<Faulty<MISTAKE>>::new();
        judge.judge(word);
        let failures = judge.report.failures.shown.concat();
        assert!(failures.contains(expected), "{word:08x}: {failures}");
        sweep(1, |_| word);
    }
    catches::<ACCEPTS_ANYTHING>(0xf900_0020, "'str x0, [x1]' is accepted, but has a base");
    catches::<ACCEPTS_ANYTHING>(0xf940_0020, "not None, in Context { mode: Full");
    catches::<ACCEPTS_ANYTHING>(0xd400_0001, "'svc #0' is accepted, but is not known");
    catches::<ACCEPTS_ANYTHING>(0xffff_ffff, "is accepted, but is rejected by LLVM");
    catches::<FORGETS_WRITES>(0xa940_7bfd, "'ldp x29, x30, [sp]' leaves");
    catches::<PROBES_WITH_ANYTHING>(0xf980_03e0, "'prfm pldl1keep, [sp]' leaves");
    catches::<IGNORES_WHAT_WAITS>(0xd65f_03c0, "'ret ' leaves Some(0) waiting, not None");
    catches::<MISPLACES_ITSELF>(0x1400_0004, "'b #16' leaves");
    catches::<MISPLACES_ITSELF>(0x9020_001e, "'adrp x30, #1073741824' leaves");
    catches::<HIDES_STATE>(0x9e67_0000, "'fmov d0, x0' has the wrong state");
    catches::<TRUSTS_THE_NEXT_WORD>(0xd503_201f, "is misjudged after a load of ENTRY");
}
