//! Reads only those parts of a file that are needed.
//!
//! The library takes a whole file. So an [`Image`] is as long as the file, but is zero, and costs no
//! memory, outside the ranges that were read. Mapping the file would be simpler, but then another
//! process could change the text between two checks, or kill us by truncating it.

use crate::budget::{Budget, Share};
use crate::text::size_in_units;
use lfi_verifier::{Elf, Error};
use memmap2::{Advice, MmapMut, MmapOptions};
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

const MAX_FILE_SIZE: usize = 2 << 30;
const PAGE_SIZE: usize = 4 << 10;
const HUGE_PAGE_SIZE: usize = 2 << 20;

pub struct Input<'a> {
    file: File,
    size: usize,
    budget: &'a Budget,
}

/// A job may have only one at a time, since each holds a share of the budget.
pub struct Image<'a> {
    pub bytes: MmapMut,
    input: &'a Input<'a>,
    ranges: Vec<Range<usize>>,
    _share: Share<'a>,
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, budget: &'a Budget) -> Result<Self, Error> {
        // Opening a device can have effects, so look first. The path may then change, so look again.
        regular_file_size(&path.metadata().map_err(unreadable)?)?;
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(path)
            .map_err(unreadable)?;
        let size = regular_file_size(&file.metadata().map_err(unreadable)?)?;
        Ok(Self { file, size, budget })
    }

    /// The part of a range that is in the file.
    pub fn clip(&self, offset: u64, size: u64) -> Range<usize> {
        let clip = |offset: u64| offset.min(self.size as u64) as usize;
        clip(offset)..clip(offset.saturating_add(size))
    }

    /// A few bytes, or fewer at the end of the file.
    pub fn peek(&self, offset: u64, size: usize) -> Result<Vec<u8>, Error> {
        let range = self.clip(offset, size as u64);
        let mut bytes = vec![0; range.len()];
        self.fill(&mut bytes, range.start)?;
        Ok(bytes)
    }

    /// An image with all that [`lfi_verifier::read_layout`] reads.
    pub fn read_structure(&self) -> Result<Image<'_>, Error> {
        if self.size > MAX_FILE_SIZE {
            return Err(Error::unusable("larger than the limit of 2 GiB"));
        }
        // The header leads to the tables, and those lead to the notes.
        let start = self.read(vec![self.clip(0, PAGE_SIZE as u64)], 0)?;
        start.with_structure()?.with_structure()
    }

    fn read(&self, ranges: Vec<Range<usize>>, working_memory: usize) -> Result<Image<'_>, Error> {
        let pages = |range: &Range<usize>| range.end.div_ceil(PAGE_SIZE) - range.start / PAGE_SIZE;
        let needed = ranges.iter().map(pages).sum::<usize>() * PAGE_SIZE + working_memory;
        let share = self.budget.take(needed).ok_or_else(|| {
            Error::unusable(format!(
                "checking it takes at least {} of memory, but --max-memory is {}",
                size_in_units(needed),
                size_in_units(self.budget.total)
            ))
        })?;
        let mut bytes = (MmapOptions::new().len(self.size).no_reserve_swap())
            .map_anon()
            .map_err(|_| unreadable(ErrorKind::OutOfMemory.into()))?;
        // The demangler's child needs none of this, and a stray header must not cost a huge page.
        _ = bytes.advise(Advice::DontFork);
        _ = bytes.advise(Advice::NoHugePage);
        for range in &ranges {
            if range.len() >= HUGE_PAGE_SIZE {
                // Faults on small pages would take longer than the check.
                _ = bytes.advise_range(Advice::HugePage, range.start, range.len());
            }
            self.fill(&mut bytes[range.clone()], range.start)?;
        }
        Ok(Image {
            bytes,
            input: self,
            ranges,
            _share: share,
        })
    }

    fn fill(&self, bytes: &mut [u8], offset: usize) -> Result<(), Error> {
        let result = self.file.read_exact_at(bytes, offset as u64);
        result.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => changed(),
            _ => unreadable(error),
        })
    }
}

impl Image<'_> {
    pub fn holds(&self, range: &Range<usize>) -> bool {
        let covers = |read: &Range<usize>| read.start <= range.start && range.end <= read.end;
        range.is_empty() || self.ranges.iter().any(covers)
    }

    /// Adds ranges of the file, and sets aside the memory that work on them will take. It starts
    /// afresh, so as not to hold one share while it waits for a larger.
    pub fn with(self, more: &[Range<usize>], working_memory: usize) -> Result<Self, Error> {
        let mut ranges = self.ranges.clone();
        ranges.extend(more.iter().filter(|range| !self.holds(range)).cloned());
        if ranges == self.ranges && working_memory == 0 {
            return Ok(self);
        }
        let input = self.input;
        drop(self);
        input.read(ranges, working_memory)
    }

    fn with_structure(self) -> Result<Self, Error> {
        let ranges = Elf::parse(&self.bytes)?.structure_ranges();
        self.with(&ranges, 0)
    }
}

pub fn changed() -> Error {
    Error::unusable("changed while it was being read")
}

fn unreadable(error: io::Error) -> Error {
    Error::unusable(format!("cannot read: {error}"))
}

fn regular_file_size(metadata: &Metadata) -> Result<usize, Error> {
    match metadata.len() {
        _ if metadata.is_dir() => Err(Error::unusable("is a directory")),
        _ if !metadata.is_file() => Err(Error::unusable("not a regular file")),
        size => Ok(size as usize),
    }
}
