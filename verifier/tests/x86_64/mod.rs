//! What the verifier hands to a loader: the text, the target map and the set of state.

use crate::assemble::X86_64;
use crate::load::{Loaded, load, load_for, text_of};
use lfi_verifier::x86_64::state;
use lfi_verifier::{Error, Host, Policy, Rule, check_text, read_layout, verify};

#[test]
fn the_map_keeps_valid_targets_and_moves_all_else_to_one_in_the_same_block() {
    // Each is an instruction or a whole sequence, so only its first byte is a valid target.
    let pieces = [
        "nop",
        ".nops 15, 15",
        "movabsq $0x050f050f050f050f, %rax",
        "look_up %r12d, %r12b; add_base %r12d, %r12; call *%r12",
        "look_up %eax, %al; movl %eax, %fs:TARGET",
        "look_up %r11d, %r11b; add_base %r11d, %r11; pushq %r11; ret",
        "pushq %fs:TARGET; ret",
        "xorl %esp, %eax; xorq %rax, %rsp",
        "add_base %edi, %rdi; stosb",
        "through_addr %esi, %rsi; through_addr %edi, %rdi; rep movsq",
    ];
    let sizes: Vec<_> = X86_64
        .assemble_all(&pieces.map(String::from))
        .iter()
        .map(|file| text_of(file).len())
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let programs: Vec<Vec<_>> = (0..20)
        .map(|_| {
            (0..random.usize(1..900))
                .map(|_| random.usize(..pieces.len()))
                .collect()
        })
        .collect();
    let source = |program: &Vec<usize>| {
        program
            .iter()
            .map(|piece| format!("{}\n", pieces[*piece]))
            .collect()
    };

    for (program, file) in programs
        .iter()
        .zip(X86_64.assemble_all(&programs.iter().map(source).collect::<Vec<_>>()))
    {
        let Loaded { text, map, .. } = load(&file, -4096).unwrap();
        let mut valid: Vec<_> = program
            .iter()
            .flat_map(|piece| (0..sizes[*piece]).map(|byte| byte == 0))
            .collect();
        assert!(
            text[valid.len()..].iter().all(|byte| *byte == 0xcc),
            "the tail is not all traps"
        );
        valid.resize(map.len(), true);
        for (offset, low_byte) in map.iter().enumerate() {
            let target = offset & !0xff | usize::from(*low_byte);
            assert!(valid[target], "{offset:#x} leads to {target:#x}");
            assert!(target == offset || !valid[offset], "{offset:#x} was moved");
        }
    }
}

#[test]
fn only_thread_block_forms_are_moved() {
    let source = |block: i32| {
        format!(
            "jmp *%fs:ENTRY+{block}
             movq %fs:TP+{block}, %r9
             movq %rax, %fs:SPILL+24+{block}
             movl %edi, %fs:ADDR+{block}; movq %fs:ADDR+{block}, %rdi; stosb
             movq %fs:ADDR+{block}, %rsp
             look_up %eax, %al; movl %eax, %fs:TARGET+{block}; call *%fs:TARGET+{block}
             movabsq $0x2524ff64, %rax # looks like the first form
             movq %gs:TP(,%eiz), %rax"
        )
    };
    let file = X86_64.assemble(&source(0));
    for block in [0, -8, 8, -0x12340, i32::MIN] {
        let expected = X86_64.assemble(&source(block));
        assert!(
            load(&file, block)
                .unwrap()
                .text
                .starts_with(text_of(&expected)),
            "{block}"
        );
    }
    assert!(matches!(load(&file, i32::MAX - 8), Err(Error::Unusable(_))));
}

#[test]
fn returns_become_jumps_unless_the_host_promises_exclusive_memory() {
    let guard = "look_up %r11d, %r11b; add_base %r11d, %r11";
    let file = X86_64.assemble(&format!("{guard}; pushq %r11; ret; pushq %fs:TARGET; ret"));
    for (exclusive_memory, ending) in [
        (false, "jmp *%r11; jmp *%fs:TARGET-64; int3"),
        (true, "pushq %r11; ret; pushq %fs:TARGET-64; ret"),
    ] {
        let host = Host {
            thread_block_offset: -64,
            exclusive_memory,
        };
        let expected = X86_64.assemble(&format!("{guard}; {ending}"));
        let text = load_for(&file, host).unwrap().text;
        assert!(text.starts_with(text_of(&expected)), "{ending}");
    }
}

