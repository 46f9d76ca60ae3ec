//! Compares the verifier with the oracle on one word.

use super::oracle::{ADDRESS, Context, EDGE, Effects, Oracle, SLOT, SP, Special, THREAD};
use super::report::Report;
use crate::decoders::{Capstone, Llvm};
use crate::policy::{MODES, denies_exactly};
use lfi_verifier::arm64::{Pass, state};
use lfi_verifier::{Mode, Policy, Rule};
use std::cell::Cell;
use std::marker::PhantomData;

const BLR_X30: u32 = 0xd63f_03c0;
const LOAD_ENTRY: u32 = 0xf940_001e | THREAD.trailing_zeros() << 5;

/// What is being judged. The tests put a faulty one in the verifier's place.
pub trait Verifier {
    fn step(
        pass: &mut Pass,
        address: u32,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<(), Rule>;
}

pub struct Real;

impl Verifier for Real {
    #[inline(always)]
    fn step(
        pass: &mut Pass,
        address: u32,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<(), Rule> {
        pass.step(address, word, next)
    }
}

pub struct Judge<V> {
    llvm: Llvm,
    capstone: Capstone,
    oracle: Oracle,
    pub report: Report,
    verifier: PhantomData<V>,
}

/// Nothing waits, and every direct branch stays in the text.
const ROOMY: Context = Context {
    mode: Mode::Full,
    address: SLOT / 2 + 0x234,
    text: EDGE..SLOT - EDGE,
    waiting: 0,
    next_is_blr_x30: true,
};

fn roomy(mode: Mode) -> Context {
    Context { mode, ..ROOMY }
}

/// How the verifier and the oracle compare, over the contexts tried so far.
#[derive(Default)]
struct Tally {
    verifier_accepts: bool,
    oracle_accepts: bool,
    /// A context in which they differ, with what the verifier leaves waiting.
    difference: Option<(Context, Option<u32>)>,
}

impl<V: Verifier> Judge<V> {
    pub fn new() -> Self {
        Self {
            llvm: Llvm::arm64(),
            capstone: Capstone::new(),
            oracle: Oracle::new(),
            report: Report::default(),
            verifier: PhantomData,
        }
    }

    pub fn judge(&mut self, word: u32) {
        self.report.words += 1;
        let text = self.llvm.decode_word(word);
        let effects = text
            .ok_or("is rejected by LLVM")
            .and_then(|text| self.oracle.effects(text));
        let mut fail = |why: std::fmt::Arguments| self.report.fail(word, text, why);

        let is_blr_x30 = text.is_some_and(|text| (text.mnemonic, text.operands) == ("blr", "x30"));
        let after_load =
            |mode| Self::run(&roomy(mode), Policy::default(), LOAD_ENTRY, || Some(word)).is_ok();
        if MODES.map(after_load) != [is_blr_x30; 2] {
            return fail(format_args!("is misjudged after a load of ENTRY"));
        }

        // Whether a word is on the allowlist does not depend on its context.
        let [rule, other] =
            MODES.map(|mode| Self::run(&roomy(mode), Policy::default(), word, || None).err());
        let tally = match rule {
            Some(Rule::Instruction | Rule::Scalable) if rule == other => Tally {
                oracle_accepts: effects.is_ok(),
                ..Tally::default()
            },
            _ => (MODES.into_iter()).fold(Tally::default(), |tally, mode| {
                Self::compare(tally, word, effects.as_ref().ok(), mode)
            }),
        };
        if !tally.verifier_accepts {
            if let Some(text) = text
                && (tally.oracle_accepts || rule == Some(Rule::Instruction))
            {
                self.report.note_refused(word, text, tally.oracle_accepts);
            }
            return;
        }
        let effects = match effects {
            Ok(effects) => effects,
            Err(fault) => return fail(format_args!("is accepted, but {fault}")),
        };
        if let Some((context, verdict)) = tally.difference {
            let expected = effects.apply(&context);
            return fail(format_args!(
                "leaves {verdict:x?} waiting, not {expected:x?}, in {context:x?}"
            ));
        }
        let mut contexts =
            (MODES.map(roomy).into_iter()).filter(|context| effects.apply(context).is_some());
        if !contexts.all(|context| Self::classifies_alike(word, &effects, &context)) {
            return fail(format_args!(
                "has the wrong state or class for {effects:x?}"
            ));
        }
        match self.capstone.decode(word) {
            None => return fail(format_args!("is accepted, but is rejected by Capstone")),
            Some(other) if Some(other) != text && self.oracle.effects(other) != Ok(effects) => {
                return fail(format_args!("is '{other}' to Capstone"));
            }
            Some(_) => {}
        }
        self.report.note_accepted(&effects);
    }

