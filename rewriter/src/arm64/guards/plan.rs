//! Decides which pointers stay in address registers from block to block.
//!
//! A guard cannot fault, so it may run where nothing needs it. The cheapest places for the guards of one
//! pointer are then a minimum cut between where it is set and where it is used. That shares guards
//! across branches and hoists them out of loops. The stretches that save the most get the registers.

use super::min_cut::{Network, SINK, SOURCE, UNCUTTABLE};
use super::{Facts, Holdings};
use crate::arm64::blocks::Block;
use crate::arm64::syntax::*;
use crate::arm64::trace::{Origin, Tracker, Value};
use crate::flow::{Edges, Registers};
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The cost of a guard that runs once for each call of its function.
const COST_TO_RUN: f64 = 1024.0;
/// The cost of a guard's four bytes.
const COST_TO_STORE: u64 = 1024;
/// How often a group of pieces may be cut anew. This keeps the time linear.
const MOST_ATTEMPTS: usize = 8;

/// One pointer in one block.
struct Piece {
    block: usize,
    value: Value,
    /// The slots from its first need of a guard to its last, and how many needs there are.
    needed: Range<usize>,
    needs: u64,
    /// Whether some use cannot do without an address register.
    insists: bool,
    /// The same pointer in each preceding block, if it can be guarded already when this one starts.
    sources: Edges,
    followers: Edges,
}

/// A piece, and whether an address register holds it at the start and at the end of its block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    piece: usize,
    at_start: bool,
    at_end: bool,
}

/// Pieces that must share one address register, and what that saves.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    saving: u64,
    pieces: Vec<Held>,
}

struct Planner<'a> {
    blocks: &'a [Block],
    pieces: Vec<Piece>,
    /// Each block has a slot for its start, one for each statement, and one for its end.
    slots: Vec<Range<usize>>,
    /// The address registers that are taken at each slot.
    taken: Vec<Registers>,
}

/// Returns what the address registers hold at the start of each block.
pub fn plan(facts: Facts, blocks: &[Block]) -> Vec<Holdings> {
    let mut planner = Planner::new(facts, blocks);
    let all: Vec<usize> = (0..planner.pieces.len()).collect();
    let mut queue = BinaryHeap::new();
    for group in planner.connected(&all, |_| true) {
        queue.extend(planner.cut(&group, 0).into_iter().map(|it| (it, 0)));
    }

    let mut plan = vec![Holdings::default(); blocks.len()];
    while let Some((stretch, attempts)) = queue.pop() {
        let slots: Vec<_> = stretch
            .pieces
            .iter()
            .map(|&held| planner.span(held))
            .collect();
        let taken =
            (slots.iter().cloned().flatten()).fold(0, |all, slot| all | planner.taken[slot]);
        let Some(position) = (0..ADDRESS.len())
            .rev()
            .find(|&it| !ADDRESS[it].is_in(taken))
        else {
            if attempts < MOST_ATTEMPTS && stretch.pieces.len() > 1 {
                queue.extend(
                    planner
                        .split(&stretch)
                        .into_iter()
                        .map(|it| (it, attempts + 1)),
                );
            }
            continue;
        };
        slots
            .into_iter()
            .flatten()
            .for_each(|slot| planner.taken[slot] |= ADDRESS[position].bit());
        for held in stretch.pieces.iter().filter(|held| held.at_start) {
            let piece = &planner.pieces[held.piece];
            if let Origin::Start(gpr) = piece.value.origin {
                plan[piece.block][position] |= gpr.bit();
            }
        }
    }
    plan
}

