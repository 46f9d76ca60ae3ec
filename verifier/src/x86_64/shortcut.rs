//! Passes over plain instructions with one table lookup for each byte.
//!
//! Verification is most of a program's start-up time, and nearly all instructions are plain: they
//! write no `%rsp`, need no guard and touch no special state, and any memory operand is confined, next to
//! `%rsp` or ahead of `%rip`. The build derives from the allowlist an automaton that reads those. It never
//! refuses, but stops at anything else, which the full check then judges. A test holds every path
//! through it to the full check.

use super::forecast::Forecast;
use super::mark::{INSIDE, START};

/// For each mode, the next state by byte and then by state, so that only one load waits for the last.
pub static NEXT: [&[u8; 1 << 16]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64_shortcut")),
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64_stores_only_shortcut")),
];

/// From below this address, no forward displacement from `%rip` leaves the slot.
pub const ADDRESS_LIMIT: i64 = 2 << 30;

pub type Table = [[u8; 256]; 256];

pub fn table(frees_loads: bool) -> &'static Table {
    let (rows, _) = NEXT[usize::from(frees_loads)].as_chunks();
    rows.try_into().expect("there is a row for each byte")
}

/// Marks the plain instructions from offset `start` on, and returns where they end. They must lie
/// below [`ADDRESS_LIMIT`], and no adjustment may be waiting for its probe.
#[inline(always)]
pub fn run(
    (text, marks): (&[u8], &mut [u8]),
    start: usize,
    next: &Table,
    forecast: &mut Forecast,
) -> usize {
    let (mut at, mut state) = (start, START);
    while at < text.len() && state != INSIDE {
        let known = forecast.states_from(text, at, state, next);
        if let [before @ .., last] = known {
            marks[at..][..before.len()].copy_from_slice(before);
            (at, state) = (at + before.len(), *last);
        }
        marks[at] = state;
        state = next[usize::from(text[at])][usize::from(state)];
        at += 1;
    }
    // The instruction that was begun last is not whole, unless the text ended with it.
    let last = (start..at).rfind(|at| marks[*at] == START);
    last.filter(|_| state != START).unwrap_or(at)
}
