//! `-flfi-sandbox=stores`: a static executable that relocates itself.

use super::input::{self, Kind};
use crate::assembler::STORES_ONLY_FLAG;
use crate::tool::{Failure, about};
use lfi_rewriter::STORES_ONLY_MARK;
use object::{Object, ObjectSection, SectionKind};
use std::path::Path;

/// These come after the user's.
pub const LINKER_FLAGS: [&str; 5] = [
    "-pie",
    "--no-dynamic-linker",
    // For `sections.ld`.
    "--defsym=__lfi_stores_only=1",
    // musl's start file reads only plain relocations.
    "-znopack-relative-relocs",
    "--pack-dyn-relocs=none",
];

fn has_other_code(contents: &[u8]) -> bool {
    if input::kind_of_contents(contents) == Kind::Bitcode {
        // Bitcode holds the names of its flags as plain text.
        const FLAG: &[u8] = b"PIE Level";
        return !contents.windows(FLAG.len()).any(|text| text == FLAG);
    }
    object::File::parse(contents).is_ok_and(|file| {
        let mut sections = file.sections();
        sections.any(|section| section.kind() == SectionKind::Text && section.size() != 0)
            && file.section_by_name(STORES_ONLY_MARK).is_none()
    })
}

/// Code for the full sandbox would verify, but its pointers are offsets, which other code would follow
/// as addresses. `sections.ld` catches the opposite mix. What cannot be read is for LLD to report.
pub fn check_input(path: &Path) -> Result<(), Failure> {
    let is_mixed = match input::kind_of(path) {
        Kind::Archive => {
            (input::members(path).iter().flatten()).any(|member| has_other_code(&member.contents))
        }
        _ => path.is_file() && std::fs::read(path).is_ok_and(|contents| has_other_code(&contents)),
    };
    if is_mixed {
        let why =
            format!("it was not compiled with {STORES_ONLY_FLAG}, as all of this link must be");
        return Err(about(path)(why));
    }
    Ok(())
}
