//! Guards one block. The address registers are a cache of its pointers.

use super::{Edit, Facts, Holdings};
use crate::Level;
use crate::arm64::blocks::Block;
use crate::arm64::code::{self, LONGEST_STEP, add_constant, make, spare_register};
use crate::arm64::syntax::*;
use crate::arm64::trace::{Origin, Tracker, Use, Value};
use crate::source::{Author, Expression};
use foldhash::HashMap;

const NEVER: usize = usize::MAX;

struct Guards<'a> {
    facts: Facts<'a>,
    edits: &'a mut Vec<(usize, Edit)>,
    held: [Option<Value>; ADDRESS.len()],
    /// What the following blocks expect in each address register, and a register to guard it from.
    expected: [Option<(Gpr, Value)>; ADDRESS.len()],
    /// The statements that still need a guard of each pointer, the last first.
    needs: HashMap<Origin, Vec<usize>>,
}

pub fn guard(
    facts: Facts,
    block: &Block,
    [at_start, at_end]: [Holdings; 2],
    edits: &mut Vec<(usize, Edit)>,
) {
    let mut tracker = Tracker::default();
    let held = at_start.map(|copies| {
        let value = Value::at_start(Gpr::all_in(copies).next()?);
        Gpr::all_in(copies).for_each(|copy| tracker.set(copy, value));
        Some(value)
    });
    let uses = tracker.follow(facts.code, block.statements.clone());
    let expected = at_end.map(|copies| {
        let source = Gpr::all_in(copies).next()?;
        Some((source, tracker.value(source)))
    });
    let mut needs: HashMap<Origin, Vec<usize>> = HashMap::default();
    for needy in uses
        .iter()
        .rev()
        .filter(|it| facts.level >= Level::Block && it.folded_base(facts.level).is_none())
    {
        needs
            .entry(needy.value.origin)
            .or_default()
            .push(needy.statement);
    }
    let mut guards = Guards {
        facts,
        edits,
        held,
        expected,
        needs,
    };

    let mut uses = uses.iter().peekable();
    for at in block.statements.clone() {
        for (held, address) in guards.held.iter_mut().zip(ADDRESS) {
            held.take_if(|_| address.is_in(facts.busy_at(at)));
        }
        let accesses = facts.code[at]
            .instruction()
            .is_some_and(|it| it.memory().is_some());
        if let Some(access) = uses.next_if(|it| accesses && it.statement == at) {
            guards.guard_access(access);
        }
    }
    for (position, expected) in expected.into_iter().enumerate() {
        if let Some((source, value)) = expected
            && guards.held[position] != Some(value)
        {
            let end = block.end.expect("the plan needs no guard where none fits");
            guards.load(end, position, code::guard(ADDRESS[position], source), value);
        }
    }
    if let Some(branch) = uses.next() {
        guards.load(
            branch.statement,
            0,
            code::guard(ADDRESS[0], branch.pointer),
            branch.value,
        );
        guards.replace(branch, ADDRESS[0].x());
    }
}

