//! Compares the verifier with the decoders and the oracle on one encoding.

use super::agreement::SecondDecoder;
use super::effects::{Effects, Fault, Operation, RIP, RSP, Segment};
use super::guards::{self, Guard, MAP};
use super::heads::{Bytes, PREFIXES};
use super::oracle::{Place, SLOT};
use super::processor::{Processor, Testimony};
use super::report::Report;
use super::{hex, iced};
use crate::policy::{MODES, denies_exactly};
use iced_x86::{Instruction, InstructionInfoFactory};
use lfi_verifier::x86_64::{self, Context, Judgement};
use lfi_verifier::{Mode, Policy, Rule};

/// Low enough for the shortcut, and for a displacement to lead out of the slot.
const ADDRESS: i64 = 1 << 30;
const EDGE: i64 = 2 << 20;
const RET: u8 = 0xc3;
/// The processor is asked about one accepted encoding in this many, and all that LLVM is excused.
const PROCESSOR_SHARE: u32 = 128;

/// What is being judged. The tests put a faulty one in the verifier's place.
#[derive(Clone, Copy)]
pub struct Verifier {
    pub length: fn(&[u8]) -> Result<usize, Rule>,
    pub judge: fn(&[u8], Context) -> Result<Judgement, Rule>,
}

pub const REAL: Verifier = Verifier {
    length: x86_64::length,
    judge: x86_64::judge,
};

pub struct Judge {
    verifier: Verifier,
    factory: InstructionInfoFactory,
    llvm: SecondDecoder,
    processor: Option<Processor>,
    no_guard: Guard,
    guards: Vec<Guard>,
    pub report: Report,
}

/// An encoding that the verifier's decoder reads, and iced-x86's account of it.
struct Subject<'a> {
    code: &'a [u8],
    instruction: Instruction,
    effects: Result<Effects, Fault>,
}

impl Judge {
    pub fn new(verifier: Verifier) -> Self {
        Self {
            verifier,
            factory: InstructionInfoFactory::new(),
            llvm: SecondDecoder::new(),
            processor: Processor::new(),
            no_guard: Guard::new(&[]),
            guards: guards::all(),
            report: Report::default(),
        }
    }

    #[inline]
    pub fn length(&self, bytes: &Bytes) -> Option<usize> {
        (self.verifier.length)(bytes).ok()
    }

    #[inline]
    pub fn judge(&mut self, bytes: &Bytes) {
        self.report.tried += 1;
        if let Some(length) = self.length(bytes)
            && let Err(why) = self.examine(bytes, length)
        {
            self.fail(bytes, &why);
        }
    }

    pub fn fail(&mut self, bytes: &Bytes, why: &str) {
        let instruction = iced::decode(bytes, iced::LENIENT);
        let code = hex(&bytes[..instruction.len().max(self.length(bytes).unwrap_or(0))]);
        (self.report.failures).add(format_args!("{code} '{instruction}' {why}"));
    }

    fn examine(&mut self, bytes: &Bytes, length: usize) -> Result<(), String> {
        self.report.decoded += 1;
        let mut instruction = iced::decode(bytes, iced::INTEL);
        let must_fault = instruction.is_invalid();
        if must_fault {
            instruction = iced::decode(bytes, iced::LENIENT);
            if instruction.is_invalid() || !iced::must_fault(&instruction) {
                return Err("is no instruction to iced-x86".into());
            }
        }
        let effects = iced::effects(&instruction, self.factory.info(&instruction));
        let is_return = effects.is_ok_and(|effects| effects.operation == Operation::Push)
            && bytes[instruction.len()..length.max(instruction.len())] == [RET];
        if instruction.len() + usize::from(is_return) != length {
            return Err(format!("has {length} bytes to the verifier"));
        }
        let mut subject = Subject {
            code: &bytes[..length],
            instruction,
            effects,
        };
        if let (true, Ok(effects)) = (is_return, &mut subject.effects) {
            effects.operation = Operation::Return;
        }
        let [in_full, stores_only] = MODES.map(|mode| self.compare_everywhere(&subject, mode));
        let (in_full, stores_only) = (in_full?, stores_only?);
        if !in_full && !stores_only {
            return Ok(());
        }

        let on_amd = iced::decode(bytes, iced::AMD | iced::LENIENT);
        if !on_amd.eq_all_bits(&instruction) {
            return Err(format!("is '{on_amd}' on AMD"));
        }
        let effects = effects?;
        let code = &bytes[..instruction.len()];
        let excuse = self
            .llvm
            .confirm(bytes, &instruction, &effects, must_fault)?;
        if let Some(excuse) = excuse {
            self.report.note_excused(excuse, code, &instruction);
        }
        if excuse.is_some() || is_drawn(code) {
            self.ask_processor(code, &effects, must_fault)?;
        }
        self.report.free_loads += u64::from(!in_full);
        self.report.note_accepted(&instruction, must_fault);
        Ok(())
    }

