//! Compares the decoder and the rules with two other decoders, over the whole space of encodings.

mod completeness;
mod encodings;
mod shortcut;
mod soundness;

use super::{Context, Judgement as Accepted, judge};
use crate::{Rule, rule::require};
use iced_x86::{Decoder, DecoderOptions, Instruction};

/// Low enough that a 32-bit displacement can lead out of the slot.
const ADDRESS: u64 = 1 << 30;
const MAP: u32 = 0x10_0000;

fn check(code: &[u8], awaiting_probe: bool) -> Result<Accepted, Rule> {
    let context = Context {
        address: ADDRESS as u32,
        map_distance: MAP,
        awaiting_probe,
        ..Context::default()
    };
    let accepted = judge(code, context)?;
    let is_near = |target| (0..256).contains(&(target - ADDRESS as i64));
    require(
        accepted.branch_target.is_none_or(is_near),
        Rule::BranchTarget,
    )?;
    Ok(accepted)
}

fn iced_decode(code: &[u8]) -> Instruction {
    Decoder::with_ip(64, code, ADDRESS, DecoderOptions::NONE).decode()
}
