//! Names the function of each violation, in one pass over the sorted symbols.

use super::MAX_SECTION_SIZE;
use crate::input::Input;
use crate::report::{Finding, Function};
use goblin::elf64::section_header::{SHF_EXECINSTR, SHT_SYMTAB, SectionHeader};
use lfi_verifier::{Elf, functions_around};
use std::sync::Arc;

/// Each section that has a violation costs a pass, and a hostile file can have 65,535.
const MAX_PASSES: usize = 16;
/// For a growing copy of the table, and then for sorting it.
const MEMORY_PER_TABLE_BYTE: usize = 3;

pub fn add_functions(input: &Input, findings: &mut [Finding]) -> Option<()> {
    let structure = input.read_structure().ok()?;
    let elf = Elf::parse(&structure.bytes).ok()?;
    let table = (elf.section_headers()).find(|section| section.sh_type == SHT_SYMTAB)?;
    let names = elf.section_headers().nth(table.sh_link as usize)?;
    if table.sh_size.max(names.sh_size) > MAX_SECTION_SIZE {
        return None;
    }
    let ranges = [table, names].map(|section| input.clip(section.sh_offset, section.sh_size));
    let working_memory = MEMORY_PER_TABLE_BYTE * ranges[0].len();
    let image = structure.with(&ranges, working_memory).ok()?;

    let elf = Elf::parse(&image.bytes).ok()?;
    let holds_code = |section: &SectionHeader| section.sh_flags & u64::from(SHF_EXECINSTR) != 0;
    let passes = elf
        .section_headers()
        .filter(holds_code)
        .filter_map(|section| {
            let first_from = |limit| findings.partition_point(|it| address_of(it) < limit);
            let end = section.sh_addr.saturating_add(section.sh_size);
            Some(first_from(section.sh_addr)..first_from(end)).filter(|range| !range.is_empty())
        });
    for range in passes.take(MAX_PASSES).collect::<Vec<_>>() {
        add_in_section(&image.bytes, &mut findings[range]);
    }
    Some(())
}

fn address_of(finding: &Finding) -> u64 {
    finding.address.unwrap_or(0).into()
}

fn add_in_section(file: &[u8], findings: &mut [Finding]) -> Option<()> {
    let mut functions = functions_around(file, address_of(findings.first()?))?.peekable();
    let mut current = None;
    for finding in findings {
        let address = address_of(finding);
        while let Some((start, _, symbol)) = functions.next_if(|(start, ..)| *start <= address) {
            current = Some((start, Arc::<str>::from(symbol)));
        }
        let named = current.as_ref().filter(|(_, symbol)| !symbol.is_empty());
        finding.function = named.map(|(start, symbol)| Function {
            symbol: symbol.clone(),
            name: symbol.clone(),
            offset: address - start,
        });
    }
    Some(())
}

/// Demangles all of a file's names at once, since each call starts a process.
pub fn demangle(findings: &mut [Finding]) {
    let mut functions: Vec<_> = findings
        .iter_mut()
        .flat_map(|it| &mut it.function)
        .collect();
    let runs: Vec<_> = (functions.chunk_by_mut(|one, next| one.symbol == next.symbol)).collect();
    let symbols: Vec<&str> = runs.iter().map(|run| &*run[0].symbol).collect();
    // No symbol holds a zero byte.
    let Some(names) = lfi_demangle::demangle(&symbols.join("\0")) else {
        return;
    };
    for (run, name) in runs
        .into_iter()
        .zip(names.split('\0').map(Arc::<str>::from))
    {
        run.iter_mut().for_each(|it| it.name = name.clone());
    }
}
