//! The pass over x86-64 text. It decodes from the first byte to the last, holds each instruction to
//! `rules.rs`, and then checks where the entry point and the direct branches lead.

mod decode;
mod forecast;
mod form;
mod guard;
mod mark;
mod returns;
mod rules;
mod shortcut;
mod survey;
mod target_map;
#[cfg(test)]
mod tests;

use crate::layout::{EDGE_SIZE, Layout};
use crate::{Error, Host, Policy, Rule, Violation};
use forecast::Forecast;
pub use form::state;
use mark::{SHORT_BRANCH, START};
pub use survey::{Context, Judgement, judge, length};
pub(crate) use survey::{IN_PLACE, violations};
use target_map::Marks;

pub(crate) const PAGE_SIZE: u32 = 4096;
pub(crate) const TRAP: u8 = 0xcc;

/// Checks `text`, makes it suit `host`, and fills `map`. Returns the state that it can touch.
pub(crate) fn check(
    layout: &Layout,
    (text, map): (&mut [u8], &mut [u8]),
    host: Host,
    policy: Policy,
) -> Result<u32, Error> {
    if host
        .thread_block_offset
        .checked_add(guard::word::END)
        .is_none()
    {
        return Err(Error::unusable("the thread block is out of reach"));
    }
    let address = layout.text().address;
    let reject = |rule, offset: usize| Violation::at(rule, address + offset as u32);
    let mut pass = Pass::new(address, layout.map_distance, (text, map), host, policy);
    let verdict = pass.run(0).and_then(|()| pass.require_probed());
    verdict.map_err(|rule| reject(rule, pass.at))?;
    let entry = (layout.entry - address) as usize;
    if !pass.marks.is_valid(entry) {
        return Err(reject(Rule::EntryPoint, entry).into());
    }
    if let Some(offset) = pass.stray_branches().min() {
        return Err(reject(Rule::BranchTarget, offset).into());
    }
    pass.marks.finish();
    Ok(pass.state.into())
}

struct Pass<'a> {
    text: &'a mut [u8],
    marks: Marks<'a>,
    address: i64,
    map_distance: u32,
    host: Host,
    policy: Policy,
    /// The offset in the text of the instruction being checked.
    at: usize,
    awaiting_probe: bool,
    state: u8,
}

impl<'a> Pass<'a> {
    fn new(
        address: u32,
        map_distance: u32,
        (text, map): (&'a mut [u8], &'a mut [u8]),
        host: Host,
        policy: Policy,
    ) -> Self {
        Self {
            marks: Marks::new(map, text.len()),
            text,
            address: address.into(),
            map_distance,
            host,
            policy,
            at: 0,
            awaiting_probe: false,
            state: 0,
        }
    }

    /// Checks the instructions from offset `next` on, all but where their direct branches lead.
    fn run(&mut self, mut next: usize) -> Result<(), Rule> {
        let is_low = self.address + self.text.len() as i64 <= shortcut::ADDRESS_LIMIT;
        let table = shortcut::table(self.policy.frees_loads);
        // A step changes no text beyond its own instruction, so the forecast stays true.
        let mut forecast = Forecast::default();
        loop {
            if is_low && !self.awaiting_probe {
                next = shortcut::run((self.text, self.marks.0), next, table, &mut forecast);
            }
            if next == self.text.len() {
                return Ok(());
            }
            next = self.step(next)?;
        }
    }

    /// Checks the instruction at offset `at` in full, and returns the offset of the next.
    #[inline(always)]
    fn step(&mut self, at: usize) -> Result<usize, Rule> {
        self.at = at;
        let instruction = decode::decode(&self.text[at..])?;
        self.marks.0[at] = START;
        self.state |= instruction.form.state;
        self.policy.check(instruction.form.classes)?;
        self.check(&instruction)?;
        Ok(at + instruction.length)
    }

    /// The direct branches that lead neither to a valid target nor into the low edge.
    fn stray_branches(&self) -> impl Iterator<Item = usize> {
        let is_stray = |last: &usize| {
            let target = self.branch_target(*last);
            // A negative offset becomes one that is past the map.
            !self.marks.is_valid(target as usize)
                && !(0..EDGE_SIZE as i64).contains(&(self.address + target))
        };
        (self.marks.branches().filter(is_stray)).map(|last| self.marks.start_of(last))
    }

    /// Where the direct branch whose last byte is at offset `last` leads, as an offset.
    #[inline(always)]
    fn branch_target(&self, last: usize) -> i64 {
        let short = [0, 0, 0, self.text[last]];
        let ending = i32::from_le_bytes(*self.text[..=last].last_chunk().unwrap_or(&short));
        let unused_bits = 24 * u8::from(self.marks.0[last] == SHORT_BRANCH);
        last as i64 + 1 + i64::from(ending >> unused_bits)
    }
}
