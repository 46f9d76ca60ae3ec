//! Compiles each architecture's allowlist from text into the decoder's lookup tables. The README.md
//! beside the text describes it. A malformed row, or two rows that claim one encoding, stop the build.

mod arm64;
#[allow(dead_code)]
#[path = "../src/class.rs"]
mod class;
mod x86_64;

use std::collections::HashMap;
use std::hash::Hash;
use std::{env, fs, path::Path};

type Result<T> = std::result::Result<T, String>;

fn unknown<T>(word: &str) -> Result<T> {
    Err(format!("cannot read '{word}'"))
}

/// The class as a set of one.
fn class_named(name: &str) -> Option<u8> {
    let class = class::Class::ALL.iter().find(|class| class.name() == name);
    class.map(|class| class.bit())
}

/// Gives `add` each line of a table that is neither blank nor a comment.
fn read_table(architecture: &str, table: &str, mut add: impl FnMut(&str) -> Result<()>) {
    let path = format!("src/{architecture}/allowlist/{table}.txt");
    println!("cargo::rerun-if-changed={path}");
    let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    for (number, line) in (1..).zip(text.lines()) {
        if !line.trim().is_empty()
            && !line.starts_with('#')
            && let Err(error) = add(line)
        {
            panic!("{path}:{number}: {error}");
        }
    }
}

fn write(name: &str, contents: &[u8]) {
    let directory = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&directory).join(name), contents).expect("cannot write a lookup table");
}

/// Numbers distinct values in order of arrival.
struct Pool<T> {
    values: Vec<T>,
    numbers: HashMap<T, u16>,
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn starting_with(first: T) -> Self {
        Self {
            values: vec![first.clone()],
            numbers: HashMap::from([(first, 0)]),
        }
    }

    fn number(&mut self, value: T) -> u16 {
        *self.numbers.entry(value.clone()).or_insert_with(|| {
            self.values.push(value);
            u16::try_from(self.values.len() - 1).expect("too many table entries")
        })
    }
}

fn main() {
    x86_64::compile();
    arm64::compile();
}
