//! Finds every violation in a file, for a report. The verdict is the passes' own: only a file that
//! they have refused is searched for more.

use crate::{Error, Machine, Policy, Rule, arm64, read_layout, x86_64, zeros};

/// A broken rule. `address` is that of the instruction to blame, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Rule,
    pub address: Option<u32>,
}

impl Violation {
    pub(crate) fn at(rule: Rule, address: u32) -> Self {
        let address = Some(address);
        Self { rule, address }
    }
}

impl From<Violation> for Error {
    fn from(Violation { rule, address }: Violation) -> Self {
        Self::Rejected { rule, address }
    }
}

/// The rules that `file` breaks, by address: none if it is accepted, and otherwise from one to
/// `limit`. A file whose structure is refused has only that one. Fails only for an unusable file.
///
/// The text is checked in place, and left as it was. `length_of` says how long an x86-64
/// instruction is that is not on the allowlist, so that the search can go on after it.
pub fn violations(
    file: &mut [u8],
    policy: Policy,
    limit: usize,
    length_of: impl Fn(&[u8]) -> Option<usize>,
) -> Result<Vec<Violation>, Error> {
    let structure = read_layout(file).and_then(|layout| Ok((policy.for_text_of(&layout)?, layout)));
    let (policy, layout) = match structure {
        Err(Error::Rejected { rule, address }) => return Ok(vec![Violation { rule, address }]),
        structure => structure?,
    };
    let text = &mut file[layout.text_range()];
    let mut map = zeros(layout.map_size())?;
    let verdict = match layout.machine() {
        Machine::X86_64 => x86_64::check(&layout, (text, &mut map), x86_64::IN_PLACE, policy),
        Machine::Arm64 => arm64::check(&layout, text, policy),
    };
    let first = match verdict {
        Err(Error::Rejected { rule, address }) => Violation { rule, address },
        verdict => return verdict.map(|_| Vec::new()),
    };
    let mut found = match layout.machine() {
        Machine::X86_64 => x86_64::violations(&layout, (text, &mut map), policy, limit, length_of),
        Machine::Arm64 => arm64::violations(&layout, text, policy, limit),
    };
    found.push(first);
    found.sort_by_key(|violation| (violation.address, violation.rule as u8));
    found.dedup();
    found.truncate(limit.max(1));
    Ok(found)
}