    #[inline(always)]
    fn run(
        context: &Context,
        policy: Policy,
        word: u32,
        next: impl FnOnce() -> Option<u32>,
    ) -> Result<Pass, Rule> {
        let mut pass = Pass::new(context.text.clone(), policy.accepting(context.mode));
        pass.waiting = context.waiting;
        V::step(&mut pass, context.address as u32, word, next).map(|()| pass)
    }

    /// Tries `word` with every set of waiting registers, and in the places that test its arithmetic.
    fn compare(mut tally: Tally, word: u32, effects: Option<&Effects>, mode: Mode) -> Tally {
        let mut compare_in = |mut context: Context| loop {
            context.mode = mode;
            let looked_ahead = Cell::new(false);
            let next = || {
                looked_ahead.set(true);
                context.next_is_blr_x30.then_some(BLR_X30)
            };
            let verdict = Self::run(&context, Policy::default(), word, next)
                .ok()
                .map(|pass| pass.waiting);
            let expected = effects.and_then(|effects| effects.apply(&context));
            tally.verifier_accepts |= verdict.is_some();
            tally.oracle_accepts |= expected.is_some();
            if verdict != expected {
                tally.difference = Some((context.clone(), verdict));
            }
            let next_matters = looked_ahead.get()
                || effects.is_some_and(|effects| effects.special == Special::LoadEntry);
            if !(next_matters && std::mem::take(&mut context.next_is_blr_x30)) {
                break;
            }
        };

        // This counts down through the subsets.
        let mut waiting = ADDRESS | SP;
        loop {
            compare_in(Context { waiting, ..ROOMY });
            if waiting == 0 {
                break;
            }
            waiting = (waiting - 1) & (ADDRESS | SP);
        }

        let (offset, step) = match effects.map(|effects| effects.special) {
            Some(Special::Branch {
                offset: Some(offset),
                ..
            }) => {
                // A text of one word shows that the verifier finds the very same target.
                let target = ROOMY.address + offset;
                for text in [target..target + 4, EDGE..target, target + 4..SLOT - EDGE] {
                    compare_in(Context { text, ..ROOMY });
                }
                (offset, 4)
            }
            Some(Special::Address { offset, granule }) => (offset, granule),
            _ => return tally,
        };
        // From these places the word leads to either side of a boundary.
        for target in [-step, 0, EDGE - step, EDGE, SLOT - step, SLOT] {
            let address = target - offset + (step - 1) / 4 * 4;
            if ROOMY.text.contains(&address) {
                compare_in(Context {
                    address,
                    text: address..address + 4,
                    ..ROOMY
                });
            }
        }
        tally
    }

    fn classifies_alike(word: u32, effects: &Effects, context: &Context) -> bool {
        let run = |policy| Self::run(context, policy, word, || Some(BLR_X30));
        let expected = (u8::from(effects.uses_vectors) * state::VECTOR)
            | (u8::from(effects.uses_fp_control) * state::FP_CONTROL);
        run(Policy::default()).is_ok_and(|pass| pass.state == expected)
            && denies_exactly(effects.classes, |policy| run(policy).is_ok())
    }
}