#[test]
fn a_file_cannot_name_the_thread_block_by_its_real_place() {
    let error = load(&X86_64.assemble("movq %fs:TP-4096, %rax"), -4096).err();
    assert!(matches!(
        error,
        Some(Error::Rejected {
            rule: Rule::ThreadBlock,
            ..
        })
    ));
}

#[test]
fn the_copy_is_checked_and_not_the_file() {
    let file = X86_64.assemble("nop; nop");
    let layout = read_layout(&file).unwrap();
    let (mut text, mut map) = ([0; 4096], [0; 4096]);
    text[..2].copy_from_slice(&[0x0f, 0x05]);
    let expected = Error::Rejected {
        rule: Rule::Instruction,
        address: Some(0x200000),
    };
    assert_eq!(
        check_text(
            &layout,
            &mut text,
            &mut map,
            Host::default(),
            Policy::default()
        ),
        Err(expected)
    );
    assert!(matches!(
        check_text(
            &layout,
            &mut text,
            &mut map[1..],
            Host::default(),
            Policy::default()
        ),
        Err(Error::Unusable(_))
    ));
}

#[test]
fn the_state_is_all_that_the_text_can_touch() {
    let cases = [
        ("addps %xmm0, %xmm1; shlxq %rax, %rax, %rax; cld", 0),
        ("fwait", state::X87),
        ("fnstcw (%rsp)", state::X87),
        ("fldcw (%rsp)", state::X87 | state::X87_CONTROL),
        (
            "fnstsw %ax",
            state::X87 | state::X87_CONTROL | state::X87_RAW,
        ),
        (
            "cvtpi2ps %mm0, %xmm0",
            state::X87 | state::X87_CONTROL | state::X87_RAW,
        ),
        ("stmxcsr (%rsp)", state::MXCSR),
        ("vzeroupper", state::AVX),
        ("kmovw %k1, %eax", state::AVX | state::AVX512),
        ("std; fld1; nop", state::DIRECTION | state::X87),
    ];
    for (file, (source, expected)) in X86_64
        .assemble_all(&cases.map(|case| case.0.to_owned()))
        .iter()
        .zip(cases)
    {
        assert_eq!(
            load(file, 0).unwrap().state,
            u32::from(expected),
            "{source}"
        );
    }
}

#[test]
fn a_bad_branch_is_blamed_and_not_its_target() {
    let file = X86_64.assemble("jmp 1f; jmp 1f+1; jmp 1f; 1: movl $0, %eax");
    assert_eq!(
        verify(&file),
        Err(Error::Rejected {
            rule: Rule::BranchTarget,
            address: Some(0x200002)
        })
    );
}

#[test]
fn damaged_and_oversized_tables_are_unusable() {
    let cases = [
        (
            "segment 0x400000, size=1, file_size=2",
            "a segment's size is malformed",
        ),
        (
            "segment 0x400000, offset=-1, file_size=1",
            "truncated: a segment",
        ),
        (
            "segment 0, type=PT_NOTE, file_size=16",
            "a note is malformed",
        ),
        (
            "segment 0, type=PT_NOTE, file_size=65537",
            "larger than 64 KiB",
        ),
        (
            ".rept 255; segment 0, type=PT_TLS\n.endr",
            "more than 256 program headers",
        ),
    ];
    for (file, (_, expected)) in X86_64
        .assemble_all(&cases.map(|case| format!("{}\nhlt", case.0)))
        .iter()
        .zip(cases)
    {
        let result = verify(file);
        assert!(
            matches!(&result, Err(Error::Unusable(why)) if why.contains(expected)),
            "{expected}: {result:?}"
        );
    }
}
