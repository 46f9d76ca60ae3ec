//! What the verifier hands to a loader, and which word it blames.

use crate::assemble::ARM64;
use crate::load::{load, text_of};

use lfi_verifier::arm64::state::{FP_CONTROL, VECTOR};
use lfi_verifier::arm64::{Pass, tolerates};
use lfi_verifier::{Error, Machine, Policy, Rule, read_layout, verify};

#[test]
fn the_text_is_unchanged_and_its_page_is_filled_with_traps() {
    let file = ARM64.assemble("ldr x0, [xTHREAD, #TP]; ldr x30, [xTHREAD]; blr x30");
    assert_eq!(read_layout(&file).unwrap().machine(), Machine::Arm64);
    let loaded = load(&file, -64).unwrap();
    let mut expected = text_of(&file).to_vec();
    expected.resize(64 << 10, 0);
    assert!(loaded.text == expected && loaded.map.is_empty());
}

#[test]
fn the_state_is_all_that_the_text_can_touch() {
    let cases = [
        ("crc32x w0, w0, x0; msr nzcv, x0; ldp x0, x1, [sp]", 0),
        ("ldr q0, [sp]; nop", VECTOR),
        ("nop; nop; movi v0.2d, #0; nop", VECTOR),
        ("fcvtzs x0, d0", VECTOR),
        ("mrs x0, fpsr", FP_CONTROL),
        ("msr fpcr, x0; movi v0.2d, #0", FP_CONTROL | VECTOR),
    ];
    let files = ARM64.assemble_all(&cases.map(|case| case.0.to_owned()));
    for (file, (source, expected)) in files.iter().zip(cases) {
        assert_eq!(load(file, 0).unwrap().state, expected.into(), "{source}");
    }
}

#[test]
fn what_comes_too_soon_is_blamed() {
    let cases = [
        ("mov xA, x0; nop; b 0b; nop", Rule::AddressRegister),
        ("sub sp, sp, #16; nop; nop", Rule::StackProbe),
        ("nop; nop; .byte 0", Rule::TextEnd),
    ];
    let files = ARM64.assemble_all(&cases.map(|case| case.0.to_owned()));
    for (file, (_, rule)) in files.iter().zip(cases) {
        let address = Some(0x200008);
        assert_eq!(verify(file), Err(Error::Rejected { rule, address }));
    }
}

/// The pass never looks at where branches land, so a program must be as good from any of its words.
#[test]
fn an_accepted_program_is_accepted_from_any_word() {
    let pieces = [
        "mov xA, x0",
        "ldp x29, x30, [sp], #16",
        "guard xA, w0",
        "guard x30, w30",
        "guard sp, w0",
        "adr xA, .",
        "ldr x0, [xA], #8",
        "dc zva, x30",
        "sub sp, sp, #16",
        "str x0, [sp]",
        "b .",
        "bl .",
        "blr xA",
        "ret",
        "ldr x30, [xTHREAD]",
        "blr x30",
    ];
    let all = ARM64.assemble(&pieces.join("\n"));
    let words = text_of(&all).as_chunks::<4>().0;
    let template = ARM64.assemble(".rept 6; nop\n.endr");
    let start = read_layout(&template).unwrap().text().file_offset as usize;
    let mut random = fastrand::Rng::with_seed(4);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut file = template.clone();
        for word in file[start..].as_chunks_mut().0 {
            *word = *random.choice(words).unwrap();
        }
        if load(&file, 0).is_ok() {
            accepted += 1;
            for end in (start + 4..file.len()).step_by(4) {
                file[start..end].copy_from_slice(&template[start..end]);
                assert_eq!(load(&file, 0).err(), None, "{:x?}", &file[start..]);
            }
        }
    }
    assert!((1000..19_000).contains(&accepted), "{accepted}");
}

/// The verdict of the full check alone, taken as the sweep takes it. The text ends with nothing waiting.
fn step_through(file: &[u8]) -> Result<u32, Error> {
    let layout = read_layout(file)?;
    let start = layout.text().address;
    let pages = i64::from(start)..i64::from(start) + layout.text_pages_size() as i64;
    let mut pass = Pass::new(pages, Policy::default());
    let words = text_of(file).as_chunks().0;
    for (index, word) in words.iter().enumerate() {
        let address = start + 4 * index as u32;
        let next = || words.get(index + 1).copied().map(u32::from_le_bytes);
        pass.step(address, u32::from_le_bytes(*word), next)
            .map_err(|rule| Error::Rejected {
                rule,
                address: Some(address),
            })?;
    }
    Ok(pass.state.into())
}

