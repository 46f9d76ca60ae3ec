//! Keeps generated names apart from each other, and from the headers' own.

use std::collections::HashSet;

/// What `emit` appends to the name of a pointer type.
const SUFFIXES: [&str; 10] = [
    "",
    "_cast",
    "_size",
    "_new",
    "_at",
    "_get",
    "_set",
    "_call",
    "_function",
    "_adapter",
];

/// Besides the headers' own names, those that a parameter cannot have in a stub.
const RESERVED: &str = "box size_t uint8_t int64_t bool true false NULL errno stdin stdout stderr \
    alignas alignof and and_eq bitand bitor catch class compl concept consteval constexpr \
    constinit decltype delete explicit export friend mutable namespace new noexcept not not_eq \
    nullptr operator or or_eq private protected public requires template this throw try typeid \
    typename using virtual xor xor_eq";

pub struct Names {
    prefix: String,
    taken: HashSet<String>,
}

impl Names {
    pub fn new(prefix: &str, declared: impl Iterator<Item = String>) -> Self {
        let ours = ["bindings_new", "HEADER"].map(|name| format!("{prefix}{name}"));
        let reserved = RESERVED.split(' ').map(String::from);
        Names {
            prefix: prefix.into(),
            taken: declared.chain(ours).chain(reserved).collect(),
        }
    }

    /// The name of an export's stub, if that is free.
    pub fn stub(&mut self, name: &str) -> Option<String> {
        let stub = format!("{}{name}", self.prefix);
        self.taken.insert(stub.clone()).then_some(stub)
    }

    /// The name of a pointer type. It also takes those of the type's functions.
    pub fn pointer(&mut self, stem: &str) -> String {
        self.take(format!("{}{stem}", self.prefix), &SUFFIXES)
    }

    pub fn accessor(&mut self, pointer: &str, verb: &str, field: &str) -> String {
        self.take(format!("{pointer}_{verb}_{field}"), &[""])
    }

    /// A generated name without its prefix. Any other name stays as it is.
    pub fn stem<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(&self.prefix).unwrap_or(name)
    }

    /// The header's own name for a parameter, unless that could hide something that a stub uses.
    pub fn parameter(&self, name: Option<String>, index: usize) -> String {
        let ours = [&self.prefix, "lfi_", "argument_"];
        name.filter(|name| !self.taken.contains(name))
            .filter(|name| !ours.iter().any(|start| name.starts_with(start)))
            .unwrap_or_else(|| format!("argument_{}", index + 1))
    }

    /// Adds a number to `wanted`, if need be, until it is free with each suffix.
    fn take(&mut self, wanted: String, suffixes: &[&str]) -> String {
        let family =
            |name: &str| -> Vec<_> { suffixes.iter().map(|it| format!("{name}{it}")).collect() };
        let mut name = wanted.clone();
        for number in 2.. {
            if !family(&name).iter().any(|it| self.taken.contains(it)) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        self.taken.extend(family(&name));
        name
    }
}
