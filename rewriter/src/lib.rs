//! Inserts sandbox guards into GNU assembly text.
//!
//! The rewriter is not trusted: the verifier checks whatever comes out of it. Its duty is that the
//! program still computes the same thing, and that what cannot be confined is reported at its source.

mod arm64;
mod error;
mod flow;
mod input;
mod llvm_mc;
mod normalise;
mod source;
mod x86_64;

pub use error::{Error, Problem, printable};
pub use input::read_input;
pub use llvm_mc::LlvmMc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Architecture {
    #[value(name = "x86_64")]
    X86_64,
    #[value(name = "aarch64", alias = "arm64")]
    Arm64,
}

impl Architecture {
    /// The registers that a compiler should leave alone. Code that uses them works, but slowly.
    pub fn reserved_registers(self) -> &'static [&'static str] {
        match self {
            Architecture::X86_64 => &[],
            Architecture::Arm64 => &arm64::RESERVED_NAMES,
        }
    }
}

/// How far ARM64 guards are optimised. Each level includes those before it. x86-64 has only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// A guard instruction before each access.
    Plain,
    /// Guards folded into addressing modes.
    Folded,
    /// Guards shared within a block, and probes in place of stack guards.
    Block,
    /// Guards shared across blocks and loops.
    #[default]
    Function,
}

impl Level {
    pub const ALL: [Level; 4] = [Level::Plain, Level::Folded, Level::Block, Level::Function];
}

impl std::str::FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let level = text.parse().ok().and_then(|n: usize| Level::ALL.get(n));
        level.copied().ok_or("the levels are 0, 1, 2 and 3")
    }
}

/// What the guards confine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Loads, stores and jumps. Pointers are offsets in the slot.
    #[default]
    Full,
    /// Stores and jumps. Pointers are real addresses, so the code must be position-independent.
    Stores,
}

impl Mode {
    /// For those that may hold an address. A real one is filled in when the program starts.
    fn section_for_constants(self) -> &'static str {
        match self {
            Mode::Full => ".rodata",
            Mode::Stores => ".data.rel.ro, \"aw\"",
        }
    }
}

/// The section that marks an object as stores-only, since a link must not mix the modes.
pub const STORES_ONLY_MARK: &str = ".lfi.stores";

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub architecture: Architecture,
    pub mode: Mode,
    pub level: Level,
    /// What errors and line markers call the input.
    pub file_name: &'a str,
    /// Mark each statement with its place in the input, for the assembler's diagnostics and `-g`.
    pub line_markers: bool,
    /// Without it, a file that needs an assembler's help fails with `Problem::NeedsExpansion`.
    pub llvm_mc: Option<&'a LlvmMc>,
}

/// Returns `assembly` with guards.
pub fn rewrite(assembly: &[u8], options: Options) -> Result<String, Error> {
    let mut output = match options.architecture {
        Architecture::X86_64 => x86_64::rewrite(assembly, options),
        Architecture::Arm64 => arm64::rewrite(assembly, options),
    }?;
    if options.mode == Mode::Stores {
        output += &format!("\t.section {STORES_ONLY_MARK}, \"\", %progbits\n\t.byte 0\n");
    }
    Ok(output)
}
