//! The control-flow graph. It has a node for each statement and one for each function, which stands
//! for all the labels of that function whose address is taken. A jump table has one too.

use super::labels::whole_function;
use super::{ALL, Control, Flow, Labels, Live, Registers, is_local};
use crate::source::{Author, Body, Directive, Expression, Role, Section, Sections, Statement};
use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

/// Most nodes have one or two.
pub type Edges = SmallVec<[usize; 2]>;

/// How control may reach a statement other than by the graph's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    /// As at a landing pad, or a hand-written label whose address is taken.
    Unknown,
    Function,
}

#[derive(Default)]
pub struct Node {
    /// What the statement reads, and what code that we cannot see may read after it.
    pub(super) needs: Live,
    pub(super) overwrites: Registers,
    pub predecessors: Edges,
    pub entry: Option<Entry>,
}

pub struct Graph<'a, I> {
    pub statements: &'a [Statement<I>],
    pub nodes: Vec<Node>,
    labels: Labels<'a>,
    /// The node of the function that each statement is in.
    functions: Vec<usize>,
}

impl<'a, I: Flow> Graph<'a, I> {
    pub fn new(statements: &'a [Statement<I>]) -> Self {
        let mut function_nodes = HashMap::new();
        let mut function = statements.len();
        let mut functions = Vec::with_capacity(statements.len());
        for statement in statements {
            if statement.author == Author::Compiler
                && let Some(name) = statement.directive().and_then(Directive::function_name)
            {
                let unused = statements.len() + 1 + function_nodes.len();
                function = *function_nodes.entry(whole_function(name)).or_insert(unused);
            }
            functions.push(function);
        }
        let mut nodes = Vec::new();
        nodes.resize_with(statements.len() + 1 + function_nodes.len(), Node::default);
        let mut graph = Graph {
            statements,
            nodes,
            labels: Labels::new(statements),
            functions,
        };
        graph.connect();
        graph
    }

    pub fn successors(&self) -> Vec<Edges> {
        let mut successors = vec![Edges::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            (node.predecessors.iter()).for_each(|&from| successors[from].push(index));
        }
        successors
    }

    /// For each statement, the first of the run that it is in. Control enters a run only at its start.
    /// Bytes that we cannot read end a run, and so do the instructions that `ends_run` picks.
    pub fn run_starts(&self, ends_run: impl Fn(&I) -> bool) -> Vec<usize> {
        let mut starts = vec![0; self.statements.len()];
        for (previous, index) in (1..self.statements.len()).enumerate() {
            let (node, before) = (&self.nodes[index], &self.statements[previous]);
            let continues = node.predecessors[..] == [previous]
                && node.entry.is_none()
                && !before.instruction().is_some_and(&ends_run)
                && !before.directive().is_some_and(Directive::emits_bytes);
            starts[index] = if continues { starts[previous] } else { index };
        }
        starts
    }

    fn edge(&mut self, from: usize, to: usize) {
        self.nodes[to].predecessors.push(from);
    }

    /// Control goes from this statement to code that we cannot see.
    fn leave(&mut self, from: usize) {
        self.nodes[from].needs.after |= match self.statements[from].author {
            Author::Compiler => !I::DEAD_BETWEEN_FUNCTIONS,
            Author::Person => ALL,
        };
    }

    fn jump(&mut self, from: usize, target: &Expression) {
        let name = target.symbol().unwrap_or_default();
        // Another piece of the same function has a symbol of its own, but no calling convention.
        let label = self.labels.find(name, from);
        if let Some(label) = label {
            self.edge(from, label);
        }
        if label.is_none() || !is_local(name) {
            self.leave(from);
        }
    }

    fn take_addresses(&mut self, from: usize, expression: &Expression) {
        for name in expression.symbols() {
            if let Some(label) = self.labels.find(name, from) {
                self.edge(self.functions[label], label);
                // A compiler takes the address of a label only for a `goto` in the same function.
                if self.statements[from].author == Author::Person || !is_local(name) {
                    self.enter(label, Entry::Unknown);
                }
            }
        }
    }

