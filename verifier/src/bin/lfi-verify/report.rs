//! All that is known about one file, for any format to print.

use lfi_verifier::{Machine, Rule};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Report {
    pub path: PathBuf,
    pub machine: Option<Machine>,
    /// What the file is, if that alone keeps it out of a sandbox.
    pub kind: Option<&'static str>,
    /// Why there is no verdict.
    pub unusable: Option<String>,
    /// By ascending address.
    pub findings: Vec<Finding>,
    pub has_more: bool,
}

/// A violation, and what describes it.
pub struct Finding {
    pub rule: Rule,
    pub address: Option<u32>,
    pub instruction: Option<Instruction>,
    pub function: Option<Function>,
    pub source: Option<Source>,
}

pub struct Instruction {
    pub text: String,
    pub bytes: Vec<u8>,
}

pub struct Function {
    pub symbol: Arc<str>,
    /// The symbol, demangled.
    pub name: Arc<str>,
    /// Of the instruction, from the symbol.
    pub offset: u64,
}

pub struct Source {
    pub path: PathBuf,
    pub line: u32,
}

impl Report {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            machine: None,
            kind: None,
            unusable: None,
            findings: Vec::new(),
            has_more: false,
        }
    }

    pub fn status(&self) -> u8 {
        match self.unusable {
            Some(_) => crate::STATUS_FAILED,
            None => u8::from(!self.findings.is_empty()),
        }
    }
}

impl Finding {
    pub fn new(rule: Rule, address: Option<u32>) -> Self {
        Self {
            rule,
            address,
            instruction: None,
            function: None,
            source: None,
        }
    }
}
