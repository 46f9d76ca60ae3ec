//! The tests unwind a program built here byte by byte. `tests/runtime/traps.sh` covers real ones.

use crate::describe;
use crate::unwind::Guest;
use std::cell::Cell;

const BASE: u64 = 7 << 32;
const TEXT: u64 = 0x20_0000;
const STACK: u64 = 0x80_0000;
const FUNCTION_SIZE: u64 = 0x100;
const INDEX_OFFSET: usize = 0x100;
const ENTRIES_OFFSET: usize = 0x120;
const SYMBOLS_OFFSET: usize = 0x200;
const NAMES_OFFSET: usize = 0x220;
const SECTIONS_OFFSET: usize = 0x240;
const FILE_SIZE: usize = 0x300;
const FUNCTION: u64 = TEXT + 0x400;

fn put(file: &mut [u8], offset: usize, size: usize, values: &[u64]) {
    for (bytes, value) in file[offset..].chunks_mut(size).zip(values) {
        bytes.copy_from_slice(&value.to_le_bytes()[..size]);
    }
}

/// One function called `name`, whose frame is its return address and then `instructions`.
fn program(name: &[u8], instructions: &[u8]) -> Vec<u8> {
    let mut file = vec![0; FILE_SIZE];
    let address = |offset: usize| TEXT + offset as u64;
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    put(&mut file, 32, 8, &[64, SECTIONS_OFFSET as u64]);
    put(&mut file, 54, 2, &[56, 2, 64, 3]);
    put(&mut file, 16, 2, &[2, 62, 1]);
    let (load, index) = (1 | 5 << 32, 0x6474_e550);
    put(
        &mut file,
        64,
        8,
        &[load, 0, TEXT, 0, FILE_SIZE as u64, 0x1000],
    );
    put(&mut file, 120, 8, &[index, 0, address(INDEX_OFFSET)]);

    // A CIE: the CFA is %rsp + 8, and the return address is at CFA - 8. Addresses are absolute.
    let common = b"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x03\x0c\x07\x08\x90\x01\0\0";
    let entry = ENTRIES_OFFSET + common.len();
    file[ENTRIES_OFFSET..entry].copy_from_slice(common);
    let header = [13 + instructions.len() as u64, common.len() as u64 + 4];
    put(&mut file, entry, 4, &header);
    put(&mut file, entry + 8, 4, &[FUNCTION, FUNCTION_SIZE]);
    file[entry + 17..][..instructions.len()].copy_from_slice(instructions);
    let table = [0x0303_0301, address(ENTRIES_OFFSET), 1, FUNCTION];
    put(&mut file, INDEX_OFFSET, 4, &table);
    put(&mut file, INDEX_OFFSET + 16, 4, &[address(entry)]);

    let symbol = [2 << 32 | 2 << 48, FUNCTION, FUNCTION_SIZE];
    put(&mut file, SYMBOLS_OFFSET, 8, &symbol);
    file[NAMES_OFFSET..][..name.len()].copy_from_slice(name);
    let symbols = [2 << 32, 0, 0, SYMBOLS_OFFSET as u64, 24, 1];
    put(&mut file, SECTIONS_OFFSET, 8, &symbols);
    let names = [3 << 32, 0, 0, NAMES_OFFSET as u64, 32];
    put(&mut file, SECTIONS_OFFSET + 64, 8, &names);
    put(
        &mut file,
        SECTIONS_OFFSET + 128,
        8,
        &[1 << 32, 6, TEXT, 0, 0x1000],
    );
    file
}

/// `callers` are the offsets in the function that the words of the stack return to.
fn backtrace(file: &[u8], pc: u64, callers: &dyn Fn(usize) -> Option<u64>) -> String {
    let mut registers = [0; 16];
    registers[7] = BASE + STACK;
    registers[11] = BASE + FUNCTION + 0x77;
    let read_word = |address: u32| {
        let index = u64::from(address).checked_sub(STACK)? / 8;
        Some(BASE + FUNCTION + callers(index as usize)?)
    };
    let guest = Guest {
        pc: pc as u32,
        registers: &registers,
        read_word: &read_word,
    };
    describe(file, &guest).concat()
}

fn one_caller(index: usize) -> Option<u64> {
    (index == 0).then_some(0x10)
}

#[test]
fn names_each_frame_and_escapes_the_name() {
    let text = backtrace(&program(b"f\x1b", &[]), FUNCTION + 4, &one_caller);
    let name = lfi_verifier::printable("f\x1b");
    assert!(!name.contains('\x1b'));
    let expected = format!("  #0  0x200404 in {name}+0x4\n  #1  0x200410 in {name}+0x10\n");
    assert_eq!(text, expected);
}

#[test]
fn finds_the_caller_of_a_wild_call() {
    let text = backtrace(&program(b"f", &[]), 0, &one_caller);
    let expected = "  #0  0x0 outside the program's code\n  #1  0x200410 in f+0x10\n";
    assert_eq!(text, expected);
}

