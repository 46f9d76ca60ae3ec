//! Keeps the program's own values of the reserved registers in the thread block.
//!
//! Through a run of straight-line code, each has a stand-in: a dead register, or else one that the run
//! does not name. `x30` joins them where the program puts data there and reads all of it back, since the
//! guard of the real `x30` replaces the upper half.

use super::code::{Code, Output, Word, borrowable, make};
use super::effects::set_of;
use super::syntax::*;
use crate::flow::{Entry, Graph, Live, Registers};
use crate::source::{Author, Body, Role};

struct StandIn {
    reserved: Gpr,
    register: Gpr,
    /// Whether the register holds a value of its own, which must wait in the thread block.
    is_live: bool,
}

/// Statements from one that names a reserved register up to `last`.
struct Run {
    last: usize,
    stand_ins: Vec<StandIn>,
    loaded: Registers,
    changed: Registers,
}

struct Analysis {
    /// The registers that each statement needs stand-ins for.
    virtual_registers: Vec<Registers>,
    liveness: Vec<Live>,
    /// Whether `x30` may hold data before each statement, rather than what a call left there.
    link_holds_data: Vec<bool>,
    /// The statements after which `x30` holds what a call left there, and may be read as if it were data.
    saves_link: Vec<bool>,
}

pub fn virtualize(code: Code) -> Code {
    let Some(analysis) = Analysis::of(&code) else {
        return code;
    };
    let mut runs = analysis.find_runs(&code).into_iter().peekable();
    let mut run: Option<Run> = None;
    Output::rebuild(code, |output, index, body| {
        if let Some((_, next)) = runs.next_if(|(first, _)| *first == index) {
            next.begin(output);
            run = Some(next);
        }
        match (body, &mut run) {
            (Body::Instruction(instruction), Some(current)) => {
                let instruction =
                    current.rename(output, instruction, analysis.link_holds_data[index]);
                if index == current.last {
                    current.end(output, instruction);
                    run = None;
                } else {
                    output.push(instruction);
                }
            }
            (Body::Instruction(mut branch), None) if branch.operation.is_indirect_branch() => {
                if let Some(target) = branch.register(0).filter(|it| it.gpr.is_reserved()) {
                    output.push(make!(
                        "ldr",
                        ADDRESS[0].x(),
                        Word::Virtual(position(target.gpr))
                    ));
                    branch.operands[0] = ADDRESS[0].x().into();
                }
                output.push(branch);
            }
            (body, _) => output.keep(body),
        }
        if analysis.saves_link[index] {
            output.push(make!("str", LINK.x(), Word::Virtual(position(LINK))));
        }
    })
}

fn position(gpr: Gpr) -> usize {
    (RESERVED.iter().position(|&it| it == gpr)).unwrap_or(RESERVED.len())
}

/// The statements at which `x30` may get a return address: calls, and the starts of functions.
fn find_link_setters(graph: &Graph<Instruction>) -> Vec<bool> {
    let mut sets_link = vec![false; graph.statements.len()];
    let mut code_follows = false;
    for (index, statement) in graph.statements.iter().enumerate().rev() {
        code_follows = match &statement.body {
            Body::Label(_) => code_follows,
            Body::Directive(it) => code_follows && !it.emits_bytes() && it.role != Role::Section,
            Body::Instruction(_) => true,
        };
        sets_link[index] = match statement.instruction() {
            Some(it) => matches!(it.operation, Operation::Call | Operation::IndirectCall),
            None => code_follows && graph.nodes[index].entry == Some(Entry::Function),
        };
    }
    sets_link
}

