//! The low half of an address as a sum of terms, which can be added in any order.

use crate::arm64::code::{LONGEST_STEP, add_constant, make};
use crate::arm64::effects::set_of;
use crate::arm64::syntax::*;
use crate::flow::Registers;

/// The longest shift that an `add` has after an extension, and that takes Neoverse cores no longer.
pub const SHORT_SHIFT: i64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Shifted(Gpr, i64),
    /// A byte or a halfword, extended and then shifted.
    Extended(Gpr, Shift, i64),
    Product(Gpr, Gpr),
}

impl Term {
    pub fn registers(self) -> Registers {
        match self {
            Term::Shifted(gpr, _) | Term::Extended(gpr, ..) => gpr.bit(),
            Term::Product(left, right) => set_of([left, right]),
        }
    }

    /// The register, if the term is no more than that.
    pub fn plain(self) -> Option<Gpr> {
        match self {
            Term::Shifted(gpr, 0) => Some(gpr),
            _ => None,
        }
    }

    /// The term times two to this power, if one `add` can still take it.
    pub fn shifted(self, by: i64) -> Option<Term> {
        match self {
            Term::Shifted(gpr, own) if own + by < 32 => Some(Term::Shifted(gpr, own + by)),
            Term::Extended(gpr, kind, own) if own + by <= SHORT_SHIFT => {
                Some(Term::Extended(gpr, kind, own + by))
            }
            _ => Some(self).filter(|_| by == 0),
        }
    }

    /// How many cycles it takes to add, in llvm-mca's models of Neoverse cores.
    pub fn cycles(self) -> u32 {
        match self {
            Term::Shifted(_, 0..=SHORT_SHIFT) => 1,
            _ => 2,
        }
    }

    fn added(self, result: Gpr, to: Gpr) -> Instruction {
        let (result, to) = (result.w(), to.w());
        match self {
            Term::Shifted(gpr, 0) => make!("add", result, to, gpr.w()),
            Term::Shifted(gpr, by) => make!("add", result, to, gpr.w(), Shift::Lsl.by(by)),
            Term::Extended(gpr, kind, by) => make!("add", result, to, gpr.w(), kind.by(by)),
            Term::Product(left, right) => make!("madd", result, left.w(), right.w(), to),
        }
    }
}

/// The terms and the constant whose sum is the low half of the result, if it does nothing else.
pub fn of(instruction: &Instruction) -> Option<(Vec<Term>, i64)> {
    let is_ordinary = |gpr: Gpr| gpr < LINK && !gpr.is_reserved();
    (instruction.gprs().all(is_ordinary) && !instruction.replaces_flags()).then_some(())?;
    if let Some((_, source, step)) = instruction.constant_step() {
        return Some((vec![Term::Shifted(source, 0)], step));
    }
    let gpr = |position| Some(instruction.register(position)?.gpr);
    let terms = match (instruction.mnemonic.as_str(), instruction.operands.get(3)) {
        ("add", None) => [Term::Shifted(gpr(1)?, 0), Term::Shifted(gpr(2)?, 0)],
        ("add", Some(Operand::Modifier(by))) => {
            let amount = by.amount.integer().filter(|it| (0..32).contains(it))?;
            let second = match by.shift {
                Shift::Lsl | Shift::Uxtw | Shift::Sxtw => Term::Shifted(gpr(2)?, amount),
                kind if kind.extends_a_part() => Term::Extended(gpr(2)?, kind, amount),
                _ => return None,
            };
            [Term::Shifted(gpr(1)?, 0), second]
        }
        ("madd" | "smaddl" | "umaddl", _) => {
            [Term::Shifted(gpr(3)?, 0), Term::Product(gpr(1)?, gpr(2)?)]
        }
        _ => return None,
    };
    Some((terms.into(), 0))
}

/// Adds up the constant and the terms, in their order. Only the last instruction writes `result`, and the
/// others write `partial`, which no term may use.
pub fn add_up(
    terms: &[Term],
    constant: i64,
    partial: Gpr,
    result: Gpr,
) -> Option<Vec<Instruction>> {
    let (&first, rest) = terms.split_first()?;
    let (mut steps, mut sum) = match first {
        _ if constant.abs() > LONGEST_STEP => return None,
        Term::Shifted(gpr, 0) => (Vec::new(), gpr),
        Term::Shifted(gpr, by) => (vec![make!("lsl", partial.w(), gpr.w(), by)], partial),
        _ => return None,
    };
    if constant != 0 {
        steps.push(add_constant(partial.w(), sum, constant));
        sum = partial;
    }
    for term in rest {
        steps.push(term.added(partial, sum));
        sum = partial;
    }
    match steps.last_mut() {
        Some(last) => last.operands[0] = result.w().into(),
        None => steps.push(make!("mov", result.w(), sum.w())),
    }
    Some(steps)
}
