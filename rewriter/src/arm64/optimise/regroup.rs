//! Adds up the terms of a loop's addresses in the order in which they are ready.
//!
//! Those that the loop never changes are added once before it, if a register is free to hold their sum.
//! One that comes of the load itself is added last, so that the guard is off the loop's critical path.
//!
//! ```text
//!                                   add w17, w1, #4
//! 1: add x8, x1, x0, lsl #4      1: add w8, w17, w0, lsl #4
//!    ldr w0, [x8, #4]               ldr w0, [x8]
//! ```
//!
//! The new sum has the low half of the old, which is all that a guard keeps. It takes the place of
//! instructions whose results nothing else reads, and only if its terms are still intact there.

use super::chains::{Chains, Loads};
use super::innermost::{self, Edits, Loop};
use super::terms::{self, Term};
use crate::Level;
use crate::arm64::code::{Code, borrowable, guard, make};
use crate::arm64::effects::set_of;
use crate::arm64::syntax::*;
use crate::arm64::trace::Use;
use crate::flow::Registers;
use crate::source::Expression;

/// The share of a loop's trips on which an access must run, to be worth any work before the loop.
const LEAST_SHARE_TO_HOIST: f64 = 0.3;

/// A term, and the way from it to the address as the compiler wrote it.
#[derive(Clone, Copy)]
struct Leaf {
    term: Term,
    read_at: usize,
    cycles: u32,
}

/// An address taken apart. Its places are positions in the loop.
#[derive(Clone, Default)]
struct Sum {
    leaves: Vec<Leaf>,
    constant: i64,
    /// The instruction that makes one more term: the address of a static or a local variable.
    variable: Option<usize>,
    /// The instructions that it makes needless.
    replaced: Vec<usize>,
}

/// Where a new sum goes.
#[derive(Clone, Copy)]
struct Place {
    position: usize,
    /// None if it is for the access there alone, so that any free register will do.
    result: Option<Gpr>,
    /// The loads that use it and are on a chain.
    loads: Loads,
    /// What the access's offset costs as it is.
    offset_cost: usize,
}

struct Regrouping<'a> {
    found: &'a Loop<'a>,
    edits: &'a mut Edits,
    chains: Chains,
    written: Registers,
    /// The registers that could hold a sum throughout, the best last.
    holders: Vec<Gpr>,
    /// The instructions that have been moved before the loop, each series with its holder.
    hoisted: Vec<(String, Gpr)>,
    /// What the edits so far mean at each position: registers that now live longer, registers that they
    /// write, and whether the instruction has been replaced or must stay.
    kept: Vec<Registers>,
    spoilt: Vec<Registers>,
    is_settled: Vec<bool>,
}

pub fn addresses_in_loops(code: Code) -> Code {
    innermost::edit(code, |found, edits| {
        let instructions = || found.body.iter().map(|it| it.1);
        let mut regrouping = Regrouping {
            found,
            edits,
            chains: Chains::find(found),
            written: set_of(instructions().flat_map(Instruction::written)),
            holders: find_holders(found),
            hoisted: Vec::new(),
            kept: vec![0; found.body.len()],
            spoilt: vec![0; found.body.len()],
            is_settled: vec![false; found.body.len()],
        };
        let frequency = |it: &Use| found.frequency(found.position(it.statement));
        let mut uses: Vec<_> = found.uses.iter().collect();
        uses.sort_by(|a, b| frequency(b).total_cmp(&frequency(a)));
        for access in uses {
            regrouping.improve(access);
        }
    })
}

/// An address register can hold any 32-bit sum too, as the low half of a guarded address.
fn find_holders(found: &Loop) -> Vec<Gpr> {
    let needy = (found.uses.iter()).filter(|it| it.folded_base(Level::Function).is_none());
    let needy = set_of(needy.map(|it| it.pointer)).count_ones() as usize;
    let mut holders = found.free_address_registers();
    holders.truncate(holders.len().saturating_sub(needy));
    let named = set_of(found.body.iter().flat_map(|it| it.1.gprs()));
    holders.extend(borrowable(found.live() | named));
    holders
}

