//! Walks and names the stack of a trapped guest.
//!
//! The guest chose the unwind tables, the symbols and the stack, and a panic would abort the host.
//! So every failure just ends the backtrace early, and a budget bounds the work.

#![deny(unsafe_code)]
#![cfg_attr(
    not(test),
    deny(
        clippy::indexing_slicing,
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic
    )
)]

mod arm64;
#[allow(unsafe_code)]
mod ffi;
mod fold;
mod program;
#[allow(unsafe_code)]
mod reserve;
mod unwind;
mod x86_64;

use fold::Line;
use program::Program;
use unwind::{Frame, Guest};

#[global_allocator]
static ALLOCATOR: reserve::Reserve = reserve::Reserve::new();

fn describe(file: &[u8], guest: &Guest) -> Vec<String> {
    let Some(program) = Program::parse(file) else {
        return Vec::new();
    };
    let frames = unwind::walk(&program, guest);
    let lines = fold::fold(&frames);
    lines
        .iter()
        .map(|line| match *line {
            Line::Frame(index, frame) => {
                format!("  #{index:<2} {:#x}{}\n", frame.pc, name(&program, frame))
            }
            Line::Repeat { period: 1, times } => {
                format!("      ... that frame {times} more times\n")
            }
            Line::Repeat { period, times } => {
                format!("      ... those {period} frames {times} more times\n")
            }
            Line::Omitted(count) => format!("      ... {count} more frames\n"),
        })
        .collect()
}

fn name(program: &Program, frame: Frame) -> String {
    match program.function_at(frame.instruction()) {
        Some((name, start)) => {
            let offset = frame.pc.wrapping_sub(start);
            format!(" in {}+{offset:#x}", lfi_verifier::printable(&name))
        }
        None if program.is_text(frame.instruction()) => String::new(),
        None => " outside the program's code".to_owned(),
    }
}

#[cfg(test)]
mod tests;
