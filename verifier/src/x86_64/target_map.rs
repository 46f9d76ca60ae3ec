//! The target map. During the pass its bytes hold marks, so the pass allocates nothing.

use super::mark::{INSIDE, NEAR_BRANCH, SHORT_BRANCH, START};
use std::iter::successors;

const BLOCK: usize = 256;

/// One byte for each byte of the text's pages, indexed by offset in the text.
pub struct Marks<'a>(pub &'a mut [u8]);

impl<'a> Marks<'a> {
    /// Each trap after the text is a valid target.
    pub fn new(map: &'a mut [u8], text_size: usize) -> Self {
        map[..text_size].fill(INSIDE);
        map[text_size..].fill(START);
        Self(map)
    }

    pub fn is_valid(&self, offset: usize) -> bool {
        self.0.get(offset) == Some(&START)
    }

    /// Makes one sequence of the instructions from the one at `first` to the one at `last`.
    pub fn join(&mut self, first: usize, last: usize) {
        self.0[first + 1..=last].fill(INSIDE);
    }

    /// The start of the instruction or sequence that holds the byte at `offset`.
    pub fn start_of(&self, offset: usize) -> usize {
        (0..=offset).rfind(|at| self.is_valid(*at)).unwrap_or(0)
    }

    /// The offset of each direct branch's last byte.
    #[inline(always)]
    pub fn branches(&self) -> impl Iterator<Item = usize> {
        (self.0.as_chunks::<64>().0.iter().enumerate()).flat_map(|(number, marks)| {
            let flags = marks.map(|mark| u8::from(matches!(mark, SHORT_BRANCH | NEAR_BRANCH)));
            // The product gathers the low bits of eight bytes in its top byte.
            let gather =
                |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080);
            let all = (flags.as_chunks().0.iter())
                .fold(0, |all, eight| all >> 8 | gather(eight) & 0xff << 56);
            successors(Some(all), |rest: &u64| Some(rest & rest.wrapping_sub(1)))
                .take_while(|rest| *rest != 0)
                .map(move |rest| number * 64 + rest.trailing_zeros() as usize)
        })
    }

    /// Turns the marks into the map.
    pub fn finish(self) {
        let low_bytes: [u8; BLOCK] = std::array::from_fn(|offset| offset as u8);
        for block in self.0.as_chunks_mut::<BLOCK>().0 {
            let first = block.iter().position(|mark| *mark == START);
            let first = first.expect("no sequence is as long as a block") as u8;
            for (mark, own) in block.iter_mut().zip(low_bytes) {
                *mark = if *mark == START { own } else { first };
            }
        }
    }
}