/// The sweep gives the shortcut one word at a time. A real pass gives it runs, in which it counts
/// its own place and gathers the state.
#[test]
fn the_shortcut_agrees_with_the_full_check_across_words() {
    let pieces = [
        "nop",
        "add x0, x1, x2",
        "ldr x0, [xA]",
        "ldr x0, [x1]",
        "fmov d0, x0",
        "mrs x0, fpcr",
        "mov xA, x0",
        "guard xA, w0",
        "sub sp, sp, #16",
        "str x0, [sp]",
        "ldr x30, [xTHREAD]",
        "blr x30",
        // From some words of the text these stay in its page, and from others they leave it.
        "b . + 65536 - 16",
        "cbz x0, . + 65536 - 24",
        "bl . - 16",
        "tbz x0, #0, . - 24",
    ];
    let all = ARM64.assemble(&pieces.join("\n"));
    let words = text_of(&all).as_chunks::<4>().0;
    // The text is clear of the low edge, where a branch may also lead.
    let template = ARM64.assemble(
        "header entry=0x400000; text address=0x400000; note
        .rept 8; nop\n.endr; guard xA, w0; str x0, [sp]",
    );
    let start = read_layout(&template).unwrap().text().file_offset as usize;
    let mut random = fastrand::Rng::with_seed(5);
    let (mut accepted, mut stray_branches) = (0, 0);
    for _ in 0..10_000 {
        let mut file = template.clone();
        for word in file[start..][..8 * 4].as_chunks_mut().0 {
            if random.bool() {
                *word = *random.choice(words).unwrap();
            }
        }
        let verdict = load(&file, 0).map(|loaded| loaded.state);
        assert_eq!(verdict, step_through(&file), "{:x?}", &file[start..]);
        match verdict {
            Ok(_) => accepted += 1,
            Err(Error::Rejected {
                rule: Rule::BranchTarget,
                ..
            }) => stray_branches += 1,
            Err(_) => {}
        }
    }
    assert!(
        accepted > 1000 && stray_branches > 1000,
        "{accepted} {stray_branches}"
    );
}

/// `step` panics if the shortcut passes a word that the full check would treat otherwise.
#[test]
fn the_shortcut_agrees_with_the_full_check_on_random_words() {
    let mut random = fastrand::Rng::with_seed(6);
    let is_accepted = |_: &u32| {
        let mut pass = Pass::new(0x40_0000..0x41_0000, Policy::default());
        pass.step(0x40_8000, random.u32(..), || None).is_ok()
    };
    assert!((0..100_000).filter(is_accepted).count() > 5000);
}

#[test]
fn a_register_may_be_unguarded_only_where_the_code_will_guard_it() {
    const X13: u32 = 1 << 13;
    const X18: u32 = 1 << 18;
    const X30: u32 = 1 << 30;
    let cases = [
        (
            "add x0, x13, #1; guard x13, w0; ldr x0, [x13]",
            0,
            X13,
            true,
        ),
        (
            "add x0, x13, #1; guard x13, w0; ldr x0, [x13]",
            8,
            X13,
            false,
        ),
        ("guard x13, w0; guard x18, w0; ret", 0, X13 | X18, true),
        ("guard x13, w0; guard x18, w0; ret", 0, X13 | X30, false),
        ("ldr x13, [x13]; guard x13, w13", 0, X13, false),
        ("mov x13, x0; guard x13, w13", 0, X13, true),
        ("b 1f; 1: guard x13, w0", 0, X13, false),
        ("bl .", 0, X30, true),
        ("bl .", 0, X18, false),
        ("ldr x30, [xTHREAD]; blr x30", 0, X30, true),
        ("ldr x30, [xTHREAD]; blr x30", 4, X30, false),
        ("nop", 0, X13, false),
        ("guard x13, w0", 1 << 20, X13, false),
        ("str x0, [sp]", 0, 1 << 31, false),
    ];
    let files = ARM64.assemble_all(&cases.map(|case| case.0.to_owned()));
    for (file, (source, offset, unguarded, expected)) in files.iter().zip(cases) {
        let text = load(file, 0).unwrap().text;
        let verdict = tolerates(&text, 0x200000, offset, unguarded);
        assert_eq!(verdict, expected, "{source}, from {offset}");
    }
}

#[test]
fn resumed_code_is_judged_at_its_own_address() {
    let tolerated = |source: &str, offset| {
        let mut pages = text_of(&ARM64.assemble(source)).to_vec();
        pages.resize(64 << 10, 0);
        tolerates(&pages, 0x40_0000, offset, 1 << 30)
    };
    for (target, expected) in [(-4, false), (0, true), (65532, true), (65536, false)] {
        let source = format!(".fill 5, 4, NOP; bl 0b + {target}");
        assert_eq!(tolerated(&source, 8), expected, "{target}");
    }
    assert!(!tolerated(".short 0; guard x30, w0; .short 0", 2));
    assert!(tolerated("ldr x0, [x1]; guard x30, w0", 0));
    assert!(tolerated(".long 0; guard x30, w0", 4));
}
