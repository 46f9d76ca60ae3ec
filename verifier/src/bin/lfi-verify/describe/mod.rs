//! Tells a person what the library refused. No verdict depends on any of this: what cannot be read,
//! or does not fit in memory, is left out.

mod disassemble;
mod foreign;
mod functions;
mod line_tables;
mod sources;

pub use disassemble::Disassembler;
pub use foreign::{name_foreign_format, unloadable_kind};
pub use functions::{add_functions, demangle};
pub use sources::add_sources;

/// A larger table of symbols, names or lines is ignored. This bounds the time that a file can take.
const MAX_SECTION_SIZE: u64 = 256 << 20;
