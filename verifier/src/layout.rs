//! Checks the structure of an executable against `docs/abi.md`.

use crate::elf::{Elf, malformed};
use crate::rule::require;
use crate::{Error, Rule, arm64, x86_64};
use goblin::elf64::header::{EM_AARCH64, EM_X86_64, ET_DYN, ET_EXEC};
use goblin::elf64::program_header::{
    PF_R, PF_W, PF_X, PT_DYNAMIC, PT_INTERP, PT_LOAD, PT_NOTE, ProgramHeader,
};
use goblin::elf64::section_header::{SHF_ALLOC, SHT_REL, SHT_RELA};
use std::ops::Range;

pub const SLOT_SIZE: u64 = 4 << 30;
pub const EDGE_SIZE: u64 = 2 << 20;
const MAX_SEGMENTS: usize = 16;
const MAP_DISTANCE_LIMIT: u32 = 2 << 30;

const NOTE_NAME: &str = "LFI";
const NOTE_TYPE: u32 = 1;
const ABI_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Machine {
    X86_64 = EM_X86_64 as u32,
    Arm64 = EM_AARCH64 as u32,
}

/// What a program claims to confine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Mode {
    Full = 1,
    /// Stores and jumps, but not loads.
    StoresOnly = 2,
}

/// `struct lfi_segment` in `lfi_verifier.h`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Segment {
    pub file_offset: u64,
    pub address: u32,
    pub file_size: u32,
    pub memory_size: u32,
    pub flags: u32,
}

/// `struct lfi_layout` in `lfi_verifier.h`. Only [`read_layout`] makes one.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Layout {
    machine: Machine,
    mode: Mode,
    page_size: u32,
    pub(crate) entry: u32,
    pub(crate) map_distance: u32,
    program_headers_offset: u64,
    program_header_count: u32,
    text_index: u32,
    segment_count: u32,
    segments: [Segment; MAX_SEGMENTS],
}

/// Checks the ELF structure of `file`, and describes it.
pub fn read_layout(file: &[u8]) -> Result<Layout, Error> {
    let elf = Elf::parse(file)?;
    let loads: Vec<_> = elf
        .program_headers()
        .filter(|segment| segment.p_type == PT_LOAD)
        .collect();
    for segment in &loads {
        if elf.segment(segment)?.len() as u64 > segment.p_memsz {
            return Err(malformed("a segment's size"));
        }
    }
    // The note comes first, since its absence explains all else that is wrong with a native program.
    let (mode, map_distance) = read_note(&elf)?;
    require(is_static_executable(&elf, mode), Rule::StaticExecutable)?;

    let mut layout = Layout {
        machine: elf.machine,
        mode,
        page_size: match elf.machine {
            Machine::X86_64 => x86_64::PAGE_SIZE,
            Machine::Arm64 => arm64::PAGE_SIZE,
        },
        entry: u32::try_from(elf.header.e_entry).or(Err(Rule::EntryPoint))?,
        map_distance,
        program_headers_offset: elf.header.e_phoff,
        program_header_count: elf.header.e_phnum.into(),
        text_index: 0,
        segment_count: 0,
        segments: Default::default(),
    };
    for segment in loads.iter().filter(|segment| segment.p_memsz != 0) {
        layout.add_segment(segment)?;
    }
    layout.find_text()?;
    match layout.machine {
        Machine::X86_64 => layout.check_map()?,
        Machine::Arm64 => {
            require(map_distance == 0, Rule::MapDistance)?;
            require(
                layout.entry.is_multiple_of(arm64::INSTRUCTION_SIZE),
                Rule::EntryPoint,
            )?;
        }
    }
    let text = layout.text();
    require(
        (text.address..text.address + text.file_size).contains(&layout.entry),
        Rule::EntryPoint,
    )?;
    // Segments that all name the same bytes could make a small file fill gigabytes when loaded.
    if loads.iter().map(|segment| segment.p_filesz).sum::<u64>() > file.len() as u64 {
        return Err(Error::unusable("the segments are larger than the file"));
    }
    Ok(layout)
}

impl Layout {
    pub fn machine(&self) -> Machine {
        self.machine
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments[..self.segment_count as usize]
    }

    pub fn text(&self) -> &Segment {
        &self.segments[self.text_index as usize]
    }

