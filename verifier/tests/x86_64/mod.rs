//! What the verifier hands to a loader: the text, the target map and the set of state.

mod targets;

use crate::assemble::X86_64;
use crate::load::{load, load_for, text_of};
use lfi_verifier::x86_64::state;
use lfi_verifier::{Error, Host, Policy, Rule, check_text, read_layout, verify};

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
    for block in [0, -8, 8, -0x12340, i32::MIN, i32::MAX - 64] {
        let expected = X86_64.assemble(&source(block));
        assert!(
            load(&file, block)
                .unwrap()
                .text
                .starts_with(text_of(&expected)),
            "{block}"
        );
    }
    assert!(matches!(
        load(&file, i32::MAX - 63),
        Err(Error::Unusable(_))
    ));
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
    let check = |text: &mut [u8], map: &mut [u8]| {
        check_text(&layout, text, map, Host::default(), Policy::default())
    };
    assert_eq!(check(&mut text, &mut map), Err(expected));
    for (text_size, map_size) in [(4095, 4096), (4096, 4095)] {
        let result = check(&mut text[..text_size], &mut map[..map_size]);
        assert!(matches!(result, Err(Error::Unusable(_))));
    }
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
