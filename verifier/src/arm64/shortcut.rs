//! Accepts most words with one lookup, where the full check takes a path that is hard to predict. It holds
//! only while nothing waits, and only for words that leave nothing waiting. It never refuses.
//!
//! The build derives its table from the allowlist. `make evidence-decoding` holds it to the full check
//! on every word.

use super::decode::bits;
use super::form::field::{RN, RS, RT};
use super::form::{BLOCK_BITS, SLOT_BITS, Shortcut};
use std::ops::Range;

/// By the mode, and a word's block and slot, its index in [`SHORTCUTS`].
static NUMBERS: &[u8; 2 * 2048 * 64] =
    include_bytes!(concat!(env!("OUT_DIR"), "/arm64_shortcut_numbers"));
static SHORTCUTS: [Shortcut; 256] = include!(concat!(env!("OUT_DIR"), "/arm64_shortcuts.rs"));

/// How many of `words`, the first at `address`, the shortcut accepts, and the state that they touch.
#[inline(never)]
pub fn run(words: &[[u8; 4]], address: u32, text: &Range<i64>, frees_loads: bool) -> (usize, u8) {
    let numbers = &NUMBERS.as_chunks::<{ 2048 * 64 }>().0[usize::from(frees_loads)];
    // These count words. A branch's target is in the text if it is fewer than `size` from the start.
    let first = (i64::from(address) - text.start) / 4;
    let size = ((text.end - text.start) / 4) as u64;
    let mut state = 0;
    for (index, word) in words.iter().enumerate() {
        let word = u32::from_le_bytes(*word);
        let key = bits(word, BLOCK_BITS) << 6 | bits(word, SLOT_BITS);
        let shortcut = &SHORTCUTS[usize::from(numbers[key as usize])];
        let holds = |field: u32, numbers: u32| numbers >> (word >> field & 31) & 1 != 0;
        let scaled = word.wrapping_mul(shortcut.offset_scale.into()) as i32;
        let offset = scaled.wrapping_shr(shortcut.offset_shift.into());
        let target = first.wrapping_add(index as i64).wrapping_add(offset.into());
        if !(holds(RT, shortcut.rt) && holds(RN, shortcut.rn) && holds(RS, shortcut.rs))
            || target as u64 >= size
        {
            return (index, state);
        }
        state |= shortcut.state;
    }
    (words.len(), state)
}
