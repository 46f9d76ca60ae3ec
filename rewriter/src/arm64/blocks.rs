//! Cuts code into basic blocks, and guesses how often each runs.

use super::code::Code;
use super::syntax::*;
use crate::flow::{Edges, Graph};
use crate::source::{Body, Directive, Role};
use foldhash::HashSet;
use std::ops::Range;

/// How many times a loop is taken to repeat.
const REPEATS: f64 = 8.0;
/// How much likelier a branch is to fall through, or to go back, than to skip ahead.
const STRAIGHT_ON: f64 = 1.5;
const DEEPEST_LOOP: u32 = 6;

#[derive(Default)]
pub struct Block {
    pub statements: Range<usize>,
    pub predecessors: Edges,
    pub successors: Edges,
    /// Whether anything may be in the address registers when it starts.
    pub starts_unknown: bool,
    /// The statement before which instructions can be added at its end.
    pub end: Option<usize>,
    /// Runs for each call of its function.
    pub frequency: f64,
    /// The header of its loop, if that loop has no other inside it.
    pub innermost_loop: Option<usize>,
}

/// A call may change the address registers, and so may bytes that we cannot read.
fn hides_effects(code: &Code, index: usize) -> bool {
    code[index]
        .instruction()
        .is_some_and(|it| it.operation.is_call())
        || code[index].directive().is_some_and(Directive::emits_bytes)
}

pub fn find(graph: &Graph<Instruction>, code: &Code) -> Vec<Block> {
    let successors = graph.successors();
    let mut blocks: Vec<Block> = Vec::new();
    let mut block_of = Vec::with_capacity(graph.nodes.len());
    // The empty block, if any, on the edge that falls into each node.
    let mut edge_blocks = vec![None; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate() {
        let falls_in = (1..code.len()).contains(&index) && node.predecessors.contains(&(index - 1));
        let is_joined = node.predecessors.len() > 1 || node.entry.is_some();
        let follows_exit = falls_in
            && (hides_effects(code, index - 1)
                || code[index - 1]
                    .instruction()
                    .is_some_and(|it| it.operation.is_branch()));
        let jumps_in = falls_in
            && successors[index - 1].iter().all(|&to| to == index)
            && code[index - 1]
                .instruction()
                .is_some_and(|it| !it.operation.is_call());
        let new = |statements| Block {
            statements,
            ..Block::default()
        };
        if is_joined && follows_exit && !jumps_in {
            edge_blocks[index] = Some(blocks.len());
            blocks.push(new(index..index));
        }
        match blocks.last_mut() {
            Some(block) if falls_in && !is_joined && !follows_exit => block.statements.end += 1,
            _ => blocks.push(new(index.min(code.len())..(index + 1).min(code.len()))),
        }
        block_of.push(blocks.len() - 1);
    }

    let mut edges = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let to = block_of[index];
        if index > 0 && block_of[index - 1] == to {
            continue;
        }
        blocks[to].starts_unknown = node.entry.is_some();
        for &from in &node.predecessors {
            let through = edge_blocks[index].filter(|_| from + 1 == index);
            let first = through.unwrap_or(to);
            blocks[first].starts_unknown |= from < code.len() && hides_effects(code, from);
            edges.push((block_of[from], first));
            edges.extend(through.map(|through| (through, to)));
        }
    }
    connect(&mut blocks, code, edges);
    let (finished, spans) = search(&blocks);
    let loops = find_loops(&blocks, &finished, &spans);
    estimate_frequencies(&mut blocks, &finished, &loops);
    let outer: HashSet<usize> = loops
        .iter()
        .filter_map(|&(around, is_header)| around.filter(|_| is_header))
        .collect();
    for (number, (around, is_header)) in loops.into_iter().enumerate() {
        let header = if is_header { Some(number) } else { around };
        blocks[number].innermost_loop = header.filter(|header| !outer.contains(header));
    }
    blocks
}

fn connect(blocks: &mut [Block], code: &Code, mut edges: Vec<(usize, usize)>) {
    let mut is_reached: Vec<bool> = blocks.iter().map(|block| block.starts_unknown).collect();
    edges.iter().for_each(|&(_, to)| is_reached[to] = true);
    for (block, is_reached) in blocks.iter_mut().zip(&mut is_reached) {
        // Padding and annotations between blocks never run. Instructions may, by a computed jump.
        if !*is_reached
            && block
                .statements
                .clone()
                .any(|at| code[at].instruction().is_some())
        {
            (block.starts_unknown, *is_reached) = (true, true);
        }
        block.end = find_end(block, code);
    }
    edges.sort_unstable();
    edges.dedup();
    for (from, to) in edges.into_iter().filter(|&(from, _)| is_reached[from]) {
        blocks[from].successors.push(to);
        blocks[to].predecessors.push(from);
    }
}

