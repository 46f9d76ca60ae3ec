//! `lfi-verify` reads only the parts of a file that the library names. No other byte may matter.

use crate::assemble::ARCHITECTURES;
use crate::rules::cases;
use lfi_verifier::{Elf, HEADER_SIZE, read_layout, verify};
use std::ops::Range;

/// Has `filler` outside the parts, which it finds in the command's steps.
fn parts_of(file: &[u8], filler: u8) -> Vec<u8> {
    let mut image = vec![filler; file.len()];
    let read = |image: &mut [u8], range: Range<usize>| {
        image[range.clone()].copy_from_slice(&file[range]);
    };
    read(&mut image, 0..HEADER_SIZE);
    for _ in 0..2 {
        for range in Elf::parse(&image).map_or(vec![], |elf| elf.structure_ranges()) {
            read(&mut image, range);
        }
    }
    if let Ok(layout) = read_layout(&image) {
        read(&mut image, layout.text_range());
    }
    image
}

#[test]
fn the_parts_get_the_verdict_of_the_whole() {
    for architecture in ARCHITECTURES {
        let cases = cases(&architecture).into_iter();
        for file in cases.flat_map(|case| [case.refused, case.accepted]) {
            for filler in [0, 0xff] {
                assert_eq!(verify(&parts_of(&file, filler)), verify(&file));
            }
        }
    }
}

#[test]
fn only_notes_of_a_bounded_size_are_parts() {
    let count = |segment: &str| {
        let file = ARCHITECTURES[0].assemble(&format!("segment 0, {segment}; .zero 1 << 17"));
        Elf::parse(&file).unwrap().structure_ranges().len()
    };
    let without = count("file_size=16");
    assert_eq!(count("type=PT_NOTE, file_size=65536"), without + 1);
    assert_eq!(count("type=PT_NOTE, file_size=65537"), without);
    assert_eq!(count("type=PT_NOTE, file_size=16, offset=-1"), without);
}

#[test]
fn the_header_is_a_part() {
    let file = ARCHITECTURES[0].assemble("trap");
    let parts = Elf::parse(&file).unwrap().structure_ranges();
    assert!(parts.contains(&(0..HEADER_SIZE)));
}
