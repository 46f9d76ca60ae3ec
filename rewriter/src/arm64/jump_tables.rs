//! Turns a compiler's jump tables of distances into tables of offsets in the slot.
//!
//! Guards would push a distance out of its byte. An offset always fits a word, and needs neither the
//! `adr` nor the `add`, which pays for the two guards.
//!
//! ```text
//! adr  x10, .L2                 ldr w10, [x9, x8, lsl #2]
//! ldrb w11, [x9, x8]            br  x10
//! add  x10, x10, x11, lsl #2
//! br   x10
//! .byte (.L3-.L2)>>2            .word .L3
//! ```
//!
//! In stores-only mode a table must be position-independent, so it keeps distances, of a word each.

use super::code::{Code, Output, make};
use super::syntax::*;
use crate::Mode;
use crate::flow::Graph;
use crate::source::{Body, Directive, Expression, Role, Statement};
use std::collections::HashMap;

/// The code and the tables that measure from one label.
#[derive(Default)]
struct Family {
    /// The statement of each table's label, and the targets of the entries after it.
    tables: Vec<(usize, Vec<String>)>,
    /// None for an `adr` of the label that is not part of a dispatch.
    dispatches: Vec<Option<Dispatch>>,
}

struct Dispatch {
    /// What becomes of each of its three statements.
    edits: [(usize, Edit); 3],
    branch: Option<usize>,
}

enum Edit {
    Remove,
    Replace(Body<Instruction>),
    AlignWords,
    JumpThrough(Expression),
}

pub fn rewrite(code: Code, mode: Mode) -> Code {
    let mut edits = plan(&code, mode);
    if edits.is_empty() {
        return code;
    }
    Output::rebuild(code, |output, index, mut body| {
        match (edits.remove(&index), &mut body) {
            (Some(Edit::Remove), _) => return,
            (Some(Edit::Replace(new)), _) => body = new,
            (Some(Edit::AlignWords), _) => output.directive(".p2align", "2"),
            (Some(Edit::JumpThrough(table)), Body::Instruction(branch)) => {
                branch.table = Some(table)
            }
            _ => {}
        }
        output.keep(body);
    })
}

fn plan(code: &Code, mode: Mode) -> HashMap<usize, Edit> {
    let mut families = find_tables(code);
    let mut edits = HashMap::new();
    if families.is_empty() {
        return edits;
    }
    let graph = Graph::new(code);
    for (index, statement) in code.iter().enumerate() {
        if let Some(adr) = statement.instruction().filter(|it| it.mnemonic == "adr")
            && let Some(family) = adr.target().and_then(|it| families.get_mut(it.as_str()))
        {
            family.dispatches.push(find_dispatch(&graph, index, mode));
        }
    }
    for (
        origin,
        Family {
            mut tables,
            dispatches,
        },
    ) in families
    {
        if mode == Mode::Stores {
            let entries = tables.iter_mut().flat_map(|(_, entries)| entries);
            entries.for_each(|entry| *entry += &format!("-{origin}"));
        }
        let dispatches: Option<Vec<_>> = dispatches.into_iter().collect();
        if let Some(dispatches) = dispatches.filter(|found| !found.is_empty()) {
            edit_family(code, tables, dispatches, &mut edits);
        }
    }
    edits
}

fn edit_family(
    code: &Code,
    tables: Vec<(usize, Vec<String>)>,
    dispatches: Vec<Dispatch>,
    edits: &mut HashMap<usize, Edit>,
) {
    let only_table = match (&tables[..], &code[tables[0].0].body) {
        ([_], Body::Label(name)) if dispatches.iter().all(|it| it.branch.is_some()) => Some(name),
        _ => None,
    };
    for (label, targets) in &tables {
        edits.insert(*label, Edit::AlignWords);
        for (position, target) in targets.iter().enumerate() {
            let entry = Directive {
                name: ".word".into(),
                arguments: target.into(),
                role: only_table.map_or(Role::Words, |_| Role::TableEntry),
            };
            edits.insert(label + 1 + position, Edit::Replace(Body::Directive(entry)));
        }
    }
    for dispatch in dispatches {
        edits.extend(dispatch.edits);
        if let Some((branch, table)) = dispatch.branch.zip(only_table) {
            edits.insert(branch, Edit::JumpThrough(Expression::new(table)));
        }
    }
}

