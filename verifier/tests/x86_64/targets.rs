//! Valid targets: where the target map leads, and where a direct branch may.

use crate::assemble::X86_64;
use crate::load::{Loaded, load, text_of};
use fastrand::Rng;
use lfi_verifier::{Error, Rule, read_layout};

const SHORT_BRANCH: &str = ".byte 0xeb, 0";
const NEAR_BRANCH: &str = ".byte 0xe8, 0, 0, 0, 0";

/// Each is an instruction or a whole sequence, so only its first byte is a valid target.
const PIECES: [&str; 13] = [
    "nop",
    ".nops 15, 15",
    "movabsq $0x050f050f050f050f, %rax",
    "look_up %r12d, %r12b; add_base %r12d, %r12; call *%r12",
    "look_up %eax, %al; movl %eax, %fs:TARGET",
    "look_up %ebp, %bpl; add_base %ebp, %rbp; movq %rbp, %fs:TARGET",
    "look_up %r11d, %r11b; add_base %r11d, %r11; pushq %r11; ret",
    "pushq %fs:TARGET; ret",
    "xorl %esp, %eax; xorq %rax, %rsp",
    "add_base %edi, %rdi; stosb",
    "through_addr %esi, %rsi; through_addr %edi, %rdi; rep movsq",
    SHORT_BRANCH,
    NEAR_BRANCH,
];

/// The shortcut runs only on a text in the lower half of the slot.
const ADDRESSES: [u32; 2] = [0x40_0000, 0x9000_0000];

struct Program {
    file: Vec<u8>,
    /// For each byte of the text's pages, whether it is a valid target.
    valid: Vec<bool>,
    /// The offset and size of each direct branch.
    branches: Vec<(usize, usize)>,
}

fn random_programs(count: usize, most_pieces: usize, random: &mut Rng) -> Vec<Program> {
    let alone = X86_64.assemble_all(&PIECES.map(String::from));
    let (mut sources, mut expectations) = (Vec::new(), Vec::new());
    for address in ADDRESSES.iter().cycle().take(count) {
        let mut source = format!("header entry={address}; text address={address}; note\n");
        let (mut valid, mut branches) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..most_pieces) {
            let number = random.usize(..PIECES.len());
            let (piece, size) = (PIECES[number], text_of(&alone[number]).len());
            source += &format!("{piece}\n");
            if [SHORT_BRANCH, NEAR_BRANCH].contains(&piece) {
                branches.push((valid.len(), size));
            }
            valid.extend((0..size).map(|byte| byte == 0));
        }
        valid.resize(valid.len().next_multiple_of(4096), true);
        sources.push(source);
        expectations.push((valid, branches));
    }
    (X86_64.assemble_all(&sources).into_iter().zip(expectations))
        .map(|(file, (valid, branches))| Program {
            file,
            valid,
            branches,
        })
        .collect()
}

#[test]
fn the_map_keeps_valid_targets_and_moves_all_else_to_one_in_the_same_block() {
    for program in random_programs(20, 4000, &mut Rng::with_seed(1)) {
        let Loaded { text, map, .. } = load(&program.file, -4096).unwrap();
        let tail = &text[text_of(&program.file).len()..];
        assert!(tail.iter().all(|byte| *byte == 0xcc), "not all traps");
        for (offset, low_byte) in map.iter().enumerate() {
            let target = offset & !0xff | usize::from(*low_byte);
            assert!(program.valid[target], "{offset:#x} leads to {target:#x}");
            assert!(
                target == offset || !program.valid[offset],
                "{offset:#x} was moved"
            );
        }
    }
}

#[test]
fn a_direct_branch_may_lead_only_to_a_valid_target() {
    let mut random = Rng::with_seed(2);
    let (mut accepted, mut refused) = (0, 0);
    for program in random_programs(40, 100, &mut random) {
        let text = *read_layout(&program.file).unwrap().text();
        for (offset, size) in program.branches {
            let distance = random.i32(-128..128);
            let mut file = program.file.clone();
            file[text.file_offset as usize + offset + 1..][..size - 1]
                .copy_from_slice(&distance.to_le_bytes()[..size - 1]);
            let target = (offset + size).wrapping_add_signed(distance as isize);
            let expected = (program.valid.get(target) != Some(&true)).then_some(Error::Rejected {
                rule: Rule::BranchTarget,
                address: Some(text.address + offset as u32),
            });
            assert_eq!(load(&file, 0).err(), expected, "{offset:#x} to {target:#x}");
            *expected.map_or(&mut accepted, |_| &mut refused) += 1;
        }
    }
    assert!(accepted > 20 && refused > 100, "{accepted} {refused}");
}

/// The pass reads ahead in a long text, and must not skip what it found there.
#[test]
fn a_system_call_is_found_anywhere_in_a_long_text() {
    let mut random = Rng::with_seed(3);
    for program in random_programs(4, 6000, &mut random) {
        let text = *read_layout(&program.file).unwrap().text();
        let starts = (0..text.file_size as usize - 1).filter(|offset| program.valid[*offset]);
        for offset in random.choose_multiple(starts, 50) {
            let mut file = program.file.clone();
            file[text.file_offset as usize + offset..][..2].copy_from_slice(&[0x0f, 0x05]);
            let expected = Error::Rejected {
                rule: Rule::Instruction,
                address: Some(text.address + offset as u32),
            };
            assert_eq!(load(&file, 0).err(), Some(expected));
        }
    }
}

/// The pass reads ahead in blocks of eight runs of 1,088 bytes.
#[test]
fn a_lone_return_is_found_at_each_seam_of_the_reading_ahead() {
    const RUN: usize = 1088;
    let sizes = [8 * RUN - 1, 8 * RUN, 8 * RUN + 1, 17 * RUN];
    let sources = sizes.map(|size| format!(".fill {size}, 1, 0x90"));
    for (size, file) in sizes.into_iter().zip(X86_64.assemble_all(&sources)) {
        assert!(load(&file, 0).is_ok());
        let text = *read_layout(&file).unwrap().text();
        for offset in (0..size).filter(|at| *at < 40 || (at + 3) % RUN < 6) {
            let mut file = file.clone();
            file[text.file_offset as usize + offset] = 0xc3;
            let Err(Error::Rejected { address, .. }) = load(&file, 0) else {
                panic!("{offset} of {size} was missed");
            };
            assert_eq!(address, Some(text.address + offset as u32));
        }
    }
}