/// The guard leaves `w30` as it is.
fn reads_whole_link(instruction: &Instruction) -> bool {
    let wholes = instruction
        .operands
        .iter()
        .filter(|&it| *it == LINK.x().into())
        .count();
    let keeps_part = match instruction.operation {
        Operation::Access(access) => access.exchanges || access.written & 1 == 0,
        operation => operation == Operation::Insert,
    };
    let replaces_whole = instruction.writes(LINK) && !keeps_part;
    let is_data = instruction.reads(LINK) && !instruction.operation.is_indirect_branch();
    let steps = instruction
        .memory()
        .is_some_and(|it| it.writeback.is_some() && (it.base == LINK || it.index() == Some(LINK)));
    is_data
        && (steps
            || wholes > usize::from(replaces_whole && instruction.register(0) == Some(LINK.x())))
}

/// The statements after which `x30` holds a value that one of `readers` reads.
fn find_link_sources(
    graph: &Graph<Instruction>,
    mut readers: Vec<usize>,
    replaces_link: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut is_read = vec![false; graph.nodes.len()];
    while let Some(index) = readers.pop() {
        for &before in &graph.nodes[index].predecessors {
            let is_new = !std::mem::replace(&mut is_read[before], true);
            if is_new && !(before < graph.statements.len() && replaces_link(before)) {
                readers.push(before);
            }
        }
    }
    is_read
}

impl Analysis {
    /// None if the code needs no stand-in.
    fn of(code: &Code) -> Option<Analysis> {
        let graph = Graph::new(code);
        let sets_link = find_link_setters(&graph);
        // A person may run on or jump into a function with data in `x30`.
        let ends_data = |index: usize| {
            sets_link[index] && !(code[index].is_label() && code[index].author == Author::Person)
        };
        let writes_link =
            |index: usize| code[index].instruction().is_some_and(|it| it.writes(LINK));
        let link_holds_data = graph.carry_forward(
            true,
            |_| Some(false),
            |index, holds_data| !ends_data(index) && (holds_data || writes_link(index)),
        );
        let reads_data = |&index: &usize| {
            link_holds_data[index] && code[index].instruction().is_some_and(reads_whole_link)
        };
        let readers = (0..code.len()).filter(reads_data).collect();
        let link_is_read =
            find_link_sources(&graph, readers, |at| ends_data(at) || writes_link(at));

        let needed_at = |index: usize| {
            let named = code[index]
                .instruction()
                .into_iter()
                .flat_map(Instruction::gprs);
            let needs_link = reads_data(&index) || (link_is_read[index] && writes_link(index));
            set_of(
                named
                    .filter(|gpr| gpr.is_reserved())
                    .chain(needs_link.then_some(LINK)),
            )
        };
        let saves_link = |index: usize| {
            link_is_read[index] && sets_link[index] && (ends_data(index) || !link_holds_data[index])
        };
        let virtual_registers: Vec<_> = (0..code.len()).map(needed_at).collect();
        let saves_link = (0..code.len()).map(saves_link).collect();
        (virtual_registers.iter().any(|&needed| needed != 0)).then(|| Analysis {
            virtual_registers,
            liveness: graph.liveness(),
            link_holds_data,
            saves_link,
        })
    }

    /// Each run, with the index of its first statement.
    fn find_runs(&self, code: &Code) -> Vec<(usize, Run)> {
        let mut runs = Vec::new();
        let mut first = 0;
        while first < code.len() {
            let run = self.run_from(code, first);
            let next = run.as_ref().map_or(first, |run| run.last) + 1;
            runs.extend(run.map(|run| (first, run)));
            first = next;
        }
        runs
    }

