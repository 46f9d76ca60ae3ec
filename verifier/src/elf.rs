//! Reads the tables of an ELF file in place, without judging them.

use crate::{Error, Machine};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::note::{Note, NoteDataIterator};
use goblin::elf64::header::{self, Header};
use goblin::elf64::program_header::{PT_NOTE, ProgramHeader, SIZEOF_PHDR};
use goblin::elf64::section_header::{SIZEOF_SHDR, SectionHeader};
use scroll::{LE, Pread, ctx::TryFromCtx};
use std::ops::Range;

pub const HEADER_SIZE: usize = header::SIZEOF_EHDR;
const MAX_PROGRAM_HEADERS: u16 = 256;
const MAX_NOTE_SEGMENT_SIZE: u64 = 64 << 10;

pub struct Elf<'a> {
    file: &'a [u8],
    pub header: Header,
    pub machine: Machine,
    program_headers: &'a [u8],
    section_headers: &'a [u8],
}

/// Which processor a header says that the file is for.
pub fn machine(header: &Header) -> Result<Machine, Error> {
    match header.e_machine {
        header::EM_X86_64 => Ok(Machine::X86_64),
        header::EM_AARCH64 => Ok(Machine::Arm64),
        other => Err(Error::unusable(format!(
            "built for another processor ({}), not for x86-64 or ARM64",
            header::machine_to_str(other)
        ))),
    }
}

/// Reads the header, which needs only the first [`HEADER_SIZE`] bytes of a file.
pub fn read_header(file: &[u8]) -> Result<Header, Error> {
    if !file.starts_with(header::ELFMAG) {
        return Err(Error::unusable("not an ELF file"));
    }
    if file.len() < HEADER_SIZE {
        return Err(truncated("the ELF header"));
    }
    if file[header::EI_CLASS] != header::ELFCLASS64 || file[header::EI_DATA] != header::ELFDATA2LSB
    {
        return Err(Error::unusable("not a 64-bit little-endian ELF file"));
    }
    file.pread_with(0, LE)
        .map_err(|_| malformed("the ELF header"))
}

impl<'a> Elf<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let header = read_header(file)?;
        let machine = machine(&header)?;
        if header.e_phnum > MAX_PROGRAM_HEADERS {
            return Err(Error::unusable(format!(
                "more than {MAX_PROGRAM_HEADERS} program headers"
            )));
        }
        let table = |offset, count: u16, entry_size: u16, expected_size, what| match count {
            0 => Ok(&[][..]),
            _ if usize::from(entry_size) != expected_size => Err(malformed(what)),
            _ => range(file, offset, u64::from(count) * u64::from(entry_size), what),
        };
        Ok(Self {
            file,
            program_headers: table(
                header.e_phoff,
                header.e_phnum,
                header.e_phentsize,
                SIZEOF_PHDR,
                "the program header table",
            )?,
            section_headers: table(
                header.e_shoff,
                header.e_shnum,
                header.e_shentsize,
                SIZEOF_SHDR,
                "the section header table",
            )?,
            header,
            machine,
        })
    }

    /// The parts of the file that [`crate::read_layout`] reads, so that a caller can leave the rest
    /// unread. The notes are listed only once the program headers are there to say where they are.
    /// An empty range may lie anywhere.
    pub fn structure_ranges(&self) -> Vec<Range<usize>> {
        let notes = (self.program_headers())
            .filter(|segment| segment.p_type == PT_NOTE)
            .filter(|segment| segment.p_filesz <= MAX_NOTE_SEGMENT_SIZE)
            .filter_map(|segment| Some((segment.p_offset, self.segment(&segment).ok()?.len())));
        let tables = [
            (0, HEADER_SIZE),
            (self.header.e_phoff, self.program_headers.len()),
            (self.header.e_shoff, self.section_headers.len()),
        ];
        (tables.into_iter().chain(notes))
            .map(|(offset, size)| offset as usize..offset as usize + size)
            .collect()
    }

    pub fn program_headers(&self) -> impl Iterator<Item = ProgramHeader> {
        entries(self.program_headers)
    }

    pub fn section_headers(&self) -> impl Iterator<Item = SectionHeader> {
        entries(self.section_headers)
    }

    pub fn segment(&self, segment: &ProgramHeader) -> Result<&'a [u8], Error> {
        range(self.file, segment.p_offset, segment.p_filesz, "a segment")
    }

    pub fn section(&self, section: &SectionHeader) -> Result<&'a [u8], Error> {
        range(self.file, section.sh_offset, section.sh_size, "a section")
    }

    pub fn notes(&self, segment: &ProgramHeader) -> Result<Vec<Note<'a>>, Error> {
        if segment.p_filesz > MAX_NOTE_SEGMENT_SIZE {
            return Err(Error::unusable("a note segment is larger than 64 KiB"));
        }
        let data = self.segment(segment)?;
        let ctx = (
            segment.p_align as usize,
            Ctx::new(Container::Big, Endian::Little),
        );
        NoteDataIterator {
            data,
            size: data.len(),
            offset: 0,
            ctx,
        }
        .collect::<Result<_, _>>()
        .map_err(|_| malformed("a note"))
    }
}

/// The entries of a table. goblin's structures have the sizes that they have in a file.
pub fn entries<'a, T>(table: &'a [u8]) -> impl Iterator<Item = T>
where
    T: TryFromCtx<'a, Endian, Error = scroll::Error>,
{
    table
        .chunks_exact(size_of::<T>())
        .map(|entry| entry.pread_with(0, LE).expect("the entry is whole"))
}

fn range<'a>(file: &'a [u8], offset: u64, size: u64, what: &str) -> Result<&'a [u8], Error> {
    let from = |offset| file.get(usize::try_from(offset).ok()?..);
    from(offset)
        .and_then(|rest| rest.get(..usize::try_from(size).ok()?))
        .ok_or_else(|| truncated(what))
}

fn truncated(what: &str) -> Error {
    Error::unusable(format!("truncated: {what} runs past the end of the file"))
}

pub fn malformed(what: &str) -> Error {
    Error::unusable(format!("{what} is malformed"))
}
