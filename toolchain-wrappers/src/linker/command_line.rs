//! Reads as much of LLD's command line as it takes to know its output and its input files.

use crate::argument::{after, looks_like_option};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The options whose value may be the next word. A long one takes one dash or two.
const OPTIONS_WITH_VALUES: &str = "\
    F L Map R T Tbss Tdata Ttext Ttext-segment auxiliary b call-graph-ordering-file default-script \
    defsym dependency-file dynamic-linker dynamic-list e entry error-limit exclude-libs \
    export-dynamic-symbol export-dynamic-symbol-list f filter fini format h hash-style image-base \
    init just-symbols keep-unique l library library-path m mllvm o O oformat orphan-handling output \
    plugin plugin-opt reproduce retain-symbols-file rpath rpath-link script section-start soname \
    sort-section symbol-ordering-file sysroot thinlto-cache-dir threads trace-symbol u undefined undefined-glob \
    unresolved-symbols version-script wrap y z";

/// Short options whose value may be joined to them, and the long names for those.
const ALIASES: [(&str, &str); 4] = [
    ("L", "library-path"),
    ("l", "library"),
    ("o", "output"),
    ("b", "format"),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Option {
        /// Without dashes or a value.
        name: String,
        words: Vec<OsString>,
    },
    File {
        path: PathBuf,
        /// Whether `--whole-archive` holds for it.
        whole: bool,
    },
}

impl Item {
    pub fn option(name: &str) -> Self {
        let words = vec![format!("--{name}").into()];
        Item::Option {
            name: name.into(),
            words,
        }
    }

    pub fn file(path: PathBuf) -> Self {
        Item::File { path, whole: false }
    }

    /// The name of an option. A file has an empty one.
    pub fn name(&self) -> &str {
        match self {
            Item::Option { name, .. } => name,
            Item::File { .. } => "",
        }
    }

    pub fn value(&self) -> Option<&OsStr> {
        let Item::Option { name, words } = self else {
            return None;
        };
        let short = ALIASES.iter().find(|(_, long)| long == name);
        match &words[..] {
            [_, value] => Some(value),
            [word, ..] => (after(&format!("--{name}="), word))
                .or_else(|| after(&format!("-{name}="), word))
                .or_else(|| after(&format!("-{}", short?.0), word)),
            [] => None,
        }
    }

    pub fn words(&self) -> Vec<OsString> {
        match self {
            Item::Option { words, .. } => words.clone(),
            Item::File { path, .. } => vec![path.into()],
        }
    }
}

fn split(words: Vec<OsString>) -> Vec<Item> {
    let takes_value = |name: &str| OPTIONS_WITH_VALUES.split(' ').any(|known| known == name);
    let mut items = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if !looks_like_option(&word) {
            items.push(Item::file(word.into()));
            continue;
        }
        let text = word.to_string_lossy().into_owned();
        let bare = text.trim_start_matches('-');
        let name = bare.split('=').next().unwrap_or_default();
        // LLD knows no long option that has one dash and starts as one of these does, but `-build-id`.
        let is_short = !text.starts_with("--") && (name.len() == 1 || !takes_value(name));
        let alias = ALIASES
            .iter()
            .find(|(short, _)| is_short && name.starts_with(short));
        let name = alias
            .filter(|_| name != "build-id")
            .map_or(name, |(_, long)| long);
        let value = takes_value(bare).then(|| words.next()).flatten();
        let words = [word].into_iter().chain(value).collect();
        items.push(Item::Option {
            name: name.into(),
            words,
        });
    }
    items
}

/// Splits `words`, and puts the file that each `-l` means in its place if there is one.
pub fn parse(words: Vec<OsString>) -> Vec<Item> {
    let items = split(words);
    let sysroot = last_value(&items, "sysroot").unwrap_or_default();
    let directories = items.iter().filter(|item| item.name() == "library-path");
    let directories = directories.filter_map(Item::value).map(|directory| {
        let within_sysroot =
            after("=", directory).map(|rest| [sysroot, rest].join(OsStr::new("/")));
        PathBuf::from(within_sysroot.unwrap_or(directory.into()))
    });
    let directories: Vec<_> = directories.collect();

    let (mut whole, mut saved, mut raw) = (false, Vec::new(), false);
    let resolve = |item: &Item| {
        match item.name() {
            "whole-archive" => whole = true,
            "no-whole-archive" => whole = false,
            "push-state" => saved.push(whole),
            "pop-state" => whole = saved.pop().unwrap_or(whole),
            "format" => raw = item.value() == Some("binary".as_ref()),
            _ => {}
        }
        let path = match item {
            // Under `--format=binary` a file is data, whatever it holds.
            Item::File { .. } if raw => {
                return Item::Option {
                    name: "data".into(),
                    words: item.words(),
                };
            }
            Item::File { path, .. } => Some(path.clone()),
            _ if item.name() == "library" => item
                .value()
                .and_then(|name| find_library(name, &directories)),
            _ => None,
        };
        path.map_or_else(|| item.clone(), |path| Item::File { path, whole })
    };
    items.iter().map(resolve).collect()
}

/// Prefers `libNAME.a` in each directory, and then a `libNAME.so` that `-shared` made. Any other
/// `libNAME.so` is the last resort, for the sake of the error that names it.
fn find_library(name: &OsStr, directories: &[PathBuf]) -> Option<PathBuf> {
    let file_name = |suffix: &str| ["lib".as_ref(), name, suffix.as_ref()].join(OsStr::new(""));
    let within =
        |directory: &Path, name: &OsStr| Some(directory.join(name)).filter(|it| it.is_file());
    let mut directories = directories.iter();
    if let Some(exact) = after(":", name) {
        return directories.find_map(|directory| within(directory, exact));
    }
    let (archive, shared) = (file_name(".a"), file_name(".so"));
    let is_archive = |path: &PathBuf| super::input::kind_of(path) == super::input::Kind::Archive;
    (directories.clone())
        .find_map(|it| within(it, &archive).or_else(|| within(it, &shared).filter(is_archive)))
        .or_else(|| directories.find_map(|it| within(it, &shared)))
}

pub fn last_value<'a>(items: &'a [Item], name: &str) -> Option<&'a OsStr> {
    items.iter().rfind(|item| item.name() == name)?.value()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Vec<Item> {
        parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn each_spelling_names_the_output() {
        for line in [
            "-o x",
            "-ox",
            "--output x",
            "--output=x",
            "-o y -soname -oz -ox -oformat=elf",
        ] {
            assert_eq!(
                last_value(&parsed(line), "output"),
                Some("x".as_ref()),
                "{line}"
            );
        }
    }

    #[test]
    fn files_know_whether_they_are_whole() {
        let items =
            parsed("a --push-state --whole-archive -Map b c --pop-state -b binary d -b elf e");
        let files = items.iter().filter_map(|item| match item {
            Item::File { path, whole } => Some((path.to_str()?, *whole)),
            _ => None,
        });
        assert!(files.eq([("a", false), ("c", true), ("e", false)]));
    }

    #[test]
    fn any_words_come_back_unchanged() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = [
            "-",
            "-",
            "=",
            "o",
            "l",
            "L",
            "b",
            "é",
            "Map",
            "output",
            "binary",
            "pop-state",
        ];
        for _ in 0..20_000 {
            let mut word = || {
                (0..random.usize(..4))
                    .map(|_| pieces[random.usize(..pieces.len())])
                    .collect()
            };
            let words: Vec<OsString> = (0..4).map(|_| String::into(word())).collect();
            let items = parse(words.clone());
            assert!(items.iter().flat_map(Item::words).eq(words));
        }
    }
}
