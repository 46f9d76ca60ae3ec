//! Files that get no verdict, each beside one that is just within the limit.

use crate::assemble::{ARCHITECTURES, X86_64};

use goblin::elf64::header::{EI_CLASS, EI_DATA, Header};
use lfi_verifier::{Error, HEADER_SIZE, Rule, check_header, read_layout, verify};
use std::alloc::{GlobalAlloc, Layout, System};
use std::mem::offset_of;

#[track_caller]
fn assert_unusable(result: Result<(), Error>, expected: &str) {
    assert!(
        matches!(&result, Err(Error::Unusable(why)) if why.contains(expected)),
        "{expected}: {result:?}"
    );
}

fn with_byte(file: &[u8], offset: usize, byte: u8) -> Vec<u8> {
    let mut changed = file.to_vec();
    changed[offset] = byte;
    changed
}

#[test]
fn a_foreign_header() {
    let file = X86_64.assemble("hlt");
    assert_eq!(check_header(&file[..HEADER_SIZE]), Ok(()));
    assert_unusable(check_header(&file[..HEADER_SIZE - 1]), "truncated");
    for (offset, byte, expected) in [
        (3, b'G', "not an ELF file"),
        (EI_CLASS, 1, "not a 64-bit little-endian"),
        (EI_DATA, 2, "not a 64-bit little-endian"),
        (offset_of!(Header, e_machine), 243, "another processor"),
    ] {
        let foreign = with_byte(&file, offset, byte);
        assert_unusable(check_header(&foreign), expected);
        assert_unusable(verify(&foreign), expected);
    }
}

#[test]
fn a_table_with_entries_of_another_size_unless_it_is_empty() {
    let file = X86_64.assemble("hlt; section SHT_PROGBITS, 0, 0");
    let odd_sections = with_byte(&file, offset_of!(Header, e_shentsize), 0);
    assert_unusable(verify(&odd_sections), "section header table is malformed");
    let no_sections = with_byte(&odd_sections, offset_of!(Header, e_shnum), 0);
    assert_eq!(verify(&no_sections), Ok(()));

    let odd_segments = with_byte(&file, offset_of!(Header, e_phentsize), 0);
    assert_unusable(verify(&odd_segments), "program header table is malformed");
    let object = with_byte(&odd_segments, offset_of!(Header, e_phnum), 0);
    assert_eq!(verify(&object), Err(Rule::StaticExecutable.into()));
}

#[test]
fn damaged_and_oversized_tables() {
    // The label 93 is where the text starts. The large note lies in the text.
    let whole_file = "segment 0x400000, size=PAGE, file_size=93f-90b";
    let large_note = "segment 0, type=PT_NOTE, offset=93f-90b+1, file_size=65536";
    let large_note_data = "hlt; .long 0, 65536-12, 0; .fill 65536";
    let cases = [
        (
            "segment 0x400000, size=1, file_size=2",
            "segment 0x400000, size=2, file_size=2",
            "a segment's size is malformed",
        ),
        (
            "segment 0x400000, offset=-1, file_size=1",
            "segment 0x400000, offset=1, file_size=1",
            "truncated: a segment",
        ),
        (
            &format!("{whole_file}+1"),
            whole_file,
            "larger than the file",
        ),
        (
            "segment 0, type=PT_NOTE, file_size=16",
            "segment 0, type=PT_NOTE, file_size=0",
            "a note is malformed",
        ),
        (
            &format!("{large_note}+1; {large_note_data}"),
            &format!("{large_note}; {large_note_data}"),
            "larger than 64 KiB",
        ),
        (
            ".rept 255; segment 0, type=PT_TLS\n.endr",
            ".rept 254; segment 0, type=PT_TLS\n.endr",
            "more than 256 program headers",
        ),
    ];
    for (unusable, usable, expected) in cases {
        let read = |source| read_layout(&X86_64.assemble(&format!("{source}\nhlt"))).map(drop);
        assert_unusable(read(unusable), expected);
        assert_eq!(read(usable), Ok(()), "{usable}");
    }
}

#[test]
fn every_truncation() {
    for architecture in ARCHITECTURES {
        let file = architecture.assemble("trap; section SHT_RELA, 0, 0");
        assert_eq!(verify(&file), Ok(()));
        for size in 0..file.len() {
            assert_unusable(verify(&file[..size]), "");
        }
    }
}

/// No other test asks for a block of this size.
const SCARCE_SIZE: usize = 37 * 4096;

#[global_allocator]
static ALLOCATOR: Scarce = Scarce;
struct Scarce;

// SAFETY: it is the system's allocator, but for one size, where it reports failure.
unsafe impl GlobalAlloc for Scarce {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() {
            SCARCE_SIZE => std::ptr::null_mut(),
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn a_text_for_which_there_is_no_memory() {
    let file = X86_64.assemble(&format!(".fill {SCARCE_SIZE} - 1, 1, 0x90"));
    assert_unusable(verify(&file), "out of memory");
}
