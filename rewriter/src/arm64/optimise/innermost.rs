//! Finds the loops that a pass can see all of, and applies its edits.

use super::WINDOW;
use crate::arm64::blocks::{self, Block};
use crate::arm64::code::{Code, Output};
use crate::arm64::syntax::*;
use crate::arm64::trace::{Tracker, Use};
use crate::flow::{Graph, Live, Registers};
use crate::source::{Author, Body};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// An innermost loop with one way in and no call.
pub struct Loop<'a> {
    pub code: &'a Code,
    pub liveness: &'a [Live],
    pub blocks: &'a [Block],
    pub header: usize,
    pub members: &'a [usize],
    /// Each instruction, with its statement and its block.
    pub body: Vec<(usize, &'a Instruction, usize)>,
    pub uses: Vec<Use>,
    /// Where to add instructions on each way in.
    pub entries: Vec<usize>,
    /// The block that each way out leads to.
    pub exits: Vec<usize>,
}

/// Changes to the code, by statement.
#[derive(Default)]
pub struct Edits {
    /// These come first, since they finish one loop where another may start.
    pub on_leaving: HashMap<usize, Vec<Instruction>>,
    pub before: HashMap<usize, Vec<Instruction>>,
    pub addresses: HashMap<usize, Memory>,
    pub dropped: HashSet<usize>,
}

pub fn edit(code: Code, edit_loop: impl Fn(&Loop, &mut Edits)) -> Code {
    let graph = Graph::new(&code);
    let liveness = graph.liveness();
    let blocks = blocks::find(&graph, &code);
    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (number, block) in blocks.iter().enumerate() {
        if let Some(header) = block.innermost_loop {
            members.entry(header).or_default().push(number);
        }
    }
    let mut edits = Edits::default();
    for (&header, members) in &members {
        if let Some(found) = Loop::new(&code, &liveness, &blocks, header, members) {
            edit_loop(&found, &mut edits);
        }
    }
    Output::rebuild(code, |output, at, mut body| {
        output.extend(edits.on_leaving.remove(&at).unwrap_or_default());
        output.extend(edits.before.remove(&at).unwrap_or_default());
        if let (Some(address), Body::Instruction(access)) = (edits.addresses.remove(&at), &mut body)
        {
            access.set_memory(address);
        }
        if !edits.dropped.contains(&at) {
            output.keep(body);
        }
    })
}

impl<'a> Loop<'a> {
    fn new(
        code: &'a Code,
        liveness: &'a [Live],
        blocks: &'a [Block],
        header: usize,
        members: &'a [usize],
    ) -> Option<Self> {
        let is_outside = |number: &&usize| blocks[**number].innermost_loop != Some(header);
        let mut found = Loop {
            code,
            liveness,
            blocks,
            header,
            members,
            body: Vec::new(),
            uses: Vec::new(),
            entries: Vec::new(),
            exits: Vec::new(),
        };
        for &number in members {
            let block = &blocks[number];
            (!block.starts_unknown).then_some(())?;
            for before in block.predecessors.iter().filter(is_outside) {
                // Another loop's pointers may be in the address registers there.
                let before = Some(&blocks[*before]).filter(|it| it.innermost_loop.is_none())?;
                let entry = before.end.filter(|_| number == header)?;
                let dispatches = code[entry]
                    .instruction()
                    .is_some_and(|it| it.operation.is_indirect_branch());
                found.entries.push(Some(entry).filter(|_| !dispatches)?);
            }
            found
                .exits
                .extend(block.successors.iter().filter(is_outside));
            for at in block.statements.clone() {
                (code[at].author == Author::Compiler).then_some(())?;
                if let Some(instruction) = code[at].instruction() {
                    let operation = instruction.operation;
                    (!operation.is_call() && !operation.is_indirect_branch()).then_some(())?;
                    found.body.push((at, instruction, number));
                }
            }
            found
                .uses
                .extend(Tracker::default().follow(code, block.statements.clone()));
        }
        (found.body.len() <= 4 * WINDOW).then_some(found)
    }

    /// Where this statement's instruction is in `body`.
    pub fn position(&self, statement: usize) -> usize {
        self.body.partition_point(|it| it.0 < statement)
    }

    pub fn frequency(&self, position: usize) -> f64 {
        self.blocks[self.body[position].2].frequency
    }

    /// The position in the same block whose result the instruction at `position` finds in `gpr`.
    pub fn producer(&self, position: usize, gpr: Gpr) -> Option<usize> {
        let in_block = |&earlier: &usize| self.body[earlier].2 == self.body[position].2;
        let mut earlier = (0..position).rev().take_while(in_block);
        earlier.find(|&it| self.body[it].1.writes(gpr))
    }

    /// A position for each operand that reads the result at `position`, unless that outlives its block.
    pub fn readers(&self, position: usize) -> Option<Vec<usize>> {
        let (_, producer, block) = self.body[position];
        let result = producer.register(0)?.gpr;
        let mut readers = Vec::new();
        let later = self.body.iter().enumerate().skip(position + 1);
        for (position, &(at, instruction, _)) in later.take_while(|it| it.1.2 == block) {
            // A branch may pass on a register that it does not name.
            (!instruction.operation.is_branch()).then_some(())?;
            let reads = instruction.read().filter(|&it| it == result);
            readers.extend(reads.map(|_| position));
            if instruction.writes(result) || !result.is_in(self.liveness[at].after) {
                return Some(readers);
            }
        }
        None
    }

    /// Whether only guards read the result at `position`, so that its upper half does not matter.
    pub fn makes_only_addresses(&self, position: usize) -> bool {
        let result = self.body[position].1.register(0).map(|it| it.gpr);
        self.readers(position).is_some_and(|readers| {
            let is_base = |&it: &usize| self.body[it].1.guarded_base() == result;
            readers.iter().all(is_base) && readers.is_sorted_by(|a, b| a < b)
        })
    }

    /// The registers that hold something on the way in, or anywhere in the loop.
    pub fn live(&self) -> Registers {
        let places = (self.body.iter().map(|it| &it.0)).chain(&self.entries);
        places.fold(0, |all, &at| all | self.liveness[at].before)
    }

    pub fn free_address_registers(&self) -> Vec<Gpr> {
        let live = self.live();
        let mut registers = vec![ADDRESS[1], ADDRESS[0]];
        registers.retain(|it| !it.is_in(live));
        registers
    }
}
