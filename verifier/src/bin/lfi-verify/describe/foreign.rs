//! Says what a file is, when it is not a static executable for a sandbox's processor.

use goblin::elf64::header::{ET_CORE, ET_DYN, ET_REL};
use goblin::elf64::program_header::{PT_DYNAMIC, PT_INTERP};
use lfi_verifier::{Elf, Error};

/// How each format starts.
const FORMATS: &[(&[u8], &str)] = &[
    (b"\x7fELF\x01", "32-bit"),
    (b"\x7fELF\x02\x02", "big-endian"),
    (b"MZ", "a Windows PE file"),
    (b"\xce\xfa\xed\xfe", "a Mach-O file"),
    (b"\xcf\xfa\xed\xfe", "a Mach-O file"),
    (
        b"\xca\xfe\xba\xbe",
        "a universal Mach-O file or a Java class",
    ),
    (b"\0asm", "a WebAssembly module"),
    (b"BC\xc0\xde", "LLVM bitcode, which must be linked first"),
    (b"!<arch>\n", "an archive, which must be linked first"),
    (b"!<thin>\n", "an archive, which must be linked first"),
    (b"#!", "a script"),
    (b"PK\x03\x04", "a zip file"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"version https://git-lfs", "a Git LFS pointer"),
];

/// Adds to the library's complaint about a file that begins with `start`.
pub fn name_foreign_format(error: Error, start: &[u8]) -> Error {
    let format = FORMATS.iter().find(|(magic, _)| start.starts_with(magic));
    let name = format.map(|(_, name)| *name);
    match (error, name.or(start.is_empty().then_some("empty"))) {
        (Error::Unusable(why), Some(name)) => Error::unusable(format!("{why} (it is {name})")),
        (error, _) => error,
    }
}

/// The rules `note` and `static-executable` each cover all of these.
pub fn unloadable_kind(elf: &Elf) -> Option<&'static str> {
    let has = |kind| elf.program_headers().any(|segment| segment.p_type == kind);
    Some(match elf.header.e_type {
        ET_REL => "object file",
        ET_CORE => "core dump",
        _ if has(PT_INTERP) => "dynamically linked executable",
        ET_DYN => "shared library or position-independent executable",
        _ if has(PT_DYNAMIC) => "executable with a dynamic section",
        _ => return None,
    })
}
