//! Finds the statement that defines a label.

use crate::source::{Body, Statement};
use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

/// Whether the linker cannot replace a label of this name with another file's.
pub fn is_local(name: &str) -> bool {
    name.starts_with(".L") || name.starts_with(|first: char| first.is_ascii_digit())
}

/// `f.cold` and `f.__part.1` are pieces of `f`, and share its jump tables.
pub fn whole_function(name: &str) -> &str {
    let name = name.trim_matches('"');
    name.split_once('.').map_or(name, |(whole, _)| whole)
}

/// Where each label is defined. Numeric labels may have many definitions.
pub struct Labels<'a>(HashMap<&'a str, SmallVec<[usize; 1]>>);

impl<'a> Labels<'a> {
    pub fn new<I>(statements: &'a [Statement<I>]) -> Self {
        // A compiler writes a label for about every six statements.
        let mut labels: HashMap<&str, SmallVec<_>> = HashMap::with_capacity(statements.len() / 6);
        for (index, statement) in statements.iter().enumerate() {
            if let Body::Label(name) = &statement.body {
                labels.entry(name).or_default().push(index);
            }
        }
        Labels(labels)
    }

    /// Finds a label as statement `from` means it.
    pub fn find(&self, name: &str, from: usize) -> Option<usize> {
        if !name.starts_with(|first: char| first.is_ascii_digit()) {
            return self.0.get(name)?.first().copied();
        }
        let number = name.strip_suffix(['f', 'b'])?;
        let definitions = self.0.get(number)?;
        let following = definitions.partition_point(|&at| at < from);
        let chosen = following.checked_sub(name.ends_with('b').into())?;
        definitions.get(chosen).copied()
    }

    pub fn find_local(&self, name: &str, from: usize) -> Option<usize> {
        self.find(name, from).filter(|_| is_local(name))
    }
}
