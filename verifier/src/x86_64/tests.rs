//! The shortcut does exactly what the full check would have done.

use super::decode::decode;
use super::forecast::{Forecast, SIZE};
use super::mark::{INSIDE, NEAR_BRANCH, SHORT_BRANCH, START};
use super::shortcut::{ADDRESS_LIMIT, NEXT, run, table};
use super::{Host, Pass};
use crate::{Class, Mode, Policy};
use std::sync::LazyLock;

const RET: u8 = 0xc3;

fn next(mode: Mode, state: u8, byte: u8) -> u8 {
    NEXT[usize::from(mode == Mode::StoresOnly)][usize::from(byte) << 8 | usize::from(state)]
}

fn run_alone(mode: Mode, text: &[u8], marks: &mut [u8]) -> usize {
    let table = table(mode == Mode::StoresOnly);
    run((text, marks), 0, table, &mut Forecast::default())
}

/// What the pass makes of a mark.
fn meaning(mark: &u8) -> u8 {
    match *mark {
        START | SHORT_BRANCH | NEAR_BRANCH => *mark,
        _ => INSIDE,
    }
}

/// Holds the shortcut to the full check on one instruction that it reads whole. A `ret` follows,
/// which is all that can change how the full check reads what comes before.
fn agree(mode: Mode, code: &[u8]) {
    let (mut text, mut quick, mut full) = ([RET; 32], [INSIDE; 32], [INSIDE; 32]);
    text[..code.len()].copy_from_slice(code);
    let original = text;
    assert_eq!(
        run_alone(mode, &text, &mut quick),
        code.len(),
        "{code:02x?}"
    );

    let address = ADDRESS_LIMIT as u32 - code.len() as u32;
    let policy = Policy::denying(Class::ALL).accepting(mode);
    let mut pass = Pass::new(address, 0, (&mut text, &mut full), Host::default(), policy);
    assert_eq!(pass.step(0), Ok(code.len()), "{code:02x?}");
    assert!(!pass.awaiting_probe && pass.state == 0, "{code:02x?}");
    let same_marks = (quick.iter().map(meaning))
        .take(code.len())
        .eq(full[..code.len()].iter().copied());
    assert!(same_marks && text == original, "{code:02x?}");
}

/// Tries every way from `state` to the end of an instruction, and counts them. Once the decoder has
/// read all that it looks at, the rest are numbers, of which it tries the extremes that lead to each state.
fn walk(mode: Mode, code: &mut Vec<u8>, state: u8, extreme: Option<usize>) -> u64 {
    let in_numbers = extreme.is_some() || (!code.is_empty() && has_only_numbers_left(code));
    if in_numbers && extreme.is_none() {
        return (0..4)
            .map(|extreme| walk(mode, code, state, Some(extreme)))
            .sum();
    }
    let mut follow = |byte| {
        code.push(byte);
        let paths = match next(mode, state, byte) {
            INSIDE => 0,
            START => {
                agree(mode, code);
                1
            }
            state => walk(mode, code, state, extreme),
        };
        code.pop();
        paths
    };
    match extreme {
        Some(extreme) => follow(extremes(mode, state)[extreme]),
        None => (0..=255).map(follow).sum(),
    }
}

fn has_only_numbers_left(code: &[u8]) -> bool {
    let mut padded = [0; 32];
    padded[..code.len()].copy_from_slice(code);
    decode(&padded)
        .is_ok_and(|instruction| instruction.length - instruction.numbers_size() <= code.len())
}

/// The least and greatest bytes that `state` takes, signed and unsigned. All must lead to one state.
fn extremes(mode: Mode, state: u8) -> [u8; 4] {
    static ALL: LazyLock<[Vec<Option<[u8; 4]>>; 2]> = LazyLock::new(|| {
        [Mode::Full, Mode::StoresOnly]
            .map(|mode| (0..=255).map(|state| find_extremes(mode, state)).collect())
    });
    ALL[usize::from(mode == Mode::StoresOnly)][usize::from(state)]
        .expect("a number does not choose the next state")
}

fn find_extremes(mode: Mode, state: u8) -> Option<[u8; 4]> {
    let taken = || (0..=255).filter(|byte| next(mode, state, *byte) != INSIDE);
    let signed = || taken().map(|byte| byte as i8);
    let least = taken().min()?;
    (taken().all(|byte| next(mode, state, byte) == next(mode, state, least))).then_some([
        least,
        taken().max()?,
        signed().min()? as u8,
        signed().max()? as u8,
    ])
}

#[test]
fn every_path_agrees_with_the_full_check() {
    for mode in [Mode::Full, Mode::StoresOnly] {
        let paths = walk(mode, &mut Vec::new(), START, None);
        assert!(paths > 10_000_000, "{paths}");
    }
}

#[test]
fn an_instruction_that_is_cut_short_is_left_for_the_full_check() {
    let code = [0x90, 0xe8, 0, 0, 0, 0];
    for length in 1..code.len() {
        assert_eq!(run_alone(Mode::Full, &code[..length], &mut [0; 8]), 1);
    }
}

/// Bytes that mostly keep the automaton going, so that it is often right and often out of step.
fn wander(mode: Mode, size: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut state = START;
    let mut pick = || loop {
        let byte = random.u8(..);
        if next(mode, state, byte) != INSIDE || random.u16(..4000) == 0 {
            state = next(mode, state, byte);
            return byte;
        }
    };
    (0..size).map(|_| pick()).collect()
}

#[test]
fn a_forecast_changes_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for size in [SIZE - 1, SIZE, SIZE + 1, 2 * SIZE, 9 * SIZE + 77] {
        for mode in [Mode::Full, Mode::StoresOnly] {
            let text = wander(mode, size, &mut random);
            let (mut marks, mut expected) = (vec![INSIDE; size], vec![INSIDE; size]);
            let (mut forecast, table) = (Forecast::default(), table(mode == Mode::StoresOnly));
            let mut start = 0;
            while start < size {
                let (mut at, mut end, mut state) = (start, start, START);
                while at < size && state != INSIDE {
                    expected[at] = state;
                    (state, at) = (next(mode, state, text[at]), at + 1);
                    end = if state == START { at } else { end };
                }
                assert_eq!(run((&text, &mut marks), start, table, &mut forecast), end);
                start = at + random.usize(..4);
            }
            assert!(marks == expected);
        }
    }
}
