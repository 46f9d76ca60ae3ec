//! What both halves collect: failures, and counts by name.

use std::collections::BTreeMap;
use std::fmt;

const MAX_FAILURES_SHOWN: usize = 40;

#[derive(Default)]
pub struct Failures {
    pub count: u64,
    pub shown: Vec<String>,
}

impl Failures {
    pub fn add(&mut self, message: fmt::Arguments) {
        self.count += 1;
        if self.shown.len() < MAX_FAILURES_SHOWN {
            self.shown.push(message.to_string());
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.shown.extend(other.shown);
        self.shown.truncate(MAX_FAILURES_SHOWN);
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for failure in &self.shown {
            writeln!(out, "FAIL {failure}")?;
        }
        write!(out, "{:>12} failures", self.count)
    }
}

/// How often each name has come up, with one example.
#[derive(Default)]
pub struct Census(BTreeMap<String, (u64, String)>);

impl Census {
    pub fn add(&mut self, name: &str, example: impl FnOnce() -> String) {
        if let Some((count, _)) = self.0.get_mut(name) {
            *count += 1;
        } else {
            self.0.insert(name.into(), (1, example()));
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, (more, example)) in other.0 {
            self.0.entry(name).or_insert((0, example)).0 += more;
        }
    }

    #[cfg(test)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|(count, _)| count).sum()
    }
}

impl fmt::Display for Census {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (self.0.values())
            .try_for_each(|(count, example)| writeln!(out, "{count:>12} like {example}"))
    }
}