#[test]
fn finds_the_caller_of_a_wild_call_on_arm64() {
    let mut file = program(b"f", &[]);
    put(&mut file, 18, 2, &[183]);
    let mut registers = [0; 32];
    registers[30] = BASE + FUNCTION + 0x20;
    let guest = Guest {
        pc: 0,
        registers: &registers,
        read_word: &|_| None,
    };
    let expected = "  #0  0x0 outside the program's code\n  #1  0x200420 in f+0x20\n";
    assert_eq!(describe(&file, &guest).concat(), expected);
}

#[test]
fn takes_a_return_address_from_a_register_or_an_expression() {
    let in_r11 = [0x09, 16, 11];
    let r11_plus_one = [0x16, 16, 2, 0x7b, 1];
    for (rule, caller) in [(&in_r11[..], "f+0x77"), (&r11_plus_one, "f+0x78")] {
        let file = program(b"f", &[rule, &[0x41, 0xd0]].concat()); // for one byte only
        assert!(backtrace(&file, FUNCTION, &|_| None).contains(caller));
    }
}

#[test]
fn folds_a_cycle() {
    let callers = |index| (index < 3000).then_some(1 + index as u64 % 3);
    let text = backtrace(&program(b"f", &[]), FUNCTION, &callers);
    assert_eq!(text.lines().count(), 5);
    assert!(text.ends_with("... those 3 frames 999 more times\n"));
}

#[test]
fn keeps_both_ends_of_an_irregular_stack() {
    let callers = |index| (index < 200).then_some(1 + index as u64);
    let text = backtrace(&program(b"f", &[]), FUNCTION, &callers);
    assert_eq!(text.lines().count(), 53);
    assert!(text.contains("... 149 more frames\n  #189 "));
}

#[test]
fn ends_on_tables_that_never_do() {
    let stands_still = [0x0e, 0];
    let loops = [0x0f, 3, 0x2f, 0xfd, 0xff];
    for instructions in [&stands_still[..], &loops, &[]] {
        let text = backtrace(&program(b"f", instructions), FUNCTION, &|_| Some(1));
        assert!(text.lines().count() <= 3, "{text}");
    }
}

/// How many words of the stack a backtrace asks for.
fn count_reads(instructions: &[u8], callers: impl Fn(usize) -> Option<u64>) -> usize {
    let reads = Cell::new(0);
    backtrace(&program(b"f", instructions), FUNCTION, &|index| {
        reads.set(reads.get() + 1);
        callers(index)
    });
    reads.get()
}

#[test]
fn ends_at_the_first_read_that_faults() {
    let returns_to_r11_and_saves_rbx = [0x09, 16, 11, 0x83, 1];
    assert_eq!(count_reads(&returns_to_r11_and_saves_rbx, |_| None), 1);
}

#[test]
fn counts_saved_registers_against_the_budget() {
    let saves_all: Vec<u8> = (8..33).flat_map(|number| [0x80 | number, 1]).collect();
    assert!((1 << 20..5 << 20).contains(&count_reads(&saves_all, |_| Some(1))));
}

#[test]
fn counts_slow_tables_against_the_budget() {
    let remembers_and_restores = [0x0a, 0x0b].repeat(80);
    let callers = |index| Some(1 + index as u64 % 255);
    assert!((1000..30_000).contains(&count_reads(&remembers_and_restores, callers)));
}

#[test]
fn survives_corrupt_files() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut unwound = 0;
    for _ in 0..50_000 {
        let mut instructions: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..)).collect();
        if random.bool() {
            instructions.splice(..0, [0x16, 16, instructions.len() as u8]);
        }
        let mut file = program(b"f", &instructions);
        for _ in 0..random.usize(..4) {
            let at = random.usize(..FILE_SIZE - 8);
            let fill = random.choice([0, 0xff, 0x80, random.clone().u8(..)]);
            file[at..at + random.usize(1..=8)].fill(fill.unwrap());
        }
        let text = backtrace(&file, FUNCTION + 8, &|index| (index < 4).then_some(9));
        assert!(text.lines().count() <= 70);
        unwound += usize::from(text.contains("#1"));
    }
    assert!(unwound > 1000, "the mutations leave too little intact");
}

#[test]
fn damaged_symbols_list_in_order_and_never_overlap() {
    let mut file = std::fs::read("/proc/self/exe").unwrap();
    let elf = goblin::elf::Elf::parse(&file).unwrap();
    let is_table = |kind| kind == goblin::elf::section_header::SHT_SYMTAB;
    let mut sections = elf.section_headers.iter();
    let table = sections.find(|section| is_table(section.sh_type)).unwrap();
    let (entry, table) = (elf.entry, table.file_range().unwrap());
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..50 {
        let functions: Vec<_> = (lfi_verifier::functions_around(&file, entry).unwrap()).collect();
        assert!(!functions.is_empty());
        for pair in functions.windows(2) {
            assert!(pair[1].0 - pair[0].0 >= pair[0].1.max(1), "{pair:?}");
        }
        for _ in 0..20 {
            file[random.usize(table.clone())] = random.u8(..);
        }
    }
}
