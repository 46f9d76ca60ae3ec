//! Names addresses for a message, a backtrace or a profiler. No verdict depends on this.

use crate::elf::{Elf, entries};
use goblin::elf64::section_header::{SHF_EXECINSTR, SHT_SYMTAB};
use goblin::elf64::sym::{STB_GLOBAL, STT_FUNC, STT_NOTYPE, Sym, st_bind, st_type};

/// The C interface's message must have room for this much of a name, and then for the rule.
const MAX_PRINTED_SIZE: usize = 720;
/// Escaping can make a byte six.
const MAX_ESCAPED_BYTES: usize = MAX_PRINTED_SIZE / 6;
/// A backtrace searches the table once for each frame.
const MAX_SYMBOLS: usize = 1 << 20;

/// The functions and labels of the section of code that holds `address`, and the table of names.
fn symbols_around(file: &[u8], address: u64) -> Option<(impl Iterator<Item = Sym>, &[u8])> {
    let elf = Elf::parse(file).ok()?;
    let table = elf
        .section_headers()
        .find(|section| section.sh_type == SHT_SYMTAB)?;
    let names = elf
        .section(&elf.section_headers().nth(table.sh_link as usize)?)
        .ok()?;
    let section = elf.section_headers().position(|section| {
        section.sh_flags & u64::from(SHF_EXECINSTR) != 0
            && address
                .checked_sub(section.sh_addr)
                .is_some_and(|offset| offset < section.sh_size)
    })?;
    // ARM64's `$x` and `$d` only mark where code and data start.
    let is_marker = |symbol: &Sym| {
        matches!(
            names.get(symbol.st_name as usize..),
            Some([b'$', b'x' | b'd', 0 | b'.', ..])
        )
    };
    let symbols = entries::<Sym>(elf.section(&table).ok()?)
        .take(MAX_SYMBOLS)
        .filter(|symbol| matches!(st_type(symbol.st_info), STT_FUNC | STT_NOTYPE))
        .filter(move |symbol| usize::from(symbol.st_shndx) == section && !is_marker(symbol));
    Some((symbols, names))
}

fn name_of(symbol: &Sym, names: &[u8]) -> Option<String> {
    let rest = names.get(symbol.st_name as usize..)?;
    let bytes = || rest.iter().take_while(|byte| **byte != 0);
    // A C++ name is long, and can be demangled only if it is whole.
    let is_plain = bytes().take(MAX_PRINTED_SIZE).all(u8::is_ascii_graphic);
    let limit = if is_plain && rest.starts_with(b"_Z") {
        MAX_PRINTED_SIZE
    } else {
        MAX_ESCAPED_BYTES
    };
    let size = bytes().take(limit).count();
    let ellipsis = bytes().nth(limit).map_or("", |_| "...");
    Some(format!(
        "{}{ellipsis}",
        String::from_utf8_lossy(&rest[..size])
    ))
}

/// The function that holds `address`, or else the last label before it, and the offset from there.
pub fn function_at(file: &[u8], address: u64) -> Option<(String, u64)> {
    let (symbols, names) = symbols_around(file, address)?;
    let symbol = symbols
        .filter(|symbol| symbol.st_value <= address)
        .max_by_key(|symbol| (address - symbol.st_value < symbol.st_size, symbol.st_value))?;
    Some((name_of(&symbol, names)?, address - symbol.st_value))
}

/// The address, size and name of each function in the section that holds `address`, in order. A
/// label outside every function reaches to the next symbol.
pub fn functions_around(
    file: &[u8],
    address: u64,
) -> Option<impl Iterator<Item = (u64, u64, String)>> {
    let (mut symbols, names) = symbols_around(file, address)?;
    // A host that is short of memory must not abort.
    let mut symbols = symbols.try_fold(Vec::new(), |mut all: Vec<Sym>, symbol| {
        all.try_reserve(1).ok()?;
        all.push(symbol);
        Some(all)
    })?;
    // Of several names for one address, the one with a size stays, and then the global one.
    symbols.sort_unstable_by_key(|symbol| {
        (
            symbol.st_value,
            !symbol.st_size,
            st_bind(symbol.st_info) != STB_GLOBAL,
            symbol.st_name,
        )
    });
    symbols.dedup_by(|next, kept| next.st_value - kept.st_value < kept.st_size.max(1));
    let mut symbols = symbols.into_iter().peekable();
    Some(std::iter::from_fn(move || {
        let symbol = symbols.next()?;
        let size = match (symbol.st_size, symbols.peek()) {
            (0, Some(next)) => next.st_value - symbol.st_value,
            (size, _) => size,
        };
        let name = name_of(&symbol, names).unwrap_or_default();
        Some((symbol.st_value, size, name))
    }))
}