impl Regrouping<'_> {
    fn improve(&mut self, access: &Use) {
        let found = self.found;
        let position = found.position(access.statement);
        let producer = found.producer(position, access.pointer);
        let is_alone = producer.is_some_and(|it| self.is_only_for(it, position));
        let loads = self.chains.through(position, access.pointer);
        let offset_cost = usize::from(access.folded_base(Level::Function).is_none());

        if let Some(offset) = access.offset
            && access.shape.takes_an_index()
            && access.pointer < LINK
            && (is_alone || (loads != 0 && offset_cost > 0))
        {
            let place = Place {
                position,
                result: None,
                loads,
                offset_cost,
            };
            let leaf = Leaf {
                term: Term::Shifted(access.pointer, 0),
                read_at: position,
                cycles: offset_cost as u32,
            };
            let whole = Sum {
                leaves: vec![leaf],
                constant: offset,
                ..Sum::default()
            };
            let opened = producer.and_then(|it| self.open(&whole, 0, it, is_alone));
            // Failing all else, a chain's load gets an `add` of its own in place of a shared guard.
            if self.regroup(opened, place).is_none() && loads != 0 && offset_cost > 0 {
                self.regroup_as_it_is(&whole, place);
            }
        }
        if let Some(producer) = producer {
            self.improve_shared(producer, access.pointer);
        }
    }

    /// Regroups a sum that several accesses may use, and leaves them their offsets.
    fn improve_shared(&mut self, position: usize, result: Gpr) -> Option<()> {
        let found = self.found;
        let is_narrow = !found.body[position].1.register(0)?.wide;
        (is_narrow || found.makes_only_addresses(position)).then_some(())?;
        let leaf = Leaf {
            term: Term::Shifted(result, 0),
            read_at: position,
            cycles: 0,
        };
        let whole = Sum {
            leaves: vec![leaf],
            ..Sum::default()
        };
        let users = found.uses.iter().filter(|it| it.pointer == result);
        let users = users.map(|it| found.position(it.statement));
        let users = users.filter(|&it| found.producer(it, result) == Some(position));
        let place = Place {
            position,
            result: Some(result),
            loads: users.fold(0, |all, it| all | self.chains.through(it, result)),
            offset_cost: 0,
        };
        self.regroup(self.open(&whole, 0, position, true), place)
    }

    fn is_only_for(&self, producer: usize, reader: usize) -> bool {
        self.found
            .readers(producer)
            .is_some_and(|it| it == [reader])
    }

    /// Puts the terms of the instruction at `producer` in the place of the leaf that it makes.
    fn open(&self, sum: &Sum, leaf: usize, producer: usize, replaces: bool) -> Option<Sum> {
        let mut sum = sum.clone();
        let Leaf { term, cycles, .. } = sum.leaves.remove(leaf);
        let Term::Shifted(_, shift) = term else {
            return None;
        };
        let (terms, constant) = terms::of(self.found.body[producer].1)?;
        let cycles = cycles + terms.iter().map(|it| it.cycles()).max()?;
        for term in terms {
            sum.leaves.push(Leaf {
                term: term.shifted(shift)?,
                read_at: producer,
                cycles,
            });
        }
        sum.constant += constant << shift;
        sum.replaced.extend(replaces.then_some(producer));
        (!self.is_settled[producer]).then_some(sum)
    }

    /// The instruction that makes a leaf, if nothing else needs it.
    fn replaceable(&self, sum: &Sum, leaf: Leaf) -> Option<usize> {
        let Term::Shifted(gpr, _) = leaf.term else {
            return None;
        };
        let producer = self.found.producer(leaf.read_at, gpr)?;
        (sum.replaced.contains(&leaf.read_at)
            && !self.is_settled[producer]
            && self.is_only_for(producer, leaf.read_at))
        .then_some(producer)
    }

    /// Takes the sum apart as far as its terms stay intact, and applies the best order for them.
    fn regroup(&mut self, sum: Option<Sum>, place: Place) -> Option<()> {
        let mut sum = sum.filter(|it| self.is_intact(it, place.position))?;
        while let Some(opened) = (0..sum.leaves.len()).find_map(|leaf| {
            let opened = self.open(&sum, leaf, self.replaceable(&sum, sum.leaves[leaf])?, true);
            opened.filter(|it| self.is_intact(it, place.position))
        }) {
            sum = opened;
        }
        self.hoist(sum.clone(), place)
            .or_else(|| self.regroup_as_it_is(&sum, place))
    }

    fn is_intact(&self, sum: &Sum, until: usize) -> bool {
        let changed = |position: usize| match self.found.body[position].1 {
            _ if sum.replaced.contains(&position) => 0,
            instruction => set_of(instruction.written()) | self.spoilt[position],
        };
        sum.leaves.iter().all(|leaf| {
            (leaf.read_at..until).all(|position| changed(position) & leaf.term.registers() == 0)
        })
    }

    /// Only a cycle off a chain is worth one more instruction.
    fn regroup_as_it_is(&mut self, sum: &Sum, place: Place) -> Option<()> {
        let (steps, address, cycles_saved) = self.arrange(sum, place)?;
        let before = sum.replaced.len() + place.offset_cost;
        // The offset's own `add` is a cycle quicker than the guard that it might have shared.
        let shares_no_more = place.loads != 0 && place.offset_cost > 0;
        let allowance = if cycles_saved > 0 {
            2
        } else {
            usize::from(shares_no_more)
        };
        (steps.len() < before + allowance).then(|| self.apply(sum, place, steps, address))
    }

    /// Moves the terms that never change before the loop, if that leaves it fewer instructions.
    fn hoist(&mut self, mut sum: Sum, place: Place) -> Option<()> {
        let found = self.found;
        let share = found.frequency(place.position) / found.blocks[found.header].frequency;
        (share >= LEAST_SHARE_TO_HOIST).then_some(())?;
        self.find_variable(&mut sum);
        let is_fixed = |leaf: &mut Leaf| leaf.term.registers() & self.written == 0;
        let mut fixed: Vec<_> = (sum.leaves.extract_if(.., is_fixed).map(|it| it.term)).collect();
        fixed.sort_by_key(|it| it.plain().is_none());
        let constant = std::mem::take(&mut sum.constant);
        let variable = sum.variable.map(|it| found.body[it].1);
        let make_in = |holder: Gpr| {
            let mut steps = variable.map_or(Vec::new(), |it| address_of_variable(it, holder));
            let first = variable.map(|_| Term::Shifted(holder, 0));
            let terms: Vec<_> = first.into_iter().chain(fixed.iter().copied()).collect();
            if constant != 0 || terms.len() != 1 || terms[0].plain().is_none() {
                steps.extend(terms::add_up(&terms, constant, holder, holder)?);
            }
            Some(steps).filter(|it| !it.is_empty())
        };

        // Equal sums are spelt alike.
        let spelling: String = make_in(ZERO)?.iter().map(|it| format!("{it};")).collect();
        let known = self.hoisted.iter().find(|it| it.0 == spelling);
        let (holder, is_new) = match known {
            Some(&(_, holder)) => (holder, false),
            None => (*self.holders.last()?, true),
        };
        let mut preparation = make_in(holder)?;
        preparation.extend(holder.is_reserved().then(|| guard(holder, holder)));
        let held = Leaf {
            term: Term::Shifted(holder, 0),
            read_at: place.position,
            cycles: 0,
        };
        sum.leaves.insert(0, held);
        let (steps, address, _) = self.arrange(&sum, place)?;
        // A new holder is not yet kept, so these very steps may have borrowed it.
        let is_spoilt = self.spoilt.iter().any(|&it| holder.is_in(it))
            || steps.iter().any(|it| it.writes(holder));
        (steps.len() < sum.replaced.len() + place.offset_cost && !is_spoilt).then_some(())?;

        if is_new {
            self.holders.pop();
            self.hoisted.push((spelling, holder));
            self.kept.iter_mut().for_each(|it| *it |= holder.bit());
            for &entry in &found.entries {
                let before = self.edits.before.entry(entry).or_default();
                before.extend(preparation.iter().cloned());
            }
        }
        self.apply(&sum, place, steps, address);
        Some(())
    }

    /// A compiler that is short of registers makes a variable's address anew on each trip.
    fn find_variable(&self, sum: &mut Sum) -> Option<()> {
        let moves_stack = self.found.body.iter().any(|it| it.1.writes(SP));
        let (leaf, producer) = sum.leaves.iter().enumerate().find_map(|(number, &leaf)| {
            let producer = leaf.term.plain().and(self.replaceable(sum, leaf))?;
            let instruction = self.found.body[producer].1;
            let is_local = instruction.constant_step().is_some_and(|it| it.1 == SP)
                && !instruction.replaces_flags()
                && !moves_stack;
            (is_local || static_variable(instruction).is_some()).then_some((number, producer))
        })?;
        sum.leaves.remove(leaf);
        sum.replaced.push(producer);
        sum.variable = Some(producer);
        Some(())
    }

    /// The instructions that make the sum with its late terms last, the access's new address, and the
    /// cycles that this saves the slowest of those terms. None if any would be slower.
    fn arrange(&self, sum: &Sum, place: Place) -> Option<(Vec<Instruction>, Memory, u32)> {
        let is_late = |leaf: &Leaf| {
            self.chains.behind(leaf.read_at, leaf.term.registers()) & place.loads != 0
        };
        let mut leaves = sum.leaves.clone();
        leaves.sort_by_key(|it| (is_late(it), it.term.plain().is_none()));
        // A lone term with a shift cannot start the sum, so the first two change places.
        if let [first, second] = &mut leaves[..]
            && first.term.plain().is_none()
            && sum.constant == 0
        {
            std::mem::swap(first, second);
        }
        let terms: Vec<_> = leaves.iter().map(|it| it.term).collect();
        let is_folded = place.result.is_none() && BASES.iter().any(|it| it.1 == sum.constant);
        let offset = if is_folded { sum.constant } else { 0 };
        if let ([only], true) = (&terms[..], is_folded)
            && let Some(pointer) = only.plain()
        {
            return Some((Vec::new(), Memory::at(pointer, offset), 0));
        }

        let (result, partial) = self.choose_registers(sum, place)?;
        let steps = terms::add_up(
            &terms,
            sum.constant - offset,
            partial.unwrap_or(ZERO),
            result,
        )?;
        (partial.is_some() || steps.len() < 2).then_some(())?;

        let mut saved = 0;
        for (number, leaf) in leaves.iter().enumerate().filter(|it| is_late(it.1)) {
            // The first term also goes through its shift and the constant.
            let opening = usize::from(number == 0) * (steps.len() + 1 - terms.len());
            let cycles: u32 = terms[number.max(1)..].iter().map(|it| it.cycles()).sum();
            saved = saved.max(leaf.cycles.checked_sub(cycles + opening as u32)?);
        }
        Some((steps, Memory::at(result, offset), saved))
    }

    /// A register for the sum, and if there is one, another or the same for the steps on the way.
    fn choose_registers(&self, sum: &Sum, place: Place) -> Option<(Gpr, Option<Gpr>)> {
        let (statement, instruction, _) = self.found.body[place.position];
        let replaced = sum.replaced.iter().map(|&it| self.found.body[it].1);
        let pointer = set_of(instruction.guarded_base());
        let freed = set_of(instruction.written())
            | (set_of(replaced.flat_map(Instruction::written)) & pointer);
        let live = (self.found.liveness[statement].before & !freed) | self.kept[place.position];
        let read = (sum.leaves.iter()).fold(0, |all, it| all | it.term.registers());
        // Registers that the loop names anyway come first, since the others could hold a sum.
        let free = |busy| (borrowable(busy | !self.written).chain(borrowable(busy))).next();
        let result = place.result.or_else(|| free(live))?;
        let partial = Some(result).filter(|it| !it.is_in(read));
        Some((result, partial.or_else(|| free(live | read))))
    }

    fn apply(&mut self, sum: &Sum, place: Place, steps: Vec<Instruction>, address: Memory) {
        for leaf in &sum.leaves {
            let stretch = &mut self.kept[leaf.read_at..=place.position];
            stretch
                .iter_mut()
                .for_each(|it| *it |= leaf.term.registers());
            self.is_settled[leaf.read_at] = true;
        }
        for &position in &sum.replaced {
            self.is_settled[position] = true;
            self.edits.dropped.insert(self.found.body[position].0);
        }
        self.spoilt[place.position] |= set_of(steps.iter().flat_map(Instruction::written));
        let statement = self.found.body[place.position].0;
        self.edits.before.insert(statement, steps);
        if place.result.is_none() {
            self.edits.addresses.insert(statement, address);
        }
    }
}

/// The symbol whose address this completes. A compiler always starts that with an `adrp`.
fn static_variable(instruction: &Instruction) -> Option<&str> {
    let (name, symbol) = instruction
        .operands
        .get(2)?
        .expression()?
        .split_relocation()?;
    (instruction.mnemonic == "add" && name == "lo12").then_some(symbol)
}

/// Makes in `holder` what `instruction` makes.
fn address_of_variable(instruction: &Instruction, holder: Gpr) -> Vec<Instruction> {
    let mut last = instruction.clone();
    let rename = |gpr| if gpr == SP { SP } else { holder };
    last.operands.iter_mut().for_each(|it| it.rename(rename));
    let page = static_variable(instruction).map(|it| Operand::Target(Expression::new(it)));
    let page = page.map(|it| make!("adrp", holder.x(), it));
    page.into_iter().chain([last]).collect()
}
