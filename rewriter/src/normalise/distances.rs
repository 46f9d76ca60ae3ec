//! Finds code that counts the bytes between instructions. With guards between them, it would silently
//! reach the wrong one.
//!
//! ```text
//! adr x0, 1f+4        adr x0, 1f                    leaq 1f(%rip), %rax
//! .quad 1f+4          add x0, x0, x1, lsl #3        leaq (%rax,%rcx,8), %rax
//!                     br  x0                        jmp  *%rax
//! ```
//!
//! Two things keep their meaning: a difference of labels, and on ARM64 a table of plain branches.

use super::Machine;
use crate::flow::{Control, Entry, Graph, Labels, Registers};
use crate::source::{
    Author, Body, Expression, Role, Sections, Statement, error_at, operands, symbols,
};
use crate::{Error, Problem};
use std::collections::{BTreeMap, HashSet};

/// What an instruction does with values that may be addresses. Each set has a bit for a register.
pub enum Arithmetic {
    /// Puts the value of an expression in a register.
    Constant {
        to: Registers,
        value: Expression,
    },
    Copy {
        to: Registers,
        from: Registers,
    },
    Sum {
        to: Registers,
        terms: Registers,
        constant: Option<Expression>,
        /// What the sum adds a multiple of, if that is known.
        stride: Option<i64>,
        /// The terms that are taken away, if this is a subtraction.
        subtracted: Option<Registers>,
    },
    Jump(Registers),
    Store(Registers),
    Other,
}

/// What a register holds, if that has to do with the addresses of code. Where paths meet, the
/// greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    Difference,
    ReturnAddress,
    /// The address of the label at this statement.
    Label(usize),
    /// A return address plus a number of bytes. It may be mere data until something jumps to it.
    Skipping(usize),
    /// A label plus a number of bytes, which this statement added.
    Counted(usize),
}

/// By the bit of each register.
type State = BTreeMap<Registers, Held>;

struct Search<'a, I> {
    code: &'a [Statement<I>],
    labels: Labels<'a>,
    /// For each statement that code follows, how many plain branches that code starts with.
    branches_at: Vec<Option<i64>>,
    /// The labels that some number in the file is measured from.
    origins: HashSet<usize>,
}

pub fn check<I: Machine>(code: &[Statement<I>]) -> Result<(), Error> {
    if code.iter().all(|it| it.author == Author::Compiler) {
        return Ok(());
    }
    let search = Search::new(code);
    match search.find_in_data().or_else(|| search.find_in_registers()) {
        Some(counter) => Err(error_at(code, counter, Problem::COUNTS_BYTES)),
        None => Ok(()),
    }
}

impl<'a, I: Machine> Search<'a, I> {
    fn new(code: &'a [Statement<I>]) -> Self {
        let labels = Labels::new(code);
        let mut branches_at = vec![None; code.len() + 1];
        let mut origins = HashSet::new();
        for (at, statement) in code.iter().enumerate().rev() {
            let next = branches_at[at + 1];
            branches_at[at] = match &statement.body {
                Body::Instruction(it) if matches!(it.effects().control, Control::Jumps(_)) => {
                    Some(next.unwrap_or(0) + 1)
                }
                Body::Instruction(_) => Some(0),
                Body::Directive(it) if it.emits_bytes() || it.role == Role::Section => None,
                _ => next,
            };
            let words = statement.directive().filter(|it| it.role == Role::Words);
            let expressions = statement
                .instruction()
                .into_iter()
                .flat_map(I::data_expressions);
            let texts = words.map(|it| it.arguments.as_str()).into_iter();
            for text in texts.chain(expressions.map(Expression::as_str)) {
                let subtracted = text.split('-').skip(1).filter_map(|it| symbols(it).next());
                origins.extend(subtracted.filter_map(|name| labels.find(name, at)));
            }
        }
        Search {
            code,
            labels,
            branches_at,
            origins,
        }
    }

    /// What an expression is, as statement `at` means it.
    fn value_of(&self, expression: &Expression, at: usize) -> Option<Held> {
        let find = |name| match name {
            "." => Some(at),
            _ => self.labels.find(name, at),
        };
        let mut labels = expression.symbols().filter_map(find);
        let label = labels.next().filter(|_| labels.next().is_none())?;
        let is_number = |name: &str| name.starts_with(|first: char| first.is_ascii_digit());
        let mut unknown = expression
            .symbols()
            .filter(|&name| !is_number(name) && find(name).is_none());
        if expression.as_str().contains('-') && unknown.next().is_some() {
            return Some(Held::Difference);
        }
        self.branches_at[label]?;
        Some(match expression.has_offset() {
            true => Held::Counted(at),
            false => Held::Label(label),
        })
    }