impl<'a> Planner<'a> {
    fn new(facts: Facts, blocks: &'a [Block]) -> Self {
        let code = facts.code;
        let mut planner = Planner {
            blocks,
            pieces: Vec::new(),
            slots: Vec::new(),
            taken: Vec::new(),
        };
        let mut numbers = HashMap::default();
        let mut values_at_end = Vec::with_capacity(blocks.len());
        for (number, block) in blocks.iter().enumerate() {
            planner.add_slots(facts, block);
            let mut tracker = Tracker::default();
            let uses = tracker.follow(code, block.statements.clone());
            let is_access = |at: usize| {
                code[at]
                    .instruction()
                    .is_some_and(|it| it.memory().is_some())
            };
            for needy in uses
                .iter()
                .filter(|it| it.folded_base(facts.level).is_none() && is_access(it.statement))
            {
                let slot =
                    planner.slots[number].start + 1 + needy.statement - block.statements.start;
                let piece = planner.piece(&mut numbers, number, needy.value);
                let piece = &mut planner.pieces[piece];
                piece.needed = if piece.needs == 0 {
                    slot
                } else {
                    piece.needed.start
                }..slot + 1;
                piece.needs += 1;
                piece.insists |= !needy.shape.takes_an_index() || needy.offset.is_none();
            }
            values_at_end.push(tracker);
        }

        // The list grows as this follows each pointer backwards.
        let mut next = 0;
        while let Some(&Piece { block, value, .. }) = planner.pieces.get(next) {
            if let Origin::Start(gpr) = value.origin
                && value.distance == 0
                && !gpr.is_reserved()
                && !blocks[block].starts_unknown
            {
                for &before in &blocks[block].predecessors {
                    let source =
                        planner.piece(&mut numbers, before, values_at_end[before].value(gpr));
                    planner.pieces[next].sources.push(source);
                    planner.pieces[source].followers.push(next);
                }
            }
            next += 1;
        }
        planner
    }

    fn add_slots(&mut self, facts: Facts, block: &Block) {
        let Range { start, end } = block.statements;
        let first = facts.busy.get(start).map_or(0, |busy| busy.before);
        let last = if start < end {
            facts.busy[end - 1].after
        } else {
            first
        };
        let slots = [first]
            .into_iter()
            .chain((start..end).map(|at| facts.busy_at(at)))
            .chain([last]);
        let start = self.taken.len();
        self.taken.extend(slots);
        self.slots.push(start..self.taken.len());
    }

    fn piece(
        &mut self,
        numbers: &mut HashMap<(usize, Value), usize>,
        block: usize,
        value: Value,
    ) -> usize {
        *numbers.entry((block, value)).or_insert_with(|| {
            let end = self.slots[block].end;
            self.pieces.push(Piece {
                block,
                value,
                needed: end - 1..end,
                needs: 0,
                insists: false,
                sources: Edges::new(),
                followers: Edges::new(),
            });
            self.pieces.len() - 1
        })
    }

    /// The cost of a guard in the piece's block.
    fn cost(&self, piece: &Piece) -> u64 {
        let block = &self.blocks[piece.block];
        let cost = (block.frequency * COST_TO_RUN) as u64 + COST_TO_STORE;
        block.end.map_or(UNCUTTABLE, |_| cost)
    }

    fn span(&self, held: Held) -> Range<usize> {
        let piece = &self.pieces[held.piece];
        let whole = &self.slots[piece.block];
        let start = if held.at_start {
            whole.start
        } else {
            piece.needed.start
        };
        start..if held.at_end {
            whole.end
        } else {
            piece.needed.end
        }
    }

    /// Groups `pieces` by their links to their sources. A piece's links count only if it `is_linked`.
    fn connected(&self, pieces: &[usize], is_linked: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let mut unseen: HashSet<usize> = pieces.iter().copied().collect();
        let mut groups = Vec::new();
        for &first in pieces {
            let mut group = Vec::from_iter(unseen.take(&first));
            let mut next = 0;
            while let Some(&number) = group.get(next) {
                let piece = &self.pieces[number];
                let sources = piece.sources.iter().filter(|_| is_linked(number));
                let followers = piece.followers.iter().filter(|&&it| is_linked(it));
                group.extend(sources.chain(followers).filter_map(|it| unseen.take(it)));
                next += 1;
            }
            groups.extend(Some(group).filter(|group| !group.is_empty()));
        }
        groups
    }

    /// Places the guards for a group of pieces, avoiding the slots where any of `avoided` is taken.
    fn cut(&self, group: &[usize], avoided: Registers) -> Vec<Stretch> {
        let mut barred = HashSet::default();
        for _ in 0..MOST_ATTEMPTS {
            let stretches = self.cut_once(group, avoided, &barred);
            let rivals: Vec<usize> = stretches.iter().flat_map(|it| self.rivals(it)).collect();
            if rivals.is_empty() {
                return stretches
                    .into_iter()
                    .filter_map(|it| self.appraise(it))
                    .collect();
            }
            barred.extend(rivals);
        }
        Vec::new()
    }