    /// Whether the verifier accepts it in any place, provided that the oracle always says the same.
    fn compare_everywhere(&self, subject: &Subject, mode: Mode) -> Result<bool, String> {
        let mut is_accepted = self.compare(subject, &self.no_guard, ADDRESS, mode)?;
        if let Ok(Effects {
            memory: Some(memory),
            ..
        }) = subject.effects
            && (memory.segment, memory.base) == (Segment::Flat, Some(RIP))
        {
            // From these places it leads to either side of a boundary.
            for target in [-1, 0, SLOT - 1, SLOT] {
                let address = target - memory.displacement - subject.code.len() as i64;
                if (EDGE..SLOT - EDGE).contains(&address) {
                    is_accepted |= self.compare(subject, &self.no_guard, address, mode)?;
                }
            }
        }
        if !is_accepted
            && let Err(Rule::IndirectBranch | Rule::StackPointer | Rule::String) = self.run(
                subject.code,
                ADDRESS,
                false,
                Policy::default().accepting(mode),
            )
        {
            for guard in &self.guards {
                is_accepted |= self.compare(subject, guard, ADDRESS, mode)?;
            }
        }
        Ok(is_accepted)
    }

    fn run(
        &self,
        code: &[u8],
        address: i64,
        awaiting_probe: bool,
        policy: Policy,
    ) -> Result<Judgement, Rule> {
        let context = Context {
            address: address as u32,
            map_distance: MAP,
            policy,
            awaiting_probe,
        };
        (self.verifier.judge)(code, context)
    }

    /// Tries it after `guard`, with and without an adjustment that waits. Only without does the
    /// verifier take its shortcut, so both of its paths are judged.
    fn compare(
        &self,
        subject: &Subject,
        guard: &Guard,
        address: i64,
        mode: Mode,
    ) -> Result<bool, String> {
        let mut buffer = [0; 64];
        let code = &mut buffer[..guard.code.len() + subject.code.len()];
        code[..guard.code.len()].copy_from_slice(&guard.code);
        code[guard.code.len()..].copy_from_slice(subject.code);
        let mut is_accepted = false;
        for awaiting_probe in [false, true] {
            let place = Place {
                end: address + code.len() as i64,
                mode,
                awaiting_probe,
                before: &guard.steps,
            };
            let run =
                |policy: Policy| self.run(code, address, awaiting_probe, policy.accepting(mode));
            let verdict = run(Policy::default());
            let expected = subject.expectation(guard, place, verdict.map_or(0, |it| it.state));
            match (verdict, subject.effects) {
                (Ok(_), Err(fault)) => return Err(format!("is accepted, but {fault}")),
                (Err(_), _) if expected.is_none() || is_needless(subject) => {}
                (Ok(judgement), Ok(effects)) if Some(judgement) == expected => {
                    let accepts = |policy| run(policy).is_ok();
                    if !is_accepted && !denies_exactly(effects.classes, accepts) {
                        return Err(format!("is not in just the classes {:?}", effects.classes));
                    }
                    is_accepted = true;
                }
                _ => {
                    return Err(format!(
                        "gives {verdict:x?}, not {expected:x?}, in {place:x?}"
                    ));
                }
            }
        }
        Ok(is_accepted)
    }

    fn ask_processor(
        &mut self,
        code: &[u8],
        effects: &Effects,
        must_fault: bool,
    ) -> Result<(), String> {
        let is_harmless = effects.written & 1 << RSP == 0
            && (effects
                .memory
                .is_none_or(|memory| memory.segment == Segment::Gs)
                || matches!(effects.operation, Operation::Lea | Operation::Idle));
        let (true, Some(processor)) = (is_harmless, &mut self.processor) else {
            return Ok(());
        };
        match processor.measure(code) {
            Testimony::Undefined => self.report.undefined_here += 1,
            Testimony::Same if !must_fault => self.report.measured += 1,
            Testimony::Same => return Err("should fault, but the processor runs it".into()),
            other => return Err(format!("is {other:?} to the processor")),
        }
        Ok(())
    }
}

impl Subject<'_> {
    /// What the verifier should say, given that it may declare some state that is not needed.
    fn expectation(&self, guard: &Guard, place: Place, declared: u8) -> Option<Judgement> {
        let effects = self.effects.as_ref().ok()?;
        let outcome = effects.apply(place)?;
        let starts = &guard.offsets[..guard.offsets.len() - outcome.joined];
        let is_branch = matches!(effects.operation, Operation::Jump | Operation::Call);
        Some(Judgement {
            starts: starts.iter().map(|offset| 1 << offset).sum(),
            state: effects.state | declared & iced::spare_state(&self.instruction),
            awaiting_probe: outcome.awaiting_probe,
            branch_target: (effects.number.filter(|_| is_branch))
                .map(|distance| place.end + distance),
        })
    }
}

/// This depends only on the bytes, so that `--code` repeats it.
fn is_drawn(code: &[u8]) -> bool {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x9e37_79b1);
    code.iter().fold(1, mix) < u32::MAX / PROCESSOR_SHARE
}

/// What the verifier may refuse though its effects are safe: an access with two segments to choose
/// from, and the encoding of `xorq %R,%rsp` that llvm-mc does not pick.
fn is_needless(subject: &Subject) -> bool {
    let prefixes = subject
        .code
        .iter()
        .take_while(|byte| PREFIXES.contains(byte));
    prefixes
        .filter(|prefix| matches!(prefix, 0x64 | 0x65))
        .count()
        > 1
        || subject.instruction.code() == iced_x86::Code::Xor_r64_rm64
}
