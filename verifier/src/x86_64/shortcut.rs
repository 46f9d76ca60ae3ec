//! Passes over plain instructions with one table lookup for each byte.
//!
//! Verification is most of a program's start-up time, and nearly all instructions are plain: they
//! write no `%rsp`, need no guard and touch no special state, and any memory operand is confined, next to
//! `%rsp` or ahead of `%rip`. The build derives from the allowlist an automaton that reads those. It never
//! refuses, but stops at anything else, which the full check then judges. A test holds every path
//! through it to the full check.

use super::mark::{INSIDE, START};

/// For each mode, the next state by byte and then by state, so that only one load waits for the last.
pub static NEXT: [&[u8; 1 << 16]; 2] = [
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64_shortcut")),
    include_bytes!(concat!(env!("OUT_DIR"), "/x86_64_stores_only_shortcut")),
];

/// From below this address, no forward displacement from `%rip` leaves the slot.
pub const ADDRESS_LIMIT: i64 = 2 << 30;

/// Marks the plain instructions that `code` starts with, and returns their length. They must lie
/// below [`ADDRESS_LIMIT`], and no adjustment may be waiting for its probe.
#[inline(always)]
pub fn run(code: &[u8], marks: &mut [u8], frees_loads: bool) -> usize {
    let (next, _) = NEXT[usize::from(frees_loads)].as_chunks::<256>();
    let (mut state, mut length) = (START, 0);
    for (offset, (byte, mark)) in code.iter().zip(marks).enumerate() {
        *mark = state;
        state = next[usize::from(*byte)][usize::from(state)];
        if state == INSIDE {
            break;
        }
        length = std::hint::select_unpredictable(state == START, offset.wrapping_add(1), length);
    }
    length
}
