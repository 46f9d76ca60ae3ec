//! Lets a pointer that a loop steps live in an address register, where writeback steps it for free.
//!
//! ```text
//!                                   add  x13, x15, w1, uxtw
//! 1: ldp  x8, x9, [x1]           1: ldp  x8, x9, [x13], #16
//!    add  x1, x1, #16               subs x2, x2, #1
//!    subs x2, x2, #1                b.ne 1b
//!    b.ne 1b                        bfxil x1, x13, #0, #32
//! ```
//!
//! The pointer may also be a fixed base plus a stepped index. The writeback is in the block of the step,
//! so the two agree everywhere else, whatever the shape of the loop.

use super::innermost::{self, Edits, Loop};
use crate::Level;
use crate::arm64::blocks::Block;
use crate::arm64::code::{Code, guard, make};
use crate::arm64::effects::set_of;
use crate::arm64::syntax::*;
use crate::arm64::trace::Use;
use crate::flow::Registers;
use foldhash::HashMap;
use std::collections::BTreeMap;

/// The share of a trip that a pointer must save: to be worth setting up, and for each instruction by
/// which it makes the text longer.
const LEAST_SAVING: f64 = 0.03;
const LEAST_SAVING_TO_GROW: f64 = 0.09;

/// The one instruction of a loop that writes a register, if it adds a constant.
#[derive(Clone, Copy)]
struct Step {
    statement: usize,
    block: usize,
    by: i64,
}

/// `fixed + (stepped << shift)`, or `stepped + (fixed << shift)`, or `stepped` alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sum {
    base: Gpr,
    index: Option<(Gpr, i64)>,
}

/// How to keep one sum in an address register.
struct Pointer {
    sum: Sum,
    /// The new addresses of its accesses, from a base that is yet to be chosen.
    accesses: Vec<(usize, Memory)>,
    dropped: Vec<usize>,
    /// Where the stepped register must catch up, if its step is dropped.
    catch_up: Vec<usize>,
    saving: f64,
    /// How many more instructions there will be.
    growth: usize,
}

pub fn keep_pointers_guarded(code: Code) -> Code {
    innermost::edit(code, |found, edits| found.keep_pointers_guarded(edits))
}