fn find_end(block: &Block, code: &Code) -> Option<usize> {
    let Range { start, end } = block.statements;
    let instructions = (start..end).filter_map(|at| Some((at, code[at].instruction()?)));
    match instructions.clone().next_back() {
        _ if start == code.len() => None,
        // It may be an entry in a table of branches, which must keep its length.
        Some((_, last))
            if last.operation == Operation::Jump
                && block.starts_unknown
                && instructions.count() == 1 =>
        {
            None
        }
        Some((at, last)) if last.operation.is_branch() => Some(at),
        Some((at, _)) => (at + 1..end)
            .find(|&at| code[at].role() != Some(Role::Frame))
            .or(Some(end)),
        None => {
            Some(start + usize::from(start < end && matches!(code[start].body, Body::Label(_))))
        }
    }
}

/// A depth-first search: the blocks as it finished them, and the time span of each one's visit.
fn search(blocks: &[Block]) -> (Vec<usize>, Vec<Range<usize>>) {
    let mut finished = Vec::with_capacity(blocks.len());
    let mut spans = vec![0..0; blocks.len()];
    let mut time = 0;
    for root in 0..blocks.len() {
        let mut stack = Vec::new();
        let mut next = Some(root);
        loop {
            if let Some(block) = next.filter(|&block| spans[block].start == 0) {
                time += 1;
                spans[block].start = time;
                stack.push((block, blocks[block].successors.iter()));
            }
            let Some((block, successors)) = stack.last_mut() else {
                break;
            };
            next = successors.next().copied();
            if next.is_none() {
                spans[*block].end = time + 1;
                finished.push(*block);
                stack.pop();
            }
        }
    }
    (finished, spans)
}

/// The header of the innermost loop around each block, and whether each block is a header itself.
fn find_loops(
    blocks: &[Block],
    finished: &[usize],
    spans: &[Range<usize>],
) -> Vec<(Option<usize>, bool)> {
    let mut loops = vec![(None, false); blocks.len()];
    // Each block's outermost header so far. Inner headers finish first.
    let mut outermost: Vec<usize> = (0..blocks.len()).collect();
    for &header in finished {
        let is_inside = |block: &usize| spans[header].contains(&spans[*block].start);
        let mut pending: Vec<usize> = blocks[header]
            .predecessors
            .iter()
            .copied()
            .filter(is_inside)
            .collect();
        loops[header].1 = !pending.is_empty();
        while let Some(mut block) = pending.pop() {
            while outermost[block] != block {
                outermost[block] = outermost[outermost[block]];
                block = outermost[block];
            }
            if block != header {
                (outermost[block], loops[block].0) = (header, Some(header));
                pending.extend(blocks[block].predecessors.iter().copied().filter(is_inside));
            }
        }
    }
    loops
}

/// A block's share of one trip round its loop, times the repeats of all the loops around it.
fn estimate_frequencies(blocks: &mut [Block], finished: &[usize], loops: &[(Option<usize>, bool)]) {
    let mut depths = vec![0; blocks.len()];
    for &block in finished.iter().rev() {
        let (header, is_header) = loops[block];
        depths[block] = header.map_or(0, |header| depths[header]) + u32::from(is_header);
    }
    let mut shares = vec![0.0; blocks.len()];
    for &block in finished.iter().rev() {
        let share = if shares[block] == 0.0 {
            1.0
        } else {
            f64::min(shares[block], 1.0)
        };
        let stays = |next: &&usize| depths[**next] >= depths[block];
        // A compiler lays the likelier path out straight.
        let weight = |&next: &usize| if next <= block + 1 { STRAIGHT_ON } else { 1.0 };
        let total: f64 = blocks[block]
            .successors
            .iter()
            .filter(stays)
            .map(weight)
            .sum();
        for next in &blocks[block].successors {
            shares[*next] += share
                * if stays(&next) {
                    weight(next) / total
                } else {
                    1.0
                };
        }
        blocks[block].frequency = share * REPEATS.powi(depths[block].min(DEEPEST_LOOP) as i32);
    }
}