    /// The bytes of the text in the file that this layout came from.
    pub fn text_in<'a>(&self, file: &'a [u8]) -> &'a [u8] {
        &file[self.text_range()]
    }

    /// Where the text is in the file.
    pub fn text_range(&self) -> Range<usize> {
        let start = self.text().file_offset as usize;
        start..start + self.text().file_size as usize
    }

    /// The size of the text, rounded up to whole pages.
    pub fn text_pages_size(&self) -> usize {
        self.text().file_size.next_multiple_of(self.page_size) as usize
    }

    /// The size of the target map, which only x86-64 has.
    pub fn map_size(&self) -> usize {
        match self.machine {
            Machine::X86_64 => self.text_pages_size(),
            Machine::Arm64 => 0,
        }
    }

    fn pages(&self, segment: &Segment) -> Range<u64> {
        let start = segment.address - segment.address % self.page_size;
        start.into()
            ..(segment.address + segment.memory_size)
                .next_multiple_of(self.page_size)
                .into()
    }

    fn add_segment(&mut self, header: &ProgramHeader) -> Result<(), Rule> {
        require(self.segments().len() < MAX_SEGMENTS, Rule::SegmentCount)?;
        require(
            between_edges(header.p_vaddr..header.p_vaddr.saturating_add(header.p_memsz)),
            Rule::SegmentBounds,
        )?;
        require(
            header.p_flags & (PF_W | PF_X) != PF_W | PF_X,
            Rule::WritableText,
        )?;
        // The bounds make these casts exact.
        let segment = Segment {
            file_offset: header.p_offset,
            address: header.p_vaddr as u32,
            file_size: header.p_filesz as u32,
            memory_size: header.p_memsz as u32,
            flags: header.p_flags & (PF_R | PF_W | PF_X),
        };
        if let Some(previous) = self.segments().last() {
            require(
                self.pages(previous).end <= self.pages(&segment).start,
                Rule::SegmentOrder,
            )?;
        }
        self.segments[self.segment_count as usize] = segment;
        self.segment_count += 1;
        Ok(())
    }

    fn find_text(&mut self) -> Result<(), Rule> {
        let executable: Vec<_> = (0..self.segment_count)
            .filter(|index| self.segments[*index as usize].flags & PF_X != 0)
            .collect();
        let [index] = executable[..] else {
            return Err(Rule::TextSegment);
        };
        self.text_index = index;
        let text = self.text();
        require(
            text.address.is_multiple_of(self.page_size) && text.file_size == text.memory_size,
            Rule::TextSegment,
        )
    }

    fn check_map(&self) -> Result<(), Rule> {
        let (text, distance) = (self.pages(self.text()), u64::from(self.map_distance));
        let map = text.start + distance..text.end + distance;
        let is_clear_of_map = |pages: Range<u64>| pages.end <= map.start || map.end <= pages.start;
        require(
            self.map_distance.is_multiple_of(self.page_size)
                && self.map_distance < MAP_DISTANCE_LIMIT
                && between_edges(map.clone())
                && self
                    .segments()
                    .iter()
                    .all(|segment| is_clear_of_map(self.pages(segment))),
            Rule::TargetMap,
        )
    }
}

fn between_edges(range: Range<u64>) -> bool {
    EDGE_SIZE <= range.start && range.end <= SLOT_SIZE - EDGE_SIZE
}

/// Returns the mode and the map distance.
fn read_note(elf: &Elf) -> Result<(Mode, u32), Error> {
    let mut found = None;
    for segment in elf
        .program_headers()
        .filter(|segment| segment.p_type == PT_NOTE)
    {
        for note in elf.notes(&segment)? {
            if note.name == NOTE_NAME && note.n_type == NOTE_TYPE {
                require(found.replace(note.desc).is_none(), Rule::NoteFormat)?;
            }
        }
    }
    let Some(description) = found else {
        // An object file has no segments, and so no note, whatever built it.
        let is_linked = elf.header.e_phnum != 0;
        return Err(if is_linked {
            Rule::Note
        } else {
            Rule::StaticExecutable
        }
        .into());
    };
    // A later version may have more words.
    let (words, rest) = description.as_chunks();
    require(
        words
            .first()
            .is_none_or(|word| u32::from_le_bytes(*word) == ABI_VERSION),
        Rule::AbiVersion,
    )?;
    let ([_version, mode, map_distance], []) = (words, rest) else {
        return Err(Rule::NoteFormat.into());
    };
    let mut modes = [Mode::Full, Mode::StoresOnly].into_iter();
    let mode = modes.find(|known| *known as u32 == u32::from_le_bytes(*mode));
    Ok((mode.ok_or(Rule::Mode)?, u32::from_le_bytes(*map_distance)))
}

/// Nothing would apply a relocation, so one is no danger, but the program would not work. A
/// stores-only program applies its own, with stores that are confined like any other.
fn is_static_executable(elf: &Elf, mode: Mode) -> bool {
    let has_relocations = elf.section_headers().any(|section| {
        matches!(section.sh_type, SHT_REL | SHT_RELA)
            && section.sh_flags & u64::from(SHF_ALLOC) != 0
            && section.sh_size != 0
    });
    let has = |kind| elf.program_headers().any(|segment| segment.p_type == kind);
    let is_fixed = elf.header.e_type == ET_EXEC && !has(PT_DYNAMIC) && !has_relocations;
    !has(PT_INTERP)
        && match mode {
            Mode::Full => is_fixed,
            Mode::StoresOnly => elf.header.e_type == ET_DYN,
        }
}