    /// Copies share a register, so on another path two different pointers may both claim it at the end
    /// of a block. This returns all but the one that goes on in the stretch's most usual register.
    fn rivals(&self, stretch: &[Held]) -> Vec<usize> {
        let mut counts: HashMap<Origin, usize> = HashMap::default();
        for held in stretch {
            *counts
                .entry(self.pieces[held.piece].value.origin)
                .or_default() += 1;
        }
        let rank = |&number: &usize| {
            let followers = self.pieces[number].followers.iter();
            Reverse(
                followers
                    .map(|&it| counts.get(&self.pieces[it].value.origin))
                    .max(),
            )
        };
        let mut claims: Vec<usize> = stretch
            .iter()
            .filter(|it| it.at_end)
            .map(|it| it.piece)
            .collect();
        claims.sort_by_cached_key(rank);
        let mut claimed = HashSet::default();
        claims.retain(|&it| !claimed.insert(self.pieces[it].block));
        claims
    }

    fn cut_once(
        &self,
        group: &[usize],
        avoided: Registers,
        barred: &HashSet<usize>,
    ) -> Vec<Vec<Held>> {
        // Nodes on the sink's side are the ends of blocks at which the pointer is held.
        let nodes: HashMap<usize, usize> = group.iter().copied().zip((2..).step_by(2)).collect();
        let is_taken = |slots: Range<usize>| {
            avoided != 0 && self.taken[slots].iter().any(|it| it & avoided != 0)
        };
        let mut network = Network::new(2 + 2 * group.len());
        for number in group {
            let piece = &self.pieces[*number];
            let (start, end, cost) = (nodes[number], nodes[number] + 1, self.cost(piece));
            let whole = self.slots[piece.block].clone();
            let sources: Option<Vec<_>> = piece.sources.iter().map(|it| nodes.get(it)).collect();
            match sources.filter(|it| !it.is_empty() && !is_taken(whole.start..piece.needed.end)) {
                Some(sources) => {
                    (sources.into_iter()).for_each(|it| network.add_edge(it + 1, start, UNCUTTABLE))
                }
                None => network.add_edge(SOURCE, start, UNCUTTABLE),
            }
            network.add_edge(start, if piece.needs > 0 { SINK } else { end }, cost);
            if barred.contains(number) || is_taken(piece.needed.start..whole.end) {
                network.add_edge(SOURCE, end, UNCUTTABLE);
            }
        }
        let is_held = network.sink_side();

        let starts_held = |number: usize| nodes.get(&number).is_some_and(|&start| is_held[start]);
        let stretches = self
            .connected(group, starts_held)
            .into_iter()
            .map(|pieces| {
                let held = pieces.into_iter().map(|piece| Held {
                    piece,
                    at_start: starts_held(piece),
                    at_end: self.pieces[piece]
                        .followers
                        .iter()
                        .any(|&it| starts_held(it)),
                });
                held.collect()
            });
        stretches.collect()
    }

    fn appraise(&self, pieces: Vec<Held>) -> Option<Stretch> {
        let (mut saved, mut spent) = (0, 0);
        for held in &pieces {
            let piece = &self.pieces[held.piece];
            if piece.needs > 0 {
                // One that insists would otherwise evict another pointer.
                saved += self.cost(piece) * (piece.needs + u64::from(piece.insists));
            }
            if !held.at_start && (piece.needs > 0 || held.at_end) {
                spent = u64::saturating_add(spent, self.cost(piece));
            }
        }
        let saving = u64::checked_sub(saved, spent).filter(|&saving| saving > 0)?;
        Some(Stretch { saving, pieces })
    }

    /// Cuts a stretch again, around the places where the register that suits it best is taken.
    fn split(&self, stretch: &Stretch) -> Vec<Stretch> {
        let group: Vec<usize> = stretch.pieces.iter().map(|held| held.piece).collect();
        let choices = ADDRESS
            .iter()
            .map(|address| self.cut(&group, address.bit()));
        let best = choices.max_by_key(|parts| parts.iter().map(|it| it.saving).sum::<u64>());
        best.unwrap_or_default()
    }
}
