//! The options that make a library, and how they get from the compiler role to the linker role.

use crate::response_file;
use crate::scratch::Scratch;
use crate::tool::{Failure, about};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

const LIBRARY: &str = "-flfi-library";
const EXPORT: &str = "-flfi-export=";
const IMPORT: &str = "-flfi-import=";
/// Names a file of these options. They may be too long for a variable, and with `-Xlinker` a
/// compiler would link even when it has no input.
const FILE_VARIABLE: &str = "LFI_CLANG_LIBRARY";

#[derive(Default)]
pub struct LibraryOptions {
    pub is_library: bool,
    pub exports: BTreeSet<String>,
    pub imports: BTreeSet<String>,
}

impl LibraryOptions {
    /// Returns whether `flag` is one of these options.
    pub fn take(&mut self, flag: &str) -> Result<bool, Failure> {
        let (set, list) = if let Some(list) = flag.strip_prefix(EXPORT) {
            (&mut self.exports, list)
        } else if let Some(list) = flag.strip_prefix(IMPORT) {
            (&mut self.imports, list)
        } else {
            self.is_library |= flag == LIBRARY;
            return Ok(flag == LIBRARY);
        };
        for name in list.split(',').map(str::trim) {
            if !is_symbol_name(name) {
                return Err(format!("{flag}: '{name}' is not the name of a symbol").into());
            }
            set.insert(name.into());
        }
        Ok(true)
    }

    pub fn check_for_link(&self) -> Result<(), Failure> {
        if !self.is_library && self.exports.len() + self.imports.len() > 0 {
            return Err(format!("-flfi-export and -flfi-import need {LIBRARY}").into());
        }
        Ok(())
    }

    pub fn send(&self, compiler: &mut Command, scratch: &Scratch) -> Result<(), Failure> {
        if self.is_library {
            let exports = self.exports.iter().map(|name| format!("{EXPORT}{name}"));
            let imports = self.imports.iter().map(|name| format!("{IMPORT}{name}"));
            let flags = response_file::join(exports.chain(imports));
            compiler.env(FILE_VARIABLE, scratch.write("library-options", &flags)?);
        }
        Ok(())
    }

    pub fn receive() -> Result<Self, Failure> {
        let mut options = LibraryOptions::default();
        if let Some(path) = std::env::var_os(FILE_VARIABLE) {
            options.is_library = true;
            let flags = std::fs::read(&path).map_err(about(Path::new(&path)))?;
            for flag in response_file::split(&flags) {
                options.take(&flag.to_string_lossy())?;
            }
        }
        Ok(options)
    }
}

/// Whether assembly can spell `name` between quotes. After an `@` would come a version.
pub fn is_symbol_name(name: &str) -> bool {
    let is_special = |it: char| it.is_control() || "\"\\@\u{fffd}".contains(it);
    !name.is_empty() && !name.contains(is_special)
}
