//! The verifier's passes, on any text.

use crate::{digest, file};
use goblin::elf::header::{ET_DYN, ET_EXEC};
use lfi_verifier::{Class, Host, Machine, Mode, Policy, arm64, check_text, read_layout};

const ADDRESS: u32 = 0x20_0000;
/// The same as in verifier/tests/x86_64/abi.s, for the seeds.
const MAP_DISTANCE: u32 = 0x10_0000;
const INT3: u8 = 0xcc;
const UDF: u8 = 0;
const THREAD_BLOCK: i32 = -0x1234_5678;

#[derive(PartialEq, Eq)]
struct Loaded {
    text: Vec<u8>,
    map: Vec<u8>,
    state: u32,
}

pub fn check(machine: Machine, text: &[u8]) -> bool {
    let [full, stores_only] = [Mode::Full, Mode::StoresOnly].map(|mode| {
        let file = executable(machine, mode, text);
        let verdict = file::verdict_of(&file, Policy::default().accepting(Mode::StoresOnly));
        verdict.ok().map(|()| (file, mode))
    });
    assert!(full.is_none() || stores_only.is_some());
    let Some((file, mode)) = full.or(stores_only) else {
        return false;
    };
    _ = file::verdict_of(&file, Policy::denying(Class::ALL).accepting(mode));
    match machine {
        Machine::X86_64 => check_x86_64(&file, mode, text),
        Machine::Arm64 => check_arm64(&file, mode, text),
    }
    true
}

fn check_x86_64(file: &[u8], mode: Mode, text: &[u8]) {
    let plain = load(file, 0, true);
    assert!(plain.text == padded(text, INT3, plain.text.len()));
    let moved = load(file, THREAD_BLOCK, true);
    let raced = load(file, THREAD_BLOCK, false);
    for other in [&moved, &raced] {
        assert!(other.map == plain.map && other.state == plain.state);
        assert!(other.text[text.len()..] == plain.text[text.len()..]);
    }
    check_moves(text, &moved.text[..text.len()]);
    check_returns(&moved.text[..text.len()], &raced.text[..text.len()]);

    let snap = |at: usize| at & !0xff | usize::from(plain.map[at]);
    let blocks = 0..text.len().next_multiple_of(256);
    assert!(blocks.clone().all(|at| snap(snap(at)) == snap(at)));
    assert!((text.len()..blocks.end).all(|at| snap(at) == at));
    // What follows a valid target must be safe without what precedes it.
    let targets: Vec<_> = (1..text.len()).filter(|&at| snap(at) == at).collect();
    for &target in targets.iter().rev().step_by(1 + targets.len() / 4) {
        let rest = [&vec![INT3; target], &text[target..]].concat();
        let alone = load(
            &executable(Machine::X86_64, mode, &rest),
            THREAD_BLOCK,
            false,
        );
        assert!(alone.text[target..] == raced.text[target..]);
        let is_valid = |at: usize| alone.map[at] == at as u8;
        assert!((target..text.len()).all(|at| is_valid(at) == (snap(at) == at)));
    }
}

/// Only the displacements of thread-block forms move, and each by the block's offset.
fn check_moves(before: &[u8], after: &[u8]) {
    let word = |bytes: &[u8]| i32::from_le_bytes(*bytes.first_chunk().unwrap());
    let mut at = 0;
    while at < before.len() {
        if before[at] == after[at] {
            at += 1;
            continue;
        }
        // %fs, perhaps REX, the opcode, ModRM, and a SIB byte with no base and no index
        assert!(matches!(
            before[..at],
            [.., 0x64, _, _, sib] | [.., 0x64, 0x40..=0x4f, _, _, sib] if sib & 0x3f == 0x25
        ));
        assert!((0..64).contains(&word(&before[at..])));
        assert_eq!(word(&after[at..]), word(&before[at..]) + THREAD_BLOCK);
        at += 4;
    }
}

/// Only returns differ, and each has become the jump to its target.
fn check_returns(mut kept: &[u8], mut raced: &[u8]) {
    while !kept.is_empty() {
        let length = match (kept, raced) {
            ([0x41, 0x53, 0xc3, ..], [0x41, 0xff, 0xe3, ..]) => 3,
            (
                [0x64, 0xff, 0x34, 0x25, _, _, _, _, 0xc3, ..],
                [0x64, 0xff, 0x24, 0x25, _, _, _, _, INT3, ..],
            ) if kept[4..8] == raced[4..8] => 9,
            _ if kept[0] == raced[0] => 1,
            _ => panic!("{kept:02x?} became {raced:02x?}"),
        };
        (kept, raced) = (&kept[length..], &raced[length..]);
    }
}

fn check_arm64(file: &[u8], mode: Mode, text: &[u8]) {
    let loaded = load(file, THREAD_BLOCK, false);
    assert!(loaded.text == padded(text, UDF, loaded.text.len()));
    // Every word is a valid target, so what follows it must be safe without what precedes it.
    let target = 4 * (digest(text) % (text.len() / 4));
    let rest = [&vec![UDF; target], &text[target..]].concat();
    load(&executable(Machine::Arm64, mode, &rest), 0, true);
    assert!(arm64::tolerates(&loaded.text, ADDRESS, target, 0));
    arm64::tolerates(&loaded.text, ADDRESS, target, 1 << 13 | 1 << 18 | 1 << 30);
}

fn padded(text: &[u8], trap: u8, size: usize) -> Vec<u8> {
    [text, &vec![trap; size - text.len()]].concat()
}

/// The buffers start with junk in them, which must make no difference.
fn load(file: &[u8], thread_block_offset: i32, exclusive_memory: bool) -> Loaded {
    let layout = read_layout(file).unwrap();
    let junk = digest(file) as u8 ^ u8::from(exclusive_memory);
    let mut text = padded(layout.text_in(file), junk, layout.text_pages_size());
    let mut map = vec![junk; layout.map_size()];
    let host = Host {
        thread_block_offset,
        exclusive_memory,
    };
    let policy = Policy::default().accepting(layout.mode());
    let state = check_text(&layout, &mut text, &mut map, host, policy).unwrap();
    Loaded { text, map, state }
}

/// The least ELF file that holds this text.
fn executable(machine: Machine, mode: Mode, text: &[u8]) -> Vec<u8> {
    const NOTE_AT: u32 = 64 + 2 * 56;
    const NOTE_SIZE: u32 = 28;
    let size = text.len() as u32;
    let map_distance = MAP_DISTANCE * u32::from(machine == Machine::X86_64);
    let kind = u32::from(if mode == Mode::Full { ET_EXEC } else { ET_DYN });
    let name = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
    #[rustfmt::skip]
    let words = [
        // The header: its identity, type and machine, entry, table of segments, and sizes
        name(b"\x7fELF"), 0x01_01_02, 0, 0, kind | (machine as u32) << 16, 1, ADDRESS, 0, 64, 0,
        0, 0, 0, 64 | 56 << 16, 2, 0,
        // Each segment's type, flags, offset, two addresses, two sizes and alignment
        1, 5, NOTE_AT + NOTE_SIZE, 0, ADDRESS, 0, ADDRESS, 0, size, 0, size, 0, 4, 0,
        4, 4, NOTE_AT, 0, 0, 0, 0, 0, NOTE_SIZE, 0, 0, 0, 4, 0,
        // The note
        4, 12, 1, name(b"LFI\0"), 1, mode as u32, map_distance,
    ];
    [words.map(u32::to_le_bytes).as_flattened(), text].concat()
}
