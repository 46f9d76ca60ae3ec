//! Finds the labels that a file treats as code, and as data.

use super::Machine;
use crate::flow::Labels;
use crate::source::{Role, Sections, Statement, symbols};
use std::collections::{HashMap, HashSet};

/// Each set holds the statements of labels.
#[derive(Default)]
pub struct Uses {
    /// Functions, and the targets of branches.
    pub code: HashSet<usize>,
    /// Those that `.type` calls data.
    pub objects: HashSet<usize>,
    /// Those whose address is taken, or may be by another file.
    pub addressed: HashSet<usize>,
    pub global: HashSet<usize>,
    /// For each `.size`, the label that it is about.
    pub sized: HashMap<usize, usize>,
}

impl Uses {
    pub fn find<I: Machine>(code: &[Statement<I>]) -> Uses {
        let labels = Labels::new(code);
        let mut sections = Sections::default();
        let mut uses = Uses::default();
        for (index, statement) in code.iter().enumerate() {
            let named_in = |text| symbols(text).filter_map(|name| labels.find(name, index));
            if let Some(instruction) = statement.instruction() {
                let data = instruction.data_expressions();
                (uses.addressed).extend(data.flat_map(|it| named_in(it.as_str())));
                let target = instruction.branch_target().into_iter();
                (uses.code).extend(target.flat_map(|it| named_in(it.as_str())));
            } else if let Some(directive) = statement.directive() {
                let named = named_in(&directive.arguments);
                match directive.role {
                    Role::Section => sections.apply(directive),
                    Role::FunctionType => uses.code.extend(named.take(1)),
                    Role::Size => uses.sized.extend(named.take(1).map(|label| (index, label))),
                    Role::Words if sections.current.is_debug_information() => {}
                    Role::Words => uses.addressed.extend(named),
                    Role::Symbol if directive.assigns() => uses.addressed.extend(named),
                    Role::Symbol => uses.global.extend(named),
                    _ if directive.name == ".type" && directive.arguments.ends_with("object") => {
                        uses.objects.extend(named.take(1));
                    }
                    _ => {}
                }
            }
        }
        uses.addressed.extend(uses.global.union(&uses.objects));
        uses
    }
}
