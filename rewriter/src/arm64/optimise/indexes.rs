//! Lets the instruction that computes an index add the base too, so that the guard costs nothing.
//!
//! ```text
//! and  w9, w0, #0xffff          add  w9, w23, w0, uxth #1
//! ldrh w9, [x23, w9, uxtw #1]   ldrh w9, [x9]
//! ```

use super::WINDOW;
use super::terms::SHORT_SHIFT;
use crate::arm64::code::{Code, drop_marked, make};
use crate::arm64::effects::{RESULT_ADDRESS, by_name, set_of};
use crate::arm64::syntax::*;
use crate::flow::{ALL, Graph, Live};
use crate::source::{Author, Body, Statement};

const WIDEST_MASK: i64 = (1 << 21) - 1;

pub fn fold(code: &mut Code) {
    let graph = Graph::new(code);
    let mut liveness = graph.liveness();
    let run_starts = graph.run_starts(|it| it.operation.is_branch());
    let mut is_dropped = vec![false; code.len()];
    for at in 0..code.len() {
        let Some((base, index, shift)) = code[at].instruction().and_then(terms) else {
            continue;
        };
        let earlier = (run_starts[at]..at)
            .rev()
            .take_while(|&it| !is_dropped[it])
            .filter(|&it| code[it].instruction().is_some());
        let window = earlier.take(WINDOW).last().unwrap_or(at)..=at;
        // Without a shift, either register may be the one that was just computed.
        let orders = [(base, index), (index, base)];
        let mut orders = orders[..1 + usize::from(shift == 0)]
            .iter()
            .filter(|_| base != index);
        let (code, liveness) = (&mut code[window.clone()], &mut liveness[window]);
        is_dropped[at] = orders
            .any(|&(kept, computed)| fold_one(code, liveness, kept, computed, shift).is_some())
            && code[code.len() - 1]
                .instruction()
                .is_some_and(|it| it.memory().is_none());
    }
    drop_marked(code, is_dropped);
}

/// The base, the index and its shift, of an indexed access or of a sum that accesses share.
fn terms(instruction: &Instruction) -> Option<(Gpr, Gpr, i64)> {
    let shared = || {
        instruction.sum().filter(|_| {
            instruction
                .register(0)
                .is_some_and(|it| !it.wide && it.gpr < LINK)
        })
    };
    instruction.indexed_address().or_else(shared)
}

/// The last of `code` uses `kept + (computed << shift)`. If that is all it does, it can then be dropped.
fn fold_one(
    code: &mut [Statement<Instruction>],
    liveness: &mut [Live],
    kept: Gpr,
    computed: Gpr,
    shift: i64,
) -> Option<()> {
    let last = code.len() - 1;
    let user = code[last].instruction()?;
    let at = last_to_name(&code[..last], computed)?;
    let producer = code[at].instruction().filter(|it| it.writes(computed))?;
    let (field, scaling) = extract_field(&code[..=at], liveness[at]).unzip();
    let producer = scaling.as_ref().unwrap_or(producer);
    let mut sum = add_to(producer, kept, shift).filter(|_| kept != SP && computed < LINK)?;

    // A number this small lies in the slot's edge, so it is not the address for a callee's result.
    let is_small = field.is_some()
        || matches!(sum.operands.last(), Some(Operand::Modifier(by)) if by.shift.extends_a_part());
    let is_spare = computed == RESULT_ADDRESS && is_small && code[last].author == Author::Compiler;
    let as_live = if is_spare {
        by_name(computed.bit())
    } else {
        computed.bit()
    };
    let reads = user.read().filter(|&gpr| gpr == computed).count();
    if reads > 1 || (liveness[last].after & as_live != 0 && !user.writes(computed)) {
        return None;
    }
    let between = code[at + 1..last].iter().filter_map(|it| it.instruction());
    let changed = between.fold(0, |all, it| all | set_of(it.written()));
    let must_wait = kept.is_in(changed) || user.memory().is_none();
    if must_wait && set_of(producer.read()) & changed != 0 {
        return None;
    }

    match &mut code[last].body {
        Body::Instruction(access) if access.memory().is_some() => {
            access.set_memory(Memory::at(computed, 0))
        }
        Body::Instruction(add) => {
            sum.register(0).filter(|it| !it.wide)?;
            sum.operands[0] = add.operands[0].clone();
        }
        _ => return None,
    }
    code[at].body = Body::Instruction(sum);
    if let Some((at, field)) = field {
        code[at].body = Body::Instruction(field);
    }
    if must_wait {
        code[at..last].rotate_left(1);
        liveness[at..last].fill(Live {
            before: ALL,
            after: ALL,
        });
    }
    Some(())
}

