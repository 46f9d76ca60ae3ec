//! Runs the pass for those who want more than a verdict. Nothing here decides what may run.

use super::{Marks, Pass, decode::decode, mark::START};
use crate::{Host, Layout, Policy, Rule, Violation};

/// With this, the pass leaves the text as it was.
pub(crate) const IN_PLACE: Host = Host {
    thread_block_offset: 0,
    exclusive_memory: true,
};

/// See [`crate::violations`]. Goes on after each refused instruction as if it had been accepted.
pub(crate) fn violations(
    layout: &Layout,
    (text, map): (&mut [u8], &mut [u8]),
    policy: Policy,
    limit: usize,
    length_of: impl Fn(&[u8]) -> Option<usize>,
) -> Vec<Violation> {
    let mut pass = Pass::new(
        layout.text().address,
        layout.map_distance,
        (text, map),
        IN_PLACE,
        policy,
    );
    let at = |rule, offset| Violation::at(rule, layout.text().address + offset as u32);
    let (mut found, mut next) = (Vec::new(), 0);
    while let Err(rule) = pass.run(next).and_then(|()| pass.require_probed()) {
        found.push(at(rule, pass.at));
        if found.len() >= limit {
            return found;
        }
        let length = length(pass.code()).ok().or_else(|| length_of(pass.code()));
        next = match rule {
            Rule::TextEnd => pass.text.len(),
            _ => pass.at + length.unwrap_or(1).clamp(1, pass.code().len()),
        };
        pass.marks.0[pass.at] = START;
        pass.awaiting_probe = false;
    }
    let entry = (layout.entry - layout.text().address) as usize;
    found.extend((!pass.marks.is_valid(entry)).then(|| at(Rule::EntryPoint, entry)));
    found.extend(
        pass.stray_branches()
            .take(limit)
            .map(|offset| at(Rule::BranchTarget, offset)),
    );
    found
}

/// The length of the instruction that `code` starts with, by the decoder alone.
pub fn length(code: &[u8]) -> Result<usize, Rule> {
    decode(code).map(|instruction| instruction.length)
}

/// Where [`judge`] takes its instructions to be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub address: u32,
    pub map_distance: u32,
    pub policy: Policy,
    pub awaiting_probe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// Bit n says that offset n is a valid target.
    pub starts: u128,
    pub state: u8,
    pub awaiting_probe: bool,
    /// The address that the last direct branch leads to. It has not been checked.
    pub branch_target: Option<i64>,
}

/// For the evidence: runs the pass, shortcut included, over at most 128 bytes of whole instructions.
pub fn judge(code: &[u8], context: Context) -> Result<Judgement, Rule> {
    let (mut text, mut map) = ([0; 128], [0; 128]);
    let text = &mut text[..code.len()];
    text.copy_from_slice(code);
    let buffers = (text, &mut map[..code.len().next_multiple_of(64)]);
    let mut pass = Pass::new(
        context.address,
        context.map_distance,
        buffers,
        IN_PLACE,
        context.policy,
    );
    pass.awaiting_probe = context.awaiting_probe;
    pass.run(0)?;
    let marks: &Marks = &pass.marks;
    Ok(Judgement {
        starts: (0..code.len()).rfold(0, |starts, at| starts << 1 | u128::from(marks.is_valid(at))),
        state: pass.state,
        awaiting_probe: pass.awaiting_probe,
        branch_target: marks
            .branches()
            .last()
            .map(|last| pass.address + pass.branch_target(last)),
    })
}
