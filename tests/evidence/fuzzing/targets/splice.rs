//! Puts a piece of one input into another. Changing single bytes seldom makes a new instruction.

use fastrand::Rng;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Unit {
    /// Pieces start at multiples of this.
    Bytes(usize),
    /// Pieces are lines, operands or words.
    Text,
}

pub fn splice(unit: Unit, host: &[u8], donor: &[u8], seed: u64) -> Vec<u8> {
    let random = &mut Rng::with_seed(seed);
    let (mut place, piece) = match unit {
        Unit::Bytes(size) => {
            let length = size * random.usize(1..=24 / size);
            let mut piece_of = |bytes: &[u8]| {
                let start = size * random.usize(..=bytes.len() / size);
                start..bytes.len().min(start + length)
            };
            (piece_of(host), piece_of(donor))
        }
        Unit::Text => {
            let separators: [&[u8]; 3] = [b"\n", b"\n\t,", b"\n\t ,()[]#$:*"];
            let separators = separators[random.usize(..separators.len())];
            let mut piece_of = |text| between(separators, text, random);
            (piece_of(host), piece_of(donor))
        }
    };
    if random.u8(..3) == 0 {
        place.end = place.start;
    }
    [&host[..place.start], &donor[piece], &host[place.end..]].concat()
}

/// A random stretch of `text` that has no separator, but for a newline that ends a whole line.
fn between(separators: &[u8], text: &[u8], random: &mut Rng) -> Range<usize> {
    let at = random.usize(..=text.len());
    let is_inside = |byte: &&u8| !separators.contains(byte);
    let start = at - text[..at].iter().rev().take_while(is_inside).count();
    let end = at + text[at..].iter().take_while(is_inside).count();
    start..text.len().min(end + usize::from(separators == b"\n"))
}