    fn run_from(&self, code: &Code, first: usize) -> Option<Run> {
        let start = code[first].instruction()?;
        if self.virtual_registers[first] == 0 || start.operation.is_indirect_branch() {
            return None;
        }
        let needs_pairs = |instruction: &Instruction| instruction.mnemonic.starts_with("casp");
        let (mut last, mut named, mut named_so_far, mut needed) = (first, 0, 0, 0);
        for (index, statement) in code.iter().enumerate().skip(first) {
            let Some(instruction) = statement.instruction() else {
                match statement.role() {
                    Some(Role::Frame | Role::Annotation) => continue,
                    _ => break,
                }
            };
            let operation = instruction.operation;
            named_so_far |= set_of(instruction.gprs());
            let wanted = (needed | self.virtual_registers[index]).count_ones() as usize;
            let stands_alone = operation.is_branch() || needs_pairs(instruction);
            if index > first && (stands_alone || borrowable(named_so_far).count() < wanted) {
                break;
            }
            if self.virtual_registers[index] != 0 {
                needed |= self.virtual_registers[index];
                (last, named) = (index, named_so_far);
            }
            if stands_alone {
                break;
            }
        }

        let live = self.liveness[first].before | self.liveness[last].after;
        let mut taken = named;
        let mut stand_ins: Vec<StandIn> = Vec::new();
        for reserved in Gpr::all_in(needed) {
            let register = if needs_pairs(start) {
                stand_in_for_pair(reserved, &stand_ins, taken)
            } else {
                borrowable(taken | live).chain(borrowable(taken)).next()
            };
            let register = register.expect("`refusals` limits the operands");
            taken |= register.bit();
            stand_ins.push(StandIn {
                reserved,
                register,
                is_live: register.is_in(live),
            });
        }
        Some(Run {
            last,
            stand_ins,
            loaded: 0,
            changed: 0,
        })
    }
}

/// `casp` takes an even register and the next, so neighbours must stay neighbours.
fn stand_in_for_pair(reserved: Gpr, earlier: &[StandIn], taken: Registers) -> Option<Gpr> {
    let neighbour = |gpr: Gpr| Gpr(gpr.0 ^ 1);
    match earlier.iter().find(|it| it.reserved == neighbour(reserved)) {
        Some(even) => Some(neighbour(even.register)),
        None => borrowable(taken).find(|&gpr| {
            gpr.0 % 2 == reserved.0 % 2 && borrowable(taken).any(|it| it == neighbour(gpr))
        }),
    }
}

impl Run {
    fn displaced(&self, mnemonic: &str) -> Vec<Instruction> {
        let live = self.stand_ins.iter().filter(|it| it.is_live);
        live.map(|it| {
            make!(
                mnemonic,
                it.register.x(),
                Word::Displaced(position(it.reserved))
            )
        })
        .collect()
    }

    fn begin(&self, output: &mut Output) {
        output.extend(self.displaced("str"));
    }

    fn rename(
        &mut self,
        output: &mut Output,
        mut instruction: Instruction,
        link_holds_data: bool,
    ) -> Instruction {
        let (read, written) = (set_of(instruction.read()), set_of(instruction.written()));
        for it in self
            .stand_ins
            .iter()
            .filter(|it| it.reserved.is_in(read & !self.loaded))
        {
            let stand_in = it.register.x();
            let load = make!("ldr", stand_in, Word::Virtual(position(it.reserved)));
            output.extend(match it.reserved {
                LINK if !link_holds_data => vec![make!("mov", stand_in, LINK.x())],
                // A call that we cannot see may have come here. The real low half is always right.
                LINK => vec![load, make!("bfxil", stand_in, LINK.x(), 0, 32)],
                _ => vec![load],
            });
        }
        self.loaded |= read | written;
        self.changed |= written;
        let stand_in = |gpr| self.stand_ins.iter().find(|it| it.reserved == gpr);
        for operand in &mut instruction.operands {
            operand.rename(|gpr| stand_in(gpr).map_or(gpr, |it| it.register));
        }
        instruction
    }

    fn end(&self, output: &mut Output, last: Instruction) {
        let restores = self.displaced("ldr");
        if last.operation.is_branch() && !restores.is_empty() {
            return output.branch_around(last, format!(".Llfi_restore{}", self.last), &restores);
        }
        output.push(last);
        for it in self
            .stand_ins
            .iter()
            .filter(|it| it.reserved.is_in(self.changed))
        {
            output.push(make!(
                "str",
                it.register.x(),
                Word::Virtual(position(it.reserved))
            ));
            if it.reserved == LINK {
                output.push(make!("mov", LINK.x(), it.register.x()));
            }
        }
        output.extend(restores);
    }
}
