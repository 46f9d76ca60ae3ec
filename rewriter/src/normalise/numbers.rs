//! Reads the instructions that are written as numbers, as in `.byte 0xf3, 0xc3` or `.inst 0xd503201f`.

use super::{Machine, made_for};
use crate::source::{Directive, Expression, Statement, error_at, operands};
use crate::{Error, LlvmMc, Problem};
use std::collections::HashMap;
use std::ops::Range;

/// The size of each number that a directive of this name emits.
pub fn size_of_numbers<I: Machine>(name: &str) -> Option<usize> {
    Some(match name {
        ".byte" => 1,
        ".short" | ".hword" | ".value" | ".2byte" => 2,
        ".word" => I::WORD_SIZE,
        ".long" | ".int" | ".4byte" | ".inst" => 4,
        ".quad" | ".xword" | ".dword" | ".8byte" => 8,
        _ => return None,
    })
}

fn bytes_of<I: Machine>(directive: &Directive) -> Option<Vec<u8>> {
    let size = size_of_numbers::<I>(&directive.name)?;
    let mut bytes = Vec::new();
    for number in operands(&directive.arguments) {
        bytes.extend(&Expression::new(number).integer()?.to_le_bytes()[..size]);
    }
    Some(bytes)
}

/// What some rows of numbers say, each by its first statement.
#[derive(Default)]
pub struct Decoded {
    /// None if the numbers are not instructions. A row that needs the linker has no entry.
    texts: HashMap<usize, Option<String>>,
}

impl Decoded {
    pub fn new<I: Machine>(
        code: &[Statement<I>],
        rows: &[Range<usize>],
        llvm_mc: Option<&LlvmMc>,
        is_expanded: bool,
    ) -> Result<Self, Error> {
        let mut pieces = Vec::new();
        for row in rows {
            let directives = code[row.clone()].iter().filter_map(Statement::directive);
            let lines: Option<Vec<_>> = directives.map(bytes_of::<I>).collect();
            match lines.zip(llvm_mc) {
                Some((mut lines, _)) => {
                    let next = code.get(row.end).and_then(Statement::instruction);
                    let prefixes = next.and_then(|_| take_prefixes::<I>(&mut lines));
                    pieces.push((row.start, lines.concat(), prefixes.unwrap_or_default()));
                }
                None if is_expanded => {}
                None => return Err(error_at(code, row.start, Problem::NeedsExpansion)),
            }
        }
        let (Some(llvm_mc), Some(&(first, ..))) = (llvm_mc, pieces.first()) else {
            return Ok(Decoded::default());
        };
        let bytes: Vec<_> = pieces.iter().map(|(_, bytes, _)| &bytes[..]).collect();
        let texts =
            (llvm_mc.disassemble(&bytes)).map_err(|problem| error_at(code, first, problem))?;
        let texts = (pieces.into_iter().zip(texts))
            .map(|((start, _, prefixes), text)| (start, text.map(|text| text + &prefixes)));
        let texts = texts.collect();
        Ok(Decoded { texts })
    }

    /// The instructions of the row that starts at this statement, unless they must stay numbers.
    pub fn instructions<I: Machine>(
        &self,
        code: &[Statement<I>],
        start: usize,
    ) -> Result<Option<Vec<Statement<I>>>, Error> {
        let refuse = |problem| Err(error_at(code, start, problem));
        let text = match self.texts.get(&start) {
            None => return Ok(None),
            Some(None) => return refuse(Problem::DATA_AMONG_CODE),
            Some(Some(text)) => text,
        };
        let made = match made_for::<I>(&code[start].location, code[start].author, text) {
            Ok(made) => made,
            Err(error) => return refuse(error.problem),
        };
        let mut instructions = made.iter().filter_map(Statement::instruction);
        if instructions.any(|it| it.branch_target().is_some()) {
            return refuse(Problem::COUNTS_BYTES);
        }
        Ok(Some(made))
    }
}

/// Takes off the last lines if they hold only prefixes, which belong to the instruction after them.
fn take_prefixes<I: Machine>(lines: &mut Vec<Vec<u8>>) -> Option<String> {
    let is_prefixes = |line: &&Vec<u8>| line.iter().all(|&byte| I::prefix_name(byte).is_some());
    let count = lines.iter().rev().take_while(is_prefixes).count();
    let bytes = lines.split_off(lines.len() - count).concat();
    let names: Option<Vec<_>> = bytes.into_iter().map(I::prefix_name).collect();
    Some(names?.join(" "))
}
