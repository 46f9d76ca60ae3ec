//! Derives the shortcut's table from the allowlist. `src/arm64/shortcut.rs` says what it is for.

use super::form::{Form, Role, Shortcut, field, overlap};
use super::pattern::Pattern;
use super::registers::{ADDRESS, BASE, BASES, RESERVED, SP, THREAD};

/// The shortcut for some of `words`, which have `form`, and which all have `rt2` in that field.
pub fn derive(words: Pattern, form: Form, rt2: u32, frees_loads: bool) -> Option<Shortcut> {
    let is_pair = form.names.iter().any(|count| *count > 1);
    let has_status = form.overlaps & overlap::RS_RT != 0;
    if is_pair || has_status || form.classes != 0 {
        return None;
    }
    let (mut bases, guardable) = match form.role {
        Role::Plain | Role::Adjust | Role::PageAddress | Role::Jump | Role::Call => (!0, 0),
        Role::NearAddress => (!0, ADDRESS),
        Role::Guard => (BASE, ADDRESS | SP),
        Role::Access | Role::Probe => (ADDRESS | SP, 0),
        Role::Indexed => (BASES, 0),
        Role::IndirectJump | Role::IndirectCall => (ADDRESS, 0),
        Role::Unconfined => (0, 0),
        Role::ZeroBlock | Role::Scalable => return None,
    };
    if frees_loads && form.only_loads {
        bases |= !RESERVED;
    }
    // No other operand can be sp, so writeback to it is always predictable.
    if form.overlaps & (overlap::BASE_RT | overlap::BASE_RT2) != 0 {
        bases &= SP;
    }
    let loaded_too = if form.overlaps & overlap::RT_RT2 != 0 {
        1 << rt2
    } else {
        0
    };
    let reserved = BASES | ADDRESS | if form.writes_sp { SP } else { 0 };

    let [rt, rn, rt2_numbers, rs] = [0, 1, 2, 3].map(|index| {
        let at = field::ALL[index];
        let in_words = |number: &u32| ((number << at) ^ words.value) & words.mask & (31 << at) == 0;
        let mut numbers: u32 = (0..32).filter(in_words).map(|number| 1_u32 << number).sum();
        if form.names[index] != 0 {
            numbers &= !THREAD;
        }
        if form.writes[index] != 0 {
            numbers &= !reserved | guardable;
        }
        numbers
    });
    let (above, width) = form.offset;
    (rt2_numbers >> rt2 & 1 != 0 && bases != 0).then_some(Shortcut {
        rt: rt & !loaded_too,
        rn: rn & bases,
        rs,
        offset_scale: if width == 0 { 0 } else { 1 << above },
        offset_shift: (32 - width) % 32,
        state: form.state,
    })
}