    fn find_in_data(&self) -> Option<usize> {
        let mut sections = Sections::default();
        self.code.iter().enumerate().position(|(at, statement)| {
            let Some(directive) = statement.directive() else {
                return false;
            };
            if directive.role == Role::Section {
                sections.apply(directive);
            }
            let section = &sections.current;
            let mut values = operands(&directive.arguments).map(Expression::new);
            statement.author == Author::Person
                && (directive.role == Role::Words || directive.assigns())
                && !(section.is_debug_information() || section.is_unwind_table())
                && values.any(|it| matches!(self.value_of(&it, at), Some(Held::Counted(_))))
        })
    }

    fn find_in_registers(&self) -> Option<usize> {
        let by_people = self.code.iter().filter(|it| it.author == Author::Person);
        let mut steps = by_people
            .filter_map(Statement::instruction)
            .map(I::arithmetic);
        steps.find(|it| matches!(it, Arithmetic::Constant { .. } | Arithmetic::Sum { .. }))?;

        let graph = Graph::new(self.code);
        let successors = graph.successors();
        let mut states = vec![State::new(); self.code.len()];
        let mut pending: Vec<usize> = (0..self.code.len()).rev().collect();
        pending.retain(|&at| self.code[at].author == Author::Person);
        while let Some(at) = pending.pop() {
            let mut state = states[at].clone();
            let statement = &self.code[at];
            if graph.nodes[at].entry == Some(Entry::Function) && statement.author == Author::Person
            {
                set(&mut state, I::LINK, Some(Held::ReturnAddress));
            }
            if let Some(instruction) = statement.instruction()
                && let Err(counter) = self.step(at, instruction, &mut state)
            {
                return Some(counter);
            }
            // The graph's other nodes lead from an indirect jump to every label that it might reach.
            for &next in successors[at]
                .iter()
                .filter(|&&next| next < self.code.len())
            {
                let mut has_grown = false;
                for (&register, &held) in &state {
                    let rank = |held: &Held| std::mem::discriminant(held);
                    let known = states[next].get(&register);
                    if known.is_none_or(|known| *known < held && rank(known) != rank(&held)) {
                        states[next].insert(register, held);
                        has_grown = true;
                    }
                }
                pending.extend(has_grown.then_some(next));
            }
        }
        None
    }

    /// Fails with the statement that counted, if this one uses its result.
    fn step(&self, at: usize, instruction: &I, state: &mut State) -> Result<(), usize> {
        let held_in = |registers: Registers| {
            let named = state
                .iter()
                .filter(move |&(register, _)| register & registers != 0);
            named.map(|(_, &held)| held)
        };
        let by_person = self.code[at].author == Author::Person;
        let (to, result) = match instruction.arithmetic() {
            Arithmetic::Jump(registers) => match held_in(registers).max() {
                Some(Held::Counted(counter) | Held::Skipping(counter)) => return Err(counter),
                _ => (0, None),
            },
            Arithmetic::Store(registers) => match held_in(registers).max() {
                Some(Held::Counted(counter)) => return Err(counter),
                _ => (0, None),
            },
            Arithmetic::Copy { to, from } => (to, held_in(from).next()),
            Arithmetic::Constant { to, value } if by_person => match self.value_of(&value, at) {
                Some(Held::Counted(_)) => return Err(at),
                held => (to, held),
            },
            Arithmetic::Sum {
                to,
                terms,
                constant,
                stride,
                subtracted,
            } if by_person => {
                let constant = constant.and_then(|it| self.value_of(&it, at));
                let mut held: Vec<_> = held_in(terms).chain(constant).collect();
                held.sort();
                let result = match held[..] {
                    [] | [Held::Difference, ..] => None,
                    _ if held_in(subtracted.unwrap_or(0)).next().is_some() => {
                        Some(Held::Difference)
                    }
                    [.., counted @ (Held::Counted(_) | Held::Skipping(_))] => Some(counted),
                    [Held::ReturnAddress] => Some(Held::Skipping(at)),
                    [Held::Label(label)] if self.origins.contains(&label) => None,
                    [Held::Label(label)]
                        if subtracted.is_none() && self.is_table(label, stride) =>
                    {
                        None
                    }
                    _ => Some(Held::Counted(at)),
                };
                (to, result)
            }
            _ => (0, None),
        };
        let effects = instruction.effects();
        state.retain(|register, _| register & (effects.overwrites | to) == 0);
        set(state, to, result);
        if by_person && matches!(effects.control, Control::Calls { .. }) {
            state.retain(|register, _| register & I::KEPT_BY_CALLS != 0);
            set(state, I::LINK, Some(Held::ReturnAddress));
        }
        Ok(())
    }

    fn is_table(&self, label: usize, stride: Option<i64>) -> bool {
        I::JUMP_SIZE.is_some_and(|size| {
            // An index that was scaled earlier has an unknown stride, so one branch proves nothing.
            let stride = stride.filter(|&it| it >= size).unwrap_or(2 * size);
            self.branches_at[label].unwrap_or(0) * size >= stride
        })
    }
}

fn set(state: &mut State, register: Registers, held: Option<Held>) {
    state.extend(held.filter(|_| register != 0).map(|held| (register, held)));
}
