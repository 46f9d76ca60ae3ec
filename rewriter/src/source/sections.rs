//! Follows which section the statements go into.

use super::{Directive, operands};
use compact_str::CompactString;
use std::collections::HashSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    name: CompactString,
    subsection: CompactString,
    pub is_code: bool,
}

impl Section {
    fn new(name: &str, subsection: Option<&str>) -> Self {
        let name = name.trim_matches('"');
        Section {
            is_code: matches!(name, ".text" | ".init" | ".fini") || name.starts_with(".text."),
            name: name.into(),
            subsection: subsection.unwrap_or("0").into(),
        }
    }

    pub fn is_debug_information(&self) -> bool {
        self.name.starts_with(".debug")
    }

    /// Only an unwinder goes to the addresses in such a section.
    pub fn is_unwind_table(&self) -> bool {
        self.name.starts_with(".eh_frame") || self.name.starts_with(".gcc_except_table")
    }

    /// Whether the linker puts other files' code before this file's, to run on into it.
    pub fn is_fragment(&self) -> bool {
        self.name == ".init" || self.name == ".fini"
    }

    pub fn is_read_only_data(&self) -> bool {
        self.name.starts_with(".rodata")
    }
}

pub struct Sections {
    pub current: Section,
    previous: Section,
    stack: Vec<(Section, Section)>,
    /// The sections that were declared executable. A later directive need not say so again.
    executable: HashSet<CompactString>,
}

impl Default for Sections {
    fn default() -> Self {
        Sections {
            current: Section::new(".text", None),
            previous: Section::new(".text", None),
            stack: Vec::new(),
            executable: HashSet::new(),
        }
    }
}

impl Sections {
    /// Applies a directive whose role is `Role::Section`.
    pub fn apply(&mut self, directive: &Directive) {
        let argument = directive.argument(0);
        let mut next = match directive.name.as_str() {
            ".popsection" => {
                if let Some(saved) = self.stack.pop() {
                    (self.current, self.previous) = saved;
                }
                return;
            }
            ".pushsection" => {
                self.stack
                    .push((self.current.clone(), self.previous.clone()));
                let subsection = directive.argument(1).filter(|text| !text.starts_with('"'));
                Section::new(argument.unwrap_or_default(), subsection)
            }
            ".previous" => self.previous.clone(),
            ".section" => Section::new(argument.unwrap_or_default(), None),
            ".subsection" => Section::new(&self.current.name, argument),
            name => Section::new(name, argument),
        };
        let mut flags = operands(&directive.arguments).skip(1);
        if (flags.find(|it| it.starts_with('"'))).is_some_and(|it| it.contains('x')) {
            self.executable.insert(next.name.clone());
        }
        next.is_code |= self.executable.contains(&next.name);
        self.previous = std::mem::replace(&mut self.current, next);
    }
}
