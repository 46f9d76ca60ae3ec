//! Has llvm-mc expand a file, and keeps the place and the author of each statement.
//!
//! Each statement goes in behind a numbered marker. The marker is a directive, so macros and
//! conditionals repeat it or drop it along with its statement.

use super::lexer::{Lexer, Piece};
use super::{Printer, Statement, Syntax, decode, error_after, parse_pieces, pieces_of};
use crate::{Error, LlvmMc};

const MARKER: &str = "\"#lfi ";

pub fn parse_expanded<I: Syntax>(
    bytes: &[u8],
    file_name: &str,
    llvm_mc: &LlvmMc,
) -> Result<Vec<Statement<I>>, Error> {
    let text = decode(bytes);
    let mut printer = Printer::new(true);
    let mut origins = Vec::new();
    for piece in pieces_of(&text, file_name, I::DIALECT) {
        if let Some(problem) = piece.problem {
            return Err(error_after::<I>(&[], &piece.location, &piece.text, problem));
        }
        printer.verbatim(&format!(".ident {MARKER}{}\"", origins.len()));
        printer.locate(&piece.location);
        printer.statement(&piece.text);
        origins.push((piece.location, piece.author));
    }
    let expanded = (llvm_mc.expand(&printer.finish()))
        .map_err(|problem| Error::in_file(file_name, problem))?;

    let text = decode(&expanded);
    let mut origin = origins.first();
    let pieces = Lexer::new(&text, file_name, I::DIALECT).filter_map(|piece| {
        if let Some(number) = marker_number(&piece.text) {
            origin = origins.get(number).or(origin);
            return None;
        }
        let (location, author) = origin.cloned()?;
        Some(Piece {
            location,
            author,
            ..piece
        })
    });
    parse_pieces(pieces)
}

fn marker_number(statement: &str) -> Option<usize> {
    let argument = statement.strip_prefix(".ident")?.trim_start();
    let number = argument.strip_prefix(MARKER)?.strip_suffix('"')?;
    number.parse().ok()
}