    fn enter(&mut self, index: usize, entry: Entry) {
        self.nodes[index].entry = self.nodes[index].entry.max(Some(entry));
    }

    fn enter_labels(&mut self, from: usize, expression: &Expression, entry: Entry) {
        for name in expression.symbols() {
            if let Some(label) = self.labels.find(name, from) {
                self.enter(label, entry);
            }
        }
    }

    /// Follows the labels that a directive names.
    fn expose(&mut self, index: usize, directive: &Directive, section: &Section) {
        let arguments = || Expression::new(&directive.arguments);
        match directive.role {
            Role::Words | Role::Opaque if section.is_debug_information() => {}
            Role::Words if !section.is_unwind_table() => self.take_addresses(index, &arguments()),
            Role::Words | Role::Opaque => self.enter_labels(index, &arguments(), Entry::Unknown),
            Role::FunctionType | Role::Symbol => {
                self.enter_labels(index, &arguments(), Entry::Function)
            }
            _ => {}
        }
    }

    fn connect(&mut self) {
        let mut sections = Sections::default();
        // The statement that runs on into whatever comes next, here and in the other sections.
        let mut falling = None;
        let mut falling_elsewhere: HashMap<Section, usize> = HashMap::new();
        let mut tables = HashMap::new();
        let mut dispatches = Vec::new();
        // What this function keeps in its frame, unless an exception can land in it.
        let mut saved = None;

        for (index, statement) in self.statements.iter().enumerate() {
            if let Some(previous) = falling.replace(index) {
                self.edge(previous, index);
            } else if index == 0 || self.statements[index - 1].role() == Some(Role::Section) {
                // The linker may put code before the start of a section, as it does in `.init`.
                self.enter(index, Entry::Unknown);
            }
            if let Some(directive) = statement.directive() {
                self.expose(index, directive, &sections.current);
            }
            let by_compiler = statement.author == Author::Compiler;
            match &statement.body {
                Body::Label(_) => {
                    let next = self.statements.get(index + 1).and_then(Statement::role);
                    if next == Some(Role::TableEntry)
                        || (by_compiler && sections.current.is_read_only_data())
                    {
                        tables.extend(self.add_table(index).map(|table| (index, table)));
                    }
                }
                Body::Directive(directive) => match directive.role {
                    Role::Section => {
                        // The statement has two halves: what fell into it waits for its section.
                        let waiting = self.nodes[index].predecessors.pop();
                        falling_elsewhere.extend(waiting.map(|at| (sections.current.clone(), at)));
                        sections.apply(directive);
                        falling = falling_elsewhere.remove(&sections.current);
                    }
                    Role::FrameStart => saved = Some(0),
                    Role::FrameEnd => saved = None,
                    Role::Frame if directive.name == ".cfi_lsda" => saved = None,
                    Role::Frame if by_compiler => {
                        saved = saved.map(|it| it | I::saved_by(directive))
                    }
                    // A compiler puts only unreachable labels at the end of a function.
                    Role::Size if by_compiler => falling = None,
                    // Its address may be taken, but a compiler's data never runs.
                    Role::Words | Role::Opaque if by_compiler && !sections.current.is_code => {
                        falling = None;
                    }
                    // In code, these are instructions that we cannot read.
                    Role::Words | Role::Opaque => self.nodes[index].needs.after = ALL,
                    _ => {}
                },
                Body::Instruction(instruction) => {
                    for expression in instruction.data_expressions() {
                        self.take_addresses(index, expression);
                    }
                    let effects = instruction.effects();
                    self.nodes[index].needs.before = effects.reads;
                    self.nodes[index].overwrites = effects.overwrites;
                    match effects.control {
                        Control::Continues => continue,
                        Control::JumpsOrContinues(target) => {
                            self.jump(index, target);
                            continue;
                        }
                        Control::Calls { target } => {
                            if let Some(target) = target {
                                self.enter_labels(index, target, Entry::Function);
                            }
                            self.leave(index);
                            // The callee may never return, but an unwinder takes these from the frame.
                            self.nodes[index].needs.after &=
                                !saved.filter(|_| by_compiler).unwrap_or(0);
                            continue;
                        }
                        Control::Jumps(target) => self.jump(index, target),
                        Control::Dispatches { table } => dispatches.push((index, table)),
                        Control::Leaves => self.leave(index),
                        Control::Traps => {}
                    }
                    falling = None;
                }
            }
        }
        for last in falling.into_iter().chain(falling_elsewhere.into_values()) {
            self.nodes[last].needs.after = ALL;
        }
        self.connect_dispatches(&dispatches, &tables);
        self.enter_tables_of_jumps();
    }

