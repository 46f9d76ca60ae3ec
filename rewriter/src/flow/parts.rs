//! Cuts a compiled file between functions, so that a series of passes works within the processor's cache.

use super::labels::whole_function;
use super::{Control, Flow, Labels};
use crate::source::{Author, Body, Directive, Expression, Role, Sections, Statement};
use foldhash::{HashMap, HashSet};

/// A part has at least this many statements.
const LEAST: usize = 1024;

/// Applies `passes` to each part, which they get with the index of its first statement.
pub fn in_parts<I: Flow>(
    statements: Vec<Statement<I>>,
    passes: impl Fn(Vec<Statement<I>>, usize) -> Vec<Statement<I>>,
) -> Vec<Statement<I>> {
    let lengths = part_lengths(&statements);
    if lengths.len() == 1 {
        return passes(statements, 0);
    }
    let mut output = Vec::with_capacity(statements.len() + statements.len() / 4);
    let (mut input, mut first) = (statements.into_iter(), 0);
    for length in lengths {
        output.extend(passes(input.by_ref().take(length).collect(), first));
        first += length;
    }
    output
}

fn compiled_function<I>(statement: &Statement<I>) -> Option<&str> {
    let name = statement.directive().and_then(Directive::function_name);
    name.filter(|_| statement.author == Author::Compiler)
}

fn part_lengths<I: Flow>(statements: &[Statement<I>]) -> Vec<usize> {
    let mut lengths = Vec::new();
    let (mut start, mut tied_until) = (0, 0);
    for (index, tie) in find_ties(statements).into_iter().enumerate() {
        if index > tied_until.max(start + LEAST) && compiled_function(&statements[index]).is_some()
        {
            lengths.push(index - start);
            start = index;
        }
        tied_until = tied_until.max(tie);
    }
    lengths.push(statements.len() - start);
    lengths
}

/// For each statement, the last one that must stay in its part. Only calls and the addresses of functions
/// and of data may cross a cut.
fn find_ties<I: Flow>(statements: &[Statement<I>]) -> Vec<usize> {
    let labels = Labels::new(statements);
    let functions: HashSet<&str> = statements.iter().filter_map(compiled_function).collect();
    let is_data = |label: usize| {
        let next = statements
            .get(label + 1)
            .filter(|it| it.author == Author::Compiler);
        next.and_then(Statement::directive)
            .is_some_and(Directive::emits_bytes)
    };
    let mut ties = vec![0; statements.len()];
    let mut tie =
        |one: usize, other: usize| ties[one.min(other)] = one.max(other).max(ties[one.min(other)]);
    let mut first_pieces = HashMap::default();
    let mut sections = Sections::default();
    for (index, statement) in statements.iter().enumerate() {
        let mut follow = |expression: &Expression| {
            let names = expression
                .symbols()
                .filter(|name| !functions.contains(name));
            let found = names.filter_map(|name| labels.find(name, index));
            found
                .filter(|&label| !is_data(label))
                .for_each(|label| tie(index, label));
        };
        match &statement.body {
            Body::Instruction(instruction) => {
                instruction.data_expressions().for_each(&mut follow);
                if let Control::Jumps(target)
                | Control::JumpsOrContinues(target)
                | Control::Calls {
                    target: Some(target),
                } = instruction.effects().control
                {
                    follow(target);
                }
            }
            Body::Directive(directive) => match directive.role {
                Role::Section => sections.apply(directive),
                _ if sections.current.is_debug_information() => {}
                Role::Words
                | Role::TableEntry
                | Role::Opaque
                | Role::Symbol
                | Role::FunctionType => follow(&Expression::new(&directive.arguments)),
                _ => {}
            },
            Body::Label(_) => {}
        }
        if let Some(name) = compiled_function(statement) {
            tie(
                *first_pieces.entry(whole_function(name)).or_insert(index),
                index,
            );
        }
    }
    ties
}
