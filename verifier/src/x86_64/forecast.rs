//! Runs the shortcut's automaton ahead of the pass, at several places at once.
//!
//! Each lookup waits for the last, so a processor can do many runs in the time of one. A run starts
//! at a guess, and guesses again whenever it stops, but soon falls in step with the instructions.
//! Nothing rests on that. Each state here is `INSIDE`, or else is what the automaton makes of the
//! state and the byte before it. So if the pass has the same state at some offset, it would also
//! have those that follow, up to the next `INSIDE`.

use super::mark::INSIDE;
use super::shortcut::Table;
use std::ffi::CStr;

const RUNS: usize = 8;
/// No power of two, or the runs would fight for the same lines of the cache.
const RUN_SIZE: usize = 1088;
pub const SIZE: usize = RUNS * RUN_SIZE;
const _: () = assert!(INSIDE == 0, "it ends a C string");

#[derive(Default)]
pub struct Forecast {
    /// The state at each offset from `start`, and then one `INSIDE`.
    states: Option<[u8; SIZE + 1]>,
    start: usize,
}

impl Forecast {
    /// The states from offset `at` on, as far as they are known, if `state` is the first. Each call
    /// must have the same table, no lesser `at` than the last, and from there on the same text.
    #[inline(always)]
    pub fn states_from(&mut self, text: &[u8], at: usize, state: u8, next: &Table) -> &[u8] {
        if text.len() >= SIZE && (self.states.is_none() || at - self.start >= SIZE) {
            self.look_ahead(text, at.min(text.len() - SIZE), next);
        }
        match &self.states {
            Some(states) if states[at - self.start] == state => {
                CStr::from_bytes_until_nul(&states[at - self.start..]).map_or(&[], CStr::to_bytes)
            }
            _ => &[],
        }
    }

    #[inline(never)]
    fn look_ahead(&mut self, text: &[u8], start: usize, next: &Table) {
        let (text, _) = text[start..][..SIZE].as_chunks::<RUN_SIZE>();
        let states = self.states.get_or_insert([INSIDE; SIZE + 1]);
        let (states, _) = states.as_chunks_mut::<RUN_SIZE>();
        self.start = start;
        let mut runs = [INSIDE; RUNS];
        for offset in 0..RUN_SIZE {
            for (run, state) in runs.iter_mut().enumerate() {
                states[run][offset] = *state;
                *state = next[usize::from(text[run][offset])][usize::from(*state)];
            }
        }
    }
}