impl<'a> Guards<'a> {
    fn instruction(&self, access: &Use) -> &'a Instruction {
        self.facts.code[access.statement]
            .instruction()
            .expect("only instructions use pointers")
    }

    fn replace(&mut self, access: &Use, operand: impl Into<Operand>) {
        self.edits
            .push((access.statement, Edit::ReplaceLastOperand(operand.into())));
    }

    /// Puts the address for `value` in an address register.
    fn load(&mut self, before: usize, position: usize, guard: Instruction, value: Value) {
        self.edits.push((before, Edit::InsertBefore(guard)));
        self.held[position] = Some(value).filter(|_| self.facts.level >= Level::Block);
    }

    /// The page that a compiler's `:lo12:` completes. `adrp` of it is a guard that needs no other register.
    fn page_of(&self, access: &Use) -> Option<Expression> {
        let is_ours = self.facts.code[access.statement].author == Author::Compiler;
        let offset = self.instruction(access).operands.last()?.expression();
        let (name, symbol) = offset
            .filter(|_| is_ours && self.facts.level == Level::Function)?
            .split_relocation()?;
        match name.as_str() {
            "lo12" => Some(Expression::new(symbol)),
            "got_lo12" => Some(Expression::new(&format!(":got:{symbol}"))),
            _ => None,
        }
    }

    fn guard_access(&mut self, access: &Use) {
        let instruction = self.instruction(access);
        if let Some(needs) = self.needs.get_mut(&access.value.origin) {
            needs.pop_if(|next| *next == access.statement);
        }
        if let Some(base) = access.folded_base(self.facts.level) {
            return self.replace(
                access,
                Memory {
                    base,
                    ..Memory::in_slot(access.pointer)
                },
            );
        }
        let mut held = self.held.iter().zip(ADDRESS);
        if let Some((shift, address)) =
            held.find_map(|(held, address)| Some((access.shift_from((*held)?)?, address)))
        {
            return self.go_through(access, address, shift);
        }

        let position = self.choose_register(access);
        let step = access.offset.filter(|offset| offset.abs() <= LONGEST_STEP);
        if self.facts.level >= Level::Folded
            && access.shape.takes_an_index()
            && !position.is_some_and(|position| self.is_worth_holding(access, position))
            && let Some(step) = step
            && let Some(sum) = spare_register(instruction, self.facts.liveness[access.statement])
        {
            // A plain `add` is a cycle quicker than a guard on most cores.
            let add = add_constant(sum.w(), access.pointer, step);
            self.edits.push((access.statement, Edit::InsertBefore(add)));
            return self.replace(access, Memory::in_slot(sum));
        }
        let position =
            position.expect("earlier passes leave an address register where one is needed");
        let guard = match self.page_of(access) {
            Some(page) => make!("adrp", ADDRESS[position].x(), Operand::Target(page)),
            None => code::guard(ADDRESS[position], access.pointer),
        };
        self.load(access.statement, position, guard, access.value);
        self.go_through(access, ADDRESS[position], 0);
    }

    fn go_through(&mut self, access: &Use, address: Gpr, shift: i64) {
        let written = self
            .instruction(access)
            .memory()
            .map(|it| it.offset.clone());
        let offset = access
            .offset
            .map(|offset| (offset + shift).into())
            .or(written);
        self.replace(
            access,
            Memory::at(address, offset.expect("an access has an address")),
        );
    }

    fn is_expected(&self, position: usize, value: Value) -> bool {
        self.expected[position].is_some_and(|(_, expected)| expected == value)
    }

    /// The statement that next needs what this address register holds.
    fn next_need(&self, position: usize) -> usize {
        let Some(held) = self.held[position] else {
            return NEVER;
        };
        let next = self.needs.get(&held.origin).and_then(|needs| needs.last());
        next.copied()
            .unwrap_or(NEVER - usize::from(self.is_expected(position, held)))
    }

    fn choose_register(&self, access: &Use) -> Option<usize> {
        let busy = self.facts.busy_at(access.statement);
        let free = (0..ADDRESS.len())
            .rev()
            .filter(|&position| !ADDRESS[position].is_in(busy));
        free.max_by_key(|&position| {
            let is_its_place = self.is_expected(position, access.value);
            (
                self.next_need(position),
                is_its_place,
                self.expected[position].is_none(),
            )
        })
    }

    fn is_worth_holding(&self, access: &Use, position: usize) -> bool {
        let later = self
            .needs
            .get(&access.value.origin)
            .map_or(&[][..], Vec::as_slice);
        match self.next_need(position) {
            NEVER => !later.is_empty() || self.is_expected(position, access.value),
            // What is there now would have to be guarded again.
            wanted_back => later
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|&second| second < wanted_back),
        }
    }
}
