//! Searches DWARF's line tables for many addresses at once.
//!
//! A general reader follows references from `.debug_info`, by which a hostile file can have one table
//! read a million times. This reads `.debug_line` once, from start to end, and keeps no rows.

use crate::report::{Finding, Source};
use crate::text::shortened;
use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, EndianSlice, IncompleteLineProgram,
    LineInstruction, LineProgramHeader, LineRow, LittleEndian, Reader,
};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

const ADDRESS_SIZE: u8 = 8;
const MAX_HEADER_SIZE: usize = 256 << 10;
const MAX_NAME_SIZE: usize = 1024;

/// Each byte of a table's header can name a file, in a list that grows by doubling.
pub fn working_memory(tables_size: usize) -> usize {
    2 * tables_size.min(MAX_HEADER_SIZE) * size_of::<gimli::FileEntry<Bytes>>()
}

/// `tables` is `.debug_line`, and `strings` is `.debug_line_str`.
pub fn search(tables: &[u8], strings: &[u8], findings: &mut [Finding]) {
    let addresses = (findings.iter().enumerate())
        .filter_map(|(index, finding)| Some((finding.address?.into(), index)));
    let mut sought: BTreeSet<(u64, usize)> = addresses.collect();
    let mut rest = Bytes::new(tables, LittleEndian);
    while !sought.is_empty()
        && let Ok(table) = next_table(&mut rest)
    {
        let Some(table) = table else { continue };
        // A damaged table spoils only itself.
        _ = for_each_row(table, |header, row, end| {
            while let Some(&(address, index)) = sought.range((row.address(), 0)..(end, 0)).next() {
                sought.remove(&(address, index));
                findings[index].source = source_of(header, row, strings);
            }
        });
    }
}

/// `None` for one that is damaged, or whose header is too large.
fn next_table<'a>(rest: &mut Bytes<'a>) -> gimli::Result<Option<IncompleteLineProgram<Bytes<'a>>>> {
    let section = DebugLine::from(*rest);
    let (length, format) = rest.read_initial_length()?;
    let mut fields = rest.split(length)?;
    if fields.read_u16()? >= 5 {
        fields.skip(2)?; // the sizes of an address and of a segment selector
    }
    if fields.read_length(format)? > MAX_HEADER_SIZE {
        return Ok(None);
    }
    let table = section.program(DebugLineOffset(0), ADDRESS_SIZE, None, None);
    Ok(table.ok())
}

/// Gives `visit` each row that covers some addresses, and the end of those.
fn for_each_row<'a>(
    mut table: IncompleteLineProgram<Bytes<'a>>,
    mut visit: impl FnMut(&LineProgramHeader<Bytes<'a>>, &LineRow, u64),
) -> gimli::Result<()> {
    let mut instructions = table.header().instructions();
    let (mut row, mut previous) = (LineRow::new(table.header()), None::<LineRow>);
    while let Some(instruction) = instructions.next_instruction(table.header())? {
        // No compiler defines files here, and they would take memory without limit.
        if matches!(instruction, LineInstruction::DefineFile(_))
            || !row.execute(instruction, &mut table)?
        {
            continue;
        }
        if let Some(previous) = previous.filter(|previous| previous.address() < row.address()) {
            visit(table.header(), &previous, row.address());
        }
        previous = (!row.end_sequence()).then_some(row);
        row.reset(table.header());
    }
    Ok(())
}

fn source_of(header: &LineProgramHeader<Bytes>, row: &LineRow, strings: &[u8]) -> Option<Source> {
    let file = row.file(header)?;
    // Directory 0 is where the compiler ran. Before DWARF 5 the table does not name it.
    let own_directory = file
        .directory(header)
        .filter(|_| file.directory_index() != 0);
    let parts = [header.directory(0), own_directory, Some(file.path_name())];
    let mut path = PathBuf::new();
    for part in parts.into_iter().flatten() {
        let start = match part {
            AttributeValue::String(name) => name.slice(),
            AttributeValue::DebugLineStrRef(offset) => strings.get(offset.0..)?,
            _ => return None,
        };
        let mut names = start[..start.len().min(MAX_NAME_SIZE)].split(|byte| *byte == 0);
        path.push(OsStr::from_bytes(names.next()?));
    }
    Some(Source {
        path: shortened(&path),
        line: i32::try_from(row.line()?.get()).ok()? as u32,
    })
}

#[cfg(test)]
mod tests {
    use super::{Finding, search};
    use goblin::elf::Elf;
    use lfi_verifier::Rule;
    use std::process::Command;

    /// A panic would end the command, and so lose the verdicts on other files.
    #[test]
    fn damaged_tables_cause_no_panic() {
        let directory = tempfile::tempdir().unwrap();
        let source = directory.path().join("lines.s");
        std::fs::write(&source, "nop\n.zero 300\nnop\n\n\nret\n").unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for version in ["3", "5"] {
            let output = Command::new("llvm-mc-19")
                .args([
                    "-triple=x86_64",
                    "-filetype=obj",
                    "-g",
                    "-dwarf-version",
                    version,
                ])
                .arg(&source)
                .output();
            let file = output.expect("cannot run llvm-mc-19").stdout;
            let elf = Elf::parse(&file).unwrap();
            let mut sections = elf.section_headers.iter();
            let section = sections.find(|it| &elf.shdr_strtab[it.sh_name] == ".debug_line");
            let sound = &file[section.unwrap().file_range().unwrap()];
            let lines = |tables: &[u8]| {
                let mut findings = [0, 301, 302].map(|at| Finding::new(Rule::Memory, Some(at)));
                search(tables, b"name\0", &mut findings);
                findings.map(|finding| Some(finding.source?.line))
            };
            assert_eq!(lines(sound), [Some(1), Some(3), Some(6)]);
            for _ in 0..100_000 {
                let mut tables = sound.repeat(2);
                for _ in 0..random.u8(1..5) {
                    let byte = [0, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..5)];
                    let run = tables[random.usize(..sound.len())..].iter_mut();
                    run.take(1 << random.u8(..4)).for_each(|it| *it = byte);
                }
                lines(&tables);
            }
        }
    }
}