/// Where `code` ends in a mask of what a right shift made, returns a `ubfx` to put in the shift's place,
/// and the left shift that is then equal to the mask.
fn extract_field(
    code: &[Statement<Instruction>],
    live: Live,
) -> Option<((usize, Instruction), Instruction)> {
    let (last, earlier) = code.split_last()?;
    let and = last.instruction().filter(|it| it.mnemonic == "and")?;
    let (result, shifted) = (and.register(0)?, and.register(1)?);
    let constant = |it: &Instruction| it.operands.get(2)?.expression()?.small_integer();
    let mask = constant(and).filter(|mask| (1..=WIDEST_MASK).contains(mask))?;
    let scale = i64::from(mask.trailing_zeros());
    let width = i64::from((mask >> scale).trailing_ones());
    let is_spare = result.gpr == shifted.gpr || !shifted.gpr.is_in(live.after);
    (scale > 0 && mask >> (scale + width) == 0 && is_spare && shifted.gpr < LINK).then_some(())?;

    let at = last_to_name(earlier, shifted.gpr)?;
    let shift = code[at].instruction().filter(|it| it.mnemonic == "lsr")?;
    let (field, source) = (shift.register(0)?, shift.register(1)?);
    let (lowest, size) = (constant(shift)? + scale, if field.wide { 64 } else { 32 });
    (field.gpr == shifted.gpr && lowest < size).then_some(())?;
    let extract = make!("ubfx", field, source, lowest, width.min(size - lowest));
    Some(((at, extract), make!("lsl", result, shifted, scale)))
}

fn last_to_name(code: &[Statement<Instruction>], gpr: Gpr) -> Option<usize> {
    let names = |instruction: &Instruction| instruction.gprs().any(|named| named == gpr);
    code.iter()
        .rposition(|it| it.instruction().is_some_and(names))
}

/// An instruction whose result has the low half of `base + (what producer makes << shift)`.
fn add_to(producer: &Instruction, base: Gpr, shift: i64) -> Option<Instruction> {
    let (result, source) = (
        producer.register(0)?,
        producer.register(1).filter(|it| it.gpr != SP)?,
    );
    let constants = producer.operands[2..]
        .iter()
        .map(|it| it.expression()?.integer());
    let constants: Option<Vec<i64>> = constants.collect();
    let (kind, amount) = match (producer.mnemonic.as_str(), constants.as_deref()) {
        ("mul" | "umull" | "smull", None) if shift == 0 => {
            let factor = producer.register(2)?.gpr;
            return Some(make!(
                "madd",
                result.gpr.w(),
                source.gpr.w(),
                factor.w(),
                base.w()
            ));
        }
        (name @ ("lsr" | "asr"), Some(&[by])) if shift == 0 => {
            return Some(make!(
                "add",
                result,
                base.sized(result.wide),
                source,
                Shift::named(name)?.by(by)
            ));
        }
        ("mov" | "sxtw" | "uxtw", Some([])) | ("and", Some([0xffff_ffff])) => (Shift::Lsl, 0),
        (name @ ("uxtb" | "uxth" | "sxtb" | "sxth"), Some([])) => (Shift::named(name)?, 0),
        ("and", Some([0xff])) => (Shift::Uxtb, 0),
        ("and", Some([0xffff])) => (Shift::Uxth, 0),
        ("lsl", Some(&[by])) | ("ubfiz" | "sbfiz", Some(&[by, 32..=64])) => (Shift::Lsl, by),
        ("ubfiz", Some(&[by, 8])) => (Shift::Uxtb, by),
        ("ubfiz", Some(&[by, 16])) => (Shift::Uxth, by),
        _ => return None,
    };
    let amount = amount.checked_add(shift)?;
    let longest = if kind == Shift::Lsl { 31 } else { SHORT_SHIFT };
    let sum = make!(
        "add",
        result.gpr.w(),
        base.w(),
        source.gpr.w(),
        kind.by(amount)
    );
    (amount <= longest && base != ZERO).then_some(sum)
}