/// Splits `(.L3-.L2)>>2`, `(.L3 - .L2) / 4` or `.L3-.L2` into its two labels.
fn parse_entry(directive: &Directive) -> Option<(&str, &str)> {
    let text = directive.arguments.as_str();
    let (target, rest) = text.trim_start_matches('(').split_once('-')?;
    let (origin, scale) = rest.split_once(')').unwrap_or((rest, ""));
    let (target, origin) = (target.trim(), origin.trim());
    let is_label = |name: &str| name.starts_with(".L") && Expression::new(name).symbol().is_some();
    let is_scale = ["", ">>2", " / 4"].contains(&scale);
    (directive.role == Role::Words && is_scale && is_label(target) && is_label(origin))
        .then_some((target, origin))
}

/// Finds the tables by the names that Clang and GCC give to them, or to their origin.
fn find_tables(code: &Code) -> HashMap<&str, Family> {
    let mut families: HashMap<&str, Family> = HashMap::new();
    for (index, statement) in code.iter().enumerate() {
        let Body::Label(name) = &statement.body else {
            continue;
        };
        let directives = code[index + 1..].iter().map_while(Statement::directive);
        let mut entries = directives.map_while(parse_entry).peekable();
        if let Some(&(_, origin)) = entries.peek()
            && (name.starts_with(".LJTI") || origin.starts_with(".Lrtx"))
        {
            let targets = entries.map(|(target, _)| target.to_owned()).collect();
            families
                .entry(origin)
                .or_default()
                .tables
                .push((index, targets));
        }
    }
    families
}

/// Both compilers print the three instructions together: Clang the `adr` first, GCC the load.
fn find_dispatch(graph: &Graph<Instruction>, adr: usize, mode: Mode) -> Option<Dispatch> {
    let at = |index: usize| graph.statements.get(index)?.instruction();
    let (load, statements) = match at(adr + 1)?.memory() {
        Some(_) => (at(adr + 1)?, [adr, adr + 1, adr + 2]),
        None => (at(adr.checked_sub(1)?)?, [adr - 1, adr, adr + 1]),
    };
    let add = at(statements[2]).filter(|add| add.mnemonic == "add")?;
    let memory = load.memory()?;
    let Offset::Index(index, modifier) = &memory.offset else {
        return None;
    };
    let adds_the_two =
        add.register(1) == at(adr)?.register(0) && add.register(2)?.gpr == load.register(0)?.gpr;
    let target = add.register(0).filter(|_| adds_the_two)?.gpr;
    let shift = modifier
        .as_ref()
        .map_or(Shift::Lsl, |modifier| modifier.shift);
    let entry = Memory::at(memory.base, Offset::Index(*index, Some(shift.by(2))));

    let mut branch = None;
    for index in statements[2] + 1..graph.statements.len() {
        if graph.nodes[index].predecessors[..] != [index - 1] {
            break;
        }
        let Some(next) = at(index) else { continue };
        if next.operation.is_branch() || next.writes(target) {
            branch =
                (next.operation == Operation::IndirectJump && next.reads(target)).then_some(index);
            break;
        }
    }
    let replace = |instruction| Edit::Replace(Body::Instruction(instruction));
    let [first, second, last] = statements;
    let edits = match mode {
        Mode::Full => [
            (first, Edit::Remove),
            (second, Edit::Remove),
            (last, replace(make!("ldr", target.w(), entry))),
        ],
        Mode::Stores => {
            let (origin, distance) = (add.register(1)?, load.register(0)?.gpr.x());
            [
                (adr, replace(at(adr)?.clone())),
                (
                    first + second - adr,
                    replace(make!("ldrsw", distance, entry)),
                ),
                (last, replace(make!("add", target.x(), origin, distance))),
            ]
        }
    };
    Some(Dispatch { edits, branch })
}
