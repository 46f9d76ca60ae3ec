//! Reads the sections that give each violation its source line.

use super::{MAX_SECTION_SIZE, line_tables};
use crate::input::Input;
use crate::report::Finding;
use goblin::elf::compression_header::ELFCOMPRESS_ZLIB;
use goblin::elf::compression_header::compression_header64::{CompressionHeader, SIZEOF_CHDR};
use goblin::elf64::section_header::SHF_COMPRESSED;
use lfi_verifier::Elf;
use miniz_oxide::inflate::decompress_slice_iter_to_slice;
use scroll::{LE, Pread};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Default)]
struct Section {
    stored: Range<usize>,
    /// If it is compressed.
    inflated_size: Option<usize>,
}

pub fn add_sources(input: &Input, findings: &mut [Finding]) -> Option<()> {
    let structure = input.read_structure().ok()?;
    let elf = Elf::parse(&structure.bytes).ok()?;
    let tables = Section::find(input, &elf, b".debug_line\0")?;
    let strings = Section::find(input, &elf, b".debug_line_str\0").unwrap_or_default();
    let working_memory = line_tables::working_memory(tables.size())
        + tables.inflated_size.unwrap_or(0)
        + strings.inflated_size.unwrap_or(0);
    let ranges = [tables.stored.clone(), strings.stored.clone()];
    let image = structure.with(&ranges, working_memory).ok()?;
    let (tables, strings) = (tables.read(&image.bytes)?, strings.read(&image.bytes)?);
    line_tables::search(&tables, &strings, findings);
    Some(())
}

impl Section {
    fn find(input: &Input, elf: &Elf, name: &[u8]) -> Option<Self> {
        let names = elf.section_headers().nth(elf.header.e_shstrndx.into())?;
        let header = elf.section_headers().find(|section| {
            let offset = names.sh_offset.saturating_add(section.sh_name.into());
            input.peek(offset, name.len()).is_ok_and(|it| it == name)
        })?;
        let mut section = Self {
            stored: input.clip(header.sh_offset, header.sh_size),
            inflated_size: None,
        };
        if header.sh_flags & u64::from(SHF_COMPRESSED) != 0 {
            let start = input.peek(header.sh_offset, SIZEOF_CHDR).ok()?;
            let compression: CompressionHeader = start.pread_with(0, LE).ok()?;
            (compression.ch_type == ELFCOMPRESS_ZLIB).then_some(())?;
            section.inflated_size = Some(compression.ch_size as usize);
        }
        (header.sh_size.max(section.size() as u64) <= MAX_SECTION_SIZE).then_some(section)
    }

    fn size(&self) -> usize {
        self.inflated_size.unwrap_or(self.stored.len())
    }

    fn read<'a>(&self, file: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let stored = &file[self.stored.clone()];
        let Some(size) = self.inflated_size else {
            return Some(stored.into());
        };
        let mut inflated = Vec::new();
        inflated.try_reserve_exact(size).ok()?;
        inflated.resize(size, 0);
        let pieces = std::iter::once(stored.get(SIZEOF_CHDR..)?);
        let (has_zlib_header, ignores_checksum) = (true, false);
        decompress_slice_iter_to_slice(&mut inflated, pieces, has_zlib_header, ignores_checksum)
            .ok()?;
        Some(inflated.into())
    }
}
