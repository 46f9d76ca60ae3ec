//! Splits a compiler's command line into inputs, options, and the values of options.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The options of Clang and GCC, on Linux, whose value is the next word.
const OPTIONS_WITH_VALUES: &str = "\
    -A -B -D -F -G -I -L -MF -MJ -MQ -MT -T -Tbss -Tdata -Ttext -U -Xanalyzer -Xassembler -Xclang \
    -Xlinker -Xpreprocessor -aux-info -b -cxx-isystem -dependency-dot -dependency-file -dumpbase \
    -dumpbase-ext -dumpdir -e -fdebug-compilation-dir -fmodules-user-build-path -ftrapv-handler \
    -gen-cdb-fragment-path -idirafter -imacros -imultilib -include -include-pch -iprefix -iquote \
    -isysroot -isystem -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot \
    -l -meabi -mllvm -module-dependency-dir -mthread-model -o -resource-dir -rpath \
    -serialize-diagnostics -specs -stdlib++-isystem -target -u -undefined -vfsoverlay \
    -working-directory -wrapper -x -z --analyzer-output --assert --config --define-macro \
    --for-linker --force-link --imacros --include --include-directory --include-directory-after \
    --include-prefix --include-with-prefix --include-with-prefix-after \
    --include-with-prefix-before --language --library-directory --no-system-header-prefix \
    --output --param --prefix --print-file-name --print-prog-name --rtlib \
    --serialize-diagnostics --std --stdlib --sysroot --system-header-prefix --undefine-macro \
    --vfsoverlay";

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Input(OsString),
    /// An option in one word, as `-c` or `-Idirectory`.
    Flag(OsString),
    /// An option and the word after it, as `-o file`.
    Pair(&'static str, OsString),
}

impl Argument {
    pub fn words(&self) -> impl Iterator<Item = OsString> + use<> {
        let (name, last) = match self {
            Argument::Input(word) | Argument::Flag(word) => (None, word),
            Argument::Pair(name, value) => (Some(name.into()), value),
        };
        name.into_iter().chain([last.clone()])
    }

    /// The value of the option `name`, whether it is joined to the name or is the next word.
    pub fn value_of(&self, name: &str) -> Option<&OsStr> {
        match self {
            Argument::Pair(own, value) if *own == name => Some(value),
            Argument::Flag(flag) => after(name, flag),
            _ => None,
        }
    }

    /// Whether this is an option whose name starts with one of `prefixes`.
    pub fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        let name = match self {
            Argument::Pair(name, _) => Cow::from(*name),
            _ => self.flag(),
        };
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// The text of an option in one word. Any other argument gives an empty string.
    pub fn flag(&self) -> Cow<'_, str> {
        match self {
            Argument::Flag(flag) => flag.to_string_lossy(),
            _ => "".into(),
        }
    }
}

/// Splits `words`, in which `--` ends the options.
pub fn split(words: Vec<OsString>) -> Result<Vec<Argument>, String> {
    let mut arguments = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if word == "--" {
            arguments.extend(words.by_ref().map(input_after_options));
        } else if !looks_like_option(&word) {
            arguments.push(Argument::Input(word));
        } else if let Some(name) = OPTIONS_WITH_VALUES.split(' ').find(|&name| name == word) {
            // Passed on, the option would take one of ours as its value.
            let missing = || format!("argument to '{name}' is missing (expected 1 value)");
            arguments.push(Argument::Pair(name, words.next().ok_or_else(missing)?));
        } else {
            arguments.push(Argument::Flag(word));
        }
    }
    Ok(arguments)
}

pub fn looks_like_option(word: &OsString) -> bool {
    word.len() > 1 && word.as_encoded_bytes().starts_with(b"-")
}

fn input_after_options(word: OsString) -> Argument {
    let mut path = OsString::from(if looks_like_option(&word) { "./" } else { "" });
    path.push(word);
    Argument::Input(path)
}

/// What follows `prefix` in `word`.
pub fn after<'a>(prefix: &str, word: &'a OsStr) -> Option<&'a OsStr> {
    (word.as_bytes().strip_prefix(prefix.as_bytes())).map(OsStr::from_bytes)
}