impl Loop<'_> {
    fn keep_pointers_guarded(&self, edits: &mut Edits) {
        let mut pointers = self.find_pointers();
        pointers.sort_by(|a, b| b.saving.total_cmp(&a.saving));
        let others_need = |pointers: &[Pointer]| {
            let is_served = |at: usize| {
                pointers
                    .iter()
                    .flat_map(|it| &it.accesses)
                    .any(|it| it.0 == at)
            };
            let needy = self
                .uses
                .iter()
                .filter(|it| it.folded_base(Level::Function).is_none() && !is_served(it.statement));
            set_of(needy.map(|it| it.pointer)).count_ones() as usize
        };
        // The loop's other pointers need an address register each. Not every function can spare x30.
        let registers = self.free_address_registers();
        pointers.truncate(registers.len());
        while !pointers.is_empty() && pointers.len() + others_need(&pointers) > registers.len() {
            pointers.pop();
        }

        for (pointer, address) in pointers.into_iter().zip(registers) {
            let Sum { base, index } = pointer.sum;
            for &entry in &self.entries {
                let add = index.map(|(index, shift)| {
                    make!(
                        "add",
                        address.w(),
                        base.w(),
                        index.w(),
                        Shift::Lsl.by(shift)
                    )
                });
                let source = index.map_or(base, |_| address);
                edits
                    .before
                    .entry(entry)
                    .or_default()
                    .extend(add.into_iter().chain([guard(address, source)]));
            }
            for at in pointer.catch_up {
                // This keeps the upper half, as the steps would have.
                let catch_up = make!("bfxil", base.x(), address.x(), 0, 32);
                edits.on_leaving.entry(at).or_default().push(catch_up);
            }
            let accesses = pointer.accesses.into_iter();
            edits.addresses.extend(accesses.map(|(at, memory)| {
                (
                    at,
                    Memory {
                        base: address,
                        ..memory
                    },
                )
            }));
            edits.dropped.extend(pointer.dropped);
        }
    }

    fn find_pointers(&self) -> Vec<Pointer> {
        let mut steps: HashMap<Gpr, Option<Step>> = HashMap::default();
        for &(statement, instruction, block) in &self.body {
            let step = instruction
                .constant_step()
                .filter(|(result, source, _)| result.gpr == *source);
            let step = step.map(|(_, _, by)| Step {
                statement,
                block,
                by,
            });
            for gpr in instruction.written() {
                steps
                    .entry(gpr)
                    .and_modify(|only| *only = None)
                    .or_insert(step);
            }
        }
        // Each sum, with its accesses and the statement that reads its registers for each.
        let mut sums: BTreeMap<Sum, Vec<(&Use, usize)>> = BTreeMap::new();
        for access in &self.uses {
            let (sum, read_at) = self.sum_behind(access).unwrap_or((
                Sum {
                    base: access.pointer,
                    index: None,
                },
                access.statement,
            ));
            sums.entry(sum).or_default().push((access, read_at));
        }
        let pointers = sums.into_iter().filter_map(|(sum, accesses)| {
            let terms = [(sum.base, 0)].into_iter().chain(sum.index);
            let changing: Vec<_> = terms.filter(|(gpr, _)| steps.contains_key(gpr)).collect();
            let [(stepped, shift)] = changing[..] else {
                return None;
            };
            let step = steps[&stepped].filter(|_| stepped < FRAME)?;
            self.plan(
                sum,
                stepped,
                Step {
                    by: step.by << shift,
                    ..step
                },
                &accesses,
            )
        });
        let trip: f64 = self.body.iter().map(|it| self.blocks[it.2].frequency).sum();
        let pays = |it: &Pointer| {
            it.saving >= trip * (LEAST_SAVING + LEAST_SAVING_TO_GROW * it.growth as f64)
        };
        pointers.filter(pays).collect()
    }

    /// The `add` earlier in the block that makes the pointer, if only accesses there use its result.
    fn sum_behind(&self, access: &Use) -> Option<(Sum, usize)> {
        let add = self.producer(self.position(access.statement), access.pointer)?;
        let (base, index, shift) = self.body[add].1.sum()?;
        let sum = Sum {
            base,
            index: Some((index, shift)),
        };
        self.makes_only_addresses(add)
            .then_some((sum, self.body[add].0))
    }

    fn plan(
        &self,
        sum: Sum,
        stepped: Gpr,
        step: Step,
        accesses: &[(&Use, usize)],
    ) -> Option<Pointer> {
        let stepping = &self.blocks[step.block];
        let is_past = |at: usize, point: usize| at > point && stepping.statements.contains(&at);
        // An access's distance from the pointer as it is at the start of its block.
        let distance = |&(access, read_at): &(&Use, usize)| {
            Some(
                access.offset?
                    + if is_past(read_at, step.statement) {
                        step.by
                    } else {
                        0
                    },
            )
        };
        let writer = accesses.iter().find(|it| {
            stepping.statements.contains(&it.0.statement)
                && it.0.shape.writes_back(step.by)
                && [Some(0), Some(step.by)].contains(&distance(it))
        })?;
        let address = |it: &(&Use, usize)| {
            let (at, distance) = (it.0.statement, distance(it)?);
            if at == writer.0.statement {
                let writeback = Some(if distance == 0 {
                    Writeback::After
                } else {
                    Writeback::Before
                });
                return Some((
                    at,
                    Memory {
                        writeback,
                        ..Memory::at(ZERO, step.by)
                    },
                ));
            }
            let offset = distance
                - if is_past(at, writer.0.statement) {
                    step.by
                } else {
                    0
                };
            it.0.shape
                .reaches(offset)
                .then(|| (at, Memory::at(ZERO, offset)))
        };
        let mut pointer = Pointer {
            sum,
            accesses: accesses.iter().map(address).collect::<Option<_>>()?,
            dropped: accesses
                .iter()
                .filter(|_| sum.index.is_some())
                .map(|it| it.1)
                .collect(),
            catch_up: Vec::new(),
            saving: 0.0,
            growth: 0,
        };
        pointer.dropped.dedup();
        if sum.index.is_none()
            && let Some(places) = self.places_to_catch_up(stepped, step)
        {
            pointer.dropped.push(step.statement);
            pointer.catch_up = places;
        }

        let frequency = |at: usize| self.frequency(self.position(at));
        let needy = accesses
            .iter()
            .filter(|it| it.0.folded_base(Level::Function).is_none());
        pointer.saving = needy
            .map(|it| frequency(it.0.statement))
            .fold(0.0, f64::max)
            + pointer.dropped.iter().map(|&at| frequency(at)).sum::<f64>();
        let added =
            self.entries.len() * (1 + usize::from(sum.index.is_some())) + pointer.catch_up.len();
        let guards = usize::from(
            accesses
                .iter()
                .any(|it| it.0.folded_base(Level::Function).is_none()),
        );
        pointer.growth = added.saturating_sub(pointer.dropped.len() + guards);
        Some(pointer)
    }

    /// Where the register is needed again, if the loop uses it as nothing but a base.
    fn places_to_catch_up(&self, stepped: Gpr, step: Step) -> Option<Vec<usize>> {
        for &(at, instruction, _) in &self.body {
            let is_base = instruction.guarded_base() == Some(stepped);
            let is_step = at == step.statement
                && instruction.operands[0] == stepped.x().into()
                && !instruction.replaces_flags();
            (instruction.read().filter(|&it| it == stepped).count()
                == usize::from(is_base || is_step))
            .then_some(())?;
        }
        let live_at = |exit: &Block| {
            self.liveness
                .get(exit.statements.start)
                .map_or(Registers::MAX, |it| it.before)
        };
        let exits = self
            .exits
            .iter()
            .map(|&exit| &self.blocks[exit])
            .filter(|exit| stepped.is_in(live_at(exit)));
        let place = |exit: &Block| {
            let first = exit
                .statements
                .clone()
                .find(|&at| self.code[at].instruction().is_some());
            first
                .or(exit.end)
                .filter(|_| exit.predecessors.len() == 1 && !exit.starts_unknown)
        };
        exits.map(place).collect()
    }
}
