//! Reads the symbols of a library's inputs, and of its trial link.

use crate::linker::input::{self, Kind};
use crate::tool::{Failure, about};
use object::elf::{STV_DEFAULT, STV_PROTECTED};
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind, SymbolSection};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// A damaged file is for LLD to report.
fn for_each_symbol(file: &[u8], mut visit: impl FnMut(String, ElfSymbol64<LittleEndian>)) {
    if let Ok(file) = ElfFile64::parse(file) {
        for symbol in file.symbols() {
            let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
            visit(name.into_owned(), symbol);
        }
    }
}

/// What the user's objects and archives hold, whether or not the link will take it.
#[derive(Default)]
pub struct Inputs {
    /// Each global symbol, and the first file that defines it.
    pub defined: HashMap<String, String>,
    /// What `LFI_IMPORT` declares.
    pub marked: BTreeSet<String>,
}

impl Inputs {
    pub fn add(&mut self, path: &Path) -> Result<(), Failure> {
        let name = path.display();
        if input::kind_of(path) == Kind::Archive {
            for member in input::members(path)? {
                let name = format!("{name}({})", member.name.display());
                self.add_object(&name, &member.contents);
            }
        } else if path.is_file() {
            let contents = std::fs::read(path).map_err(about(path))?;
            self.add_object(&name.to_string(), &contents);
        }
        Ok(())
    }

    fn add_object(&mut self, file: &str, contents: &[u8]) {
        for_each_symbol(contents, |name, symbol| {
            if symbol.is_undefined() {
                if symbol.elf_symbol().st_visibility() == STV_PROTECTED {
                    self.marked.insert(name);
                }
            } else if symbol.is_global() {
                self.defined.entry(name).or_insert_with(|| file.into());
            }
        });
    }
}

/// The symbols of a linked file, defined or not, to which some input gave a visibility.
pub fn with_visibility(path: &Path) -> Result<BTreeSet<String>, Failure> {
    let mut names = BTreeSet::new();
    let contents = std::fs::read(path).map_err(about(path))?;
    for_each_symbol(&contents, |name, symbol| {
        if symbol.elf_symbol().st_visibility() != STV_DEFAULT {
            names.insert(name);
        }
    });
    Ok(names)
}

pub struct Definition {
    /// LLD makes a symbol local if it is hidden, by its source or by an option.
    pub is_global: bool,
    pub kind: SymbolKind,
    pub is_absolute: bool,
}

/// What a linked file defines. Where symbols share a name, the last holds, and so a global one.
pub fn definitions(path: &Path) -> Result<HashMap<String, Definition>, Failure> {
    let mut definitions = HashMap::new();
    let contents = std::fs::read(path).map_err(about(path))?;
    for_each_symbol(&contents, |name, symbol| {
        if !symbol.is_undefined() {
            let definition = Definition {
                is_global: symbol.is_global(),
                kind: symbol.kind(),
                is_absolute: symbol.section() == SymbolSection::Absolute,
            };
            definitions.insert(name, definition);
        }
    });
    Ok(definitions)
}
