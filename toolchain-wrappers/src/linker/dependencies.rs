//! `--dependency-file`, for a link in which LLD would list temporary files in place of the user's.

use super::Link;
use super::command_line::last_value;
use crate::tool::{Failure, about};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Rule {
    path: PathBuf,
    text: Vec<u8>,
}

impl Rule {
    /// Takes the option out of such a link.
    pub fn take_from(link: &mut Link, output: &Path) -> Option<Self> {
        let path = last_value(&link.items, "dependency-file")?.into();
        if !link.is_shared() && !link.library.is_library && !link.generates_code() {
            return None;
        }
        link.items.retain(|item| item.name() != "dependency-file");
        let inputs: Vec<_> = link.files().map(escaped).collect();
        let mut text = [&escaped(output)[..], b": ", &inputs.join(&b' '), b"\n"].concat();
        for input in inputs {
            text.extend(input.iter().chain(b":\n"));
        }
        Some(Rule { path, text })
    }

    pub fn write(&self) -> Result<(), Failure> {
        std::fs::write(&self.path, &self.text).map_err(about(&self.path))
    }
}

/// As `make` reads it.
fn escaped(path: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' ' | b'#' => text.extend([b'\\', byte]),
            b'$' => text.extend(b"$$"),
            _ => text.push(byte),
        }
    }
    text
}
