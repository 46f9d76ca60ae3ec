//! Follows which section the statements go into.

use super::Directive;
use compact_str::CompactString;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    name: CompactString,
    subsection: CompactString,
}

impl Section {
    fn new(name: &str, subsection: Option<&str>) -> Self {
        Section {
            name: name.trim_matches('"').into(),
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

    pub fn is_text(&self) -> bool {
        self.name == ".text" || self.name.starts_with(".text.")
    }

    pub fn is_read_only_data(&self) -> bool {
        self.name.starts_with(".rodata")
    }
}

pub struct Sections {
    pub current: Section,
    previous: Section,
    stack: Vec<(Section, Section)>,
}

impl Default for Sections {
    fn default() -> Self {
        Sections {
            current: Section::new(".text", None),
            previous: Section::new(".text", None),
            stack: Vec::new(),
        }
    }
}

impl Sections {
    /// Applies a directive whose role is `Role::Section`.
    pub fn apply(&mut self, directive: &Directive) {
        let argument = directive.argument(0);
        let next = match directive.name.as_str() {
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
        self.previous = std::mem::replace(&mut self.current, next);
    }
}