    /// A person may index a row of jumps from its first label, and end it with any instruction.
    fn enter_tables_of_jumps(&mut self) {
        let (mut at_label, mut in_row) = (false, false);
        for (index, statement) in self.statements.iter().enumerate() {
            at_label |= self.nodes[index].entry == Some(Entry::Unknown)
                && matches!(statement.body, Body::Label(_));
            let Some(instruction) = statement.instruction() else {
                continue;
            };
            if in_row {
                self.edge(self.functions[index], index);
                self.enter(index, Entry::Unknown);
            }
            in_row = (std::mem::take(&mut at_label) || in_row)
                && statement.author == Author::Person
                && matches!(instruction.effects().control, Control::Jumps(_));
        }
    }

    /// Adds a node that leads to the entries after this label, if each is the address of a local label.
    fn add_table(&mut self, label: usize) -> Option<usize> {
        let words = self.statements[label + 1..]
            .iter()
            .map_while(Statement::directive)
            .take_while(|directive| directive.emits_bytes());
        let entries = words.map(|directive| {
            // An entry may be a distance, whose first label is the target: one of ours, or one
            // from the table itself.
            let distance = directive.arguments.split_once('-').filter(|(_, origin)| {
                directive.role == Role::TableEntry || self.labels.find(origin, label) == Some(label)
            });
            let entry =
                Expression::new(distance.map_or(&directive.arguments, |(target, _)| target));
            self.labels.find_local(entry.symbol()?, label)
        });
        let entries = (entries.collect::<Option<Vec<_>>>()).filter(|found| !found.is_empty())?;
        let table = self.nodes.len();
        self.nodes.push(Node::default());
        entries.into_iter().for_each(|to| self.edge(table, to));
        Some(table)
    }

    /// GCC interrupts a function to put a table straight after the jump that uses it, which in
    /// position-independent code does not name it. Other data comes after a function's end.
    fn label_of_table_after(&self, jump: usize) -> Option<usize> {
        let mut following = self.statements.iter().enumerate().skip(jump + 1);
        let (_, first) = following.next()?;
        let (label, _) = following.find(|(_, next)| next.role() != Some(Role::Alignment))?;
        let by_compiler = self.statements[jump].author == Author::Compiler;
        (by_compiler && first.role() == Some(Role::Section)).then_some(label)
    }

    fn connect_dispatches(
        &mut self,
        dispatches: &[(usize, Option<&Expression>)],
        tables: &HashMap<usize, usize>,
    ) {
        for &(index, table) in dispatches {
            let table = table
                .and_then(|table| self.labels.find(table.symbol()?, index))
                .or_else(|| self.label_of_table_after(index))
                .and_then(|label| tables.get(&label));
            if let Some(&table) = table {
                self.edge(index, table);
            } else {
                // A computed goto or a tail call: they look the same.
                self.edge(index, self.functions[index]);
                self.leave(index);
            }
        }
    }
}
