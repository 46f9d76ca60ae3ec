//! Turns what people write into what the guards can follow: instructions alone, in the usual syntax.

mod distances;
mod ifunc;
mod numbers;
mod text_data;
mod uses;

pub use distances::Arithmetic;

use crate::flow::{Flow, Registers};
use crate::source::{self, Author, Expression, Location, Statement, Syntax};
use crate::{Error, Options, Problem};

/// Whether control goes on to the bytes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    RunsOn,
    /// A call, which may be to `exit`.
    MayStop,
    Stops,
}

pub trait Machine: Syntax + Flow {
    /// The size of a `.word`.
    const WORD_SIZE: usize;
    /// The power of two that every instruction is aligned to.
    const CODE_ALIGNMENT: u32;
    /// The size of a direct jump that guards never change, if there is one.
    const JUMP_SIZE: Option<i64>;
    /// Where a call leaves its return address, if that is a register.
    const LINK: Registers;
    const KEPT_BY_CALLS: Registers;
    /// Code that jumps to the address at `{slot}`.
    const JUMP_THROUGH_SLOT: &str;
    /// The body of a function that puts at `{slot}` what the function `{resolver}` returns.
    const FILL_SLOT: &str;

    fn ending(&self) -> Ending;
    /// Where a direct branch goes.
    fn branch_target(&self) -> Option<&Expression>;
    fn arithmetic(&self) -> Arithmetic;
    /// The name of the prefix that this byte is, if it is one.
    fn prefix_name(byte: u8) -> Option<&'static str>;
}

pub fn read<I: Machine>(assembly: &[u8], options: Options) -> Result<Vec<Statement<I>>, Error> {
    let plain = source::parse(assembly, options.file_name)
        .and_then(|code| text_data::separate(code, options, false));
    let code = match (plain, options.llvm_mc) {
        (Err(error), Some(llvm_mc)) if error.problem == Problem::NeedsExpansion => {
            let code = source::parse_expanded(assembly, options.file_name, llvm_mc)?;
            text_data::separate(code, options, true)?
        }
        (result, _) => result?,
    };
    distances::check(&code)?;
    ifunc::replace(code)
}

/// Parses code that the rewriter has made for the statement at `location`.
pub fn made_for<I: Syntax>(
    location: &Location,
    author: Author,
    assembly: &str,
) -> Result<Vec<Statement<I>>, Error> {
    let made = source::parse(assembly.as_bytes(), &location.file).map_err(|error| Error {
        line: location.line,
        ..error
    })?;
    let place = |made: Statement<I>| Statement {
        body: made.body,
        location: location.clone(),
        author,
    };
    Ok(made.into_iter().map(place).collect())
}

/// Assembly for a function that runs before the program's constructors, in order of `priority`.
pub fn constructor(name: &str, priority: u8, body: &str) -> String {
    format!(
        ".text; .p2align 2; .type {name}, @function; {name}: {body}
        .size {name}, . - {name}
        .section .init_array.{priority}, \"aw\", @init_array; .p2align 3; .quad {name}\n"
    )
}
