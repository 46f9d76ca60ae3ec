//! Control flow between statements, and the analyses that follow it.

mod graph;
mod labels;
mod parts;

pub use graph::{Edges, Entry, Graph, Node};
pub use labels::{Labels, is_local};
pub use parts::in_parts;

use crate::source::{Directive, Expression, Statement};

/// A set of registers and flags. The architecture numbers the bits.
pub type Registers = u64;
pub const ALL: Registers = !0;

pub enum Control<'a> {
    Continues,
    Jumps(&'a Expression),
    JumpsOrContinues(&'a Expression),
    /// An indirect jump, through `table` if the instruction names one.
    Dispatches {
        table: Option<&'a Expression>,
    },
    /// A call, after which control continues.
    Calls {
        target: Option<&'a Expression>,
    },
    /// A return, or a call after which nothing needs to be known.
    Leaves,
    Traps,
}

pub struct Effects<'a> {
    pub reads: Registers,
    /// Registers whose whole value is always replaced.
    pub overwrites: Registers,
    pub control: Control<'a>,
}

pub trait Flow {
    /// What the calling convention lets neither side of a call or a return depend on.
    const DEAD_BETWEEN_FUNCTIONS: Registers;
    /// What only the rewriter's own instructions use, so that no other code can depend on it.
    const PRIVATE: Registers = 0;
    /// The callee-saved register that this `.cfi_` directive puts in the frame, if guards could use it.
    fn saved_by(_: &Directive) -> Registers {
        0
    }
    fn effects(&self) -> Effects<'_>;
    /// The expressions that the instruction uses as data, not as the target of a branch.
    fn data_expressions(&self) -> impl Iterator<Item = &Expression>;
}

#[derive(Clone, Copy, Default)]
pub struct Live {
    pub before: Registers,
    /// For a call, what is live on entry to the callee or after it returns.
    pub after: Registers,
}

/// Returns what is live at each statement, so that guards can use the other registers. Every doubt
/// counts as live.
pub fn liveness<I: Flow>(statements: &[Statement<I>]) -> Vec<Live> {
    Graph::new(statements).liveness()
}

impl<I: Flow> Graph<'_, I> {
    pub fn liveness(&self) -> Vec<Live> {
        self.liveness_of(|_, _| None)
    }

    /// The same, but `reads` may say what a statement reads, given what is live after it.
    pub fn liveness_of(&self, reads: impl Fn(usize, Registers) -> Option<Registers>) -> Vec<Live> {
        let mut live: Vec<Live> = self.nodes.iter().map(|node| node.needs).collect();
        live.iter_mut().for_each(|live| live.after &= !I::PRIVATE);
        let mut pending: Vec<usize> = (0..self.nodes.len()).collect();
        while let Some(index) = pending.pop() {
            let (node, after) = (&self.nodes[index], live[index].after);
            let before =
                reads(index, after).unwrap_or(node.needs.before) | (after & !node.overwrites);
            live[index].before = before;
            for &predecessor in &node.predecessors {
                let after = &mut live[predecessor].after;
                if before & !*after != 0 {
                    *after |= before;
                    pending.push(predecessor);
                }
            }
        }
        live.truncate(self.statements.len());
        live
    }

    /// Carries a state forward from each entry, and returns it as it is before each statement.
    /// Where different states meet, the result is `unknown`.
    pub fn carry_forward<State: Copy + Eq>(
        &self,
        unknown: State,
        enter: impl Fn(Entry) -> Option<State>,
        step: impl Fn(usize, State) -> State,
    ) -> Vec<State> {
        let successors = self.successors();
        let mut states: Vec<_> = (self.nodes.iter())
            .map(|node| node.entry.and_then(&enter))
            .collect();
        let mut pending: Vec<usize> = (0..self.nodes.len()).rev().collect();
        while let Some(index) = pending.pop() {
            let Some(mut state) = states[index] else {
                continue;
            };
            if index < self.statements.len() {
                state = step(index, state);
            }
            for &next in &successors[index] {
                let merged = match states[next] {
                    Some(other) if other != state => unknown,
                    _ => state,
                };
                if states[next].replace(merged) != Some(merged) {
                    pending.push(next);
                }
            }
        }
        states.truncate(self.statements.len());
        states
            .into_iter()
            .map(|state| state.unwrap_or(unknown))
            .collect()
    }
}
