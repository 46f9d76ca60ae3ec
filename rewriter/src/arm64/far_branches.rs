//! Lengthens the conditional branches that guards may have pushed out of range.

use super::code::{Code, Output};
use super::syntax::*;
use crate::flow::Labels;
use crate::source::{Body, Directive, Expression, Role, Section, Sections, split_operands};
use foldhash::HashMap;

/// More than any conditional branch reaches.
const UNKNOWN_SIZE: i64 = 1 << 21;

pub fn extend(code: Code) -> Code {
    let places = place(&code);
    let labels = Labels::new(&code);
    let is_far = |index: usize| {
        let branch = code[index].instruction()?;
        let Operation::JumpIf(reach) = branch.operation else {
            return None;
        };
        let name = branch.target()?.as_str();
        let target = if name == "." {
            Some(index)
        } else {
            labels.find(name, index)
        };
        let (section, offset) = places[index];
        Some(
            target
                .is_none_or(|at| places[at].0 != section || (places[at].1 - offset).abs() >= reach),
        )
    };
    let far: Vec<bool> = (0..code.len())
        .map(|index| is_far(index) == Some(true))
        .collect();
    Output::rebuild_instructions(code, |output, index, instruction| match far[index] {
        true => output.branch_around(instruction, format!(".Llfi_near{index}"), &[]),
        false => output.push(instruction),
    })
}

/// A number for each statement's section, and its offset there if everything is as long as it can be.
fn place(code: &Code) -> Vec<(usize, i64)> {
    let mut sections = Sections::default();
    let mut elsewhere: HashMap<Section, (usize, i64)> = HashMap::default();
    let mut here = (0, 0);
    let mut places = Vec::with_capacity(code.len());
    for (index, statement) in code.iter().enumerate() {
        places.push(here);
        match &statement.body {
            Body::Label(_) => {}
            Body::Instruction(it) if matches!(it.operation, Operation::JumpIf(_)) => here.1 += 8,
            Body::Instruction(_) => here.1 += 4,
            Body::Directive(directive) if directive.role == Role::Section => {
                elsewhere.insert(sections.current.clone(), here);
                sections.apply(directive);
                here = *elsewhere.get(&sections.current).unwrap_or(&(index + 1, 0));
            }
            Body::Directive(directive) => here.1 += longest_size(directive).unwrap_or(UNKNOWN_SIZE),
        }
    }
    places
}

fn longest_size(directive: &Directive) -> Option<i64> {
    let number = || Expression::new(directive.argument(0)?).integer();
    let count = || split_operands(&directive.arguments).len() as i64;
    let size = match (directive.name.as_str(), directive.role) {
        (".balign" | ".space" | ".skip" | ".zero", _) => number()?,
        (_, Role::Alignment) => 1 << number()?.clamp(0, 32),
        (".inst", _) => 4 * count(),
        (_, Role::Words) => 8 * count(),
        _ if directive.emits_bytes() => return None,
        _ => 0,
    };
    Some(size.clamp(0, UNKNOWN_SIZE))
}
