//! After a failed link, finds the input whose code the verifier refuses.
//!
//! Objects carry no mark of the rewriter, and need none: the verifier gives an address, and LLD's map
//! says where the code at that address came from.

use super::Link;
use crate::tool::{self, with_path};

pub fn name_unguarded_object(link: &Link) {
    if let Some(object) = unguarded_object(link) {
        let advice = "Every object in a link must come from lfi-clang or lfi-gcc, with guards";
        tool::say(
            "error",
            &format!("{object} holds code that is not confined to a sandbox. {advice}"),
        );
    }
}

fn unguarded_object(link: &Link) -> Option<String> {
    // What this very command compiled has guards.
    let compiled_in = std::env::var_os(super::PRODUCT).and(link.scratch.path().parent());
    let is_ours = |path: &std::path::Path| {
        link.installation.holds(path) || compiled_in.is_some_and(|it| path.parent() == Some(it))
    };
    link.user_files().find(|path| !is_ours(path))?;

    // An object for glibc tends to fail on undefined symbols first, which hides the real cause.
    let (program, map) = (link.scratch.file("blame"), link.scratch.file("blame.map"));
    let flags = [
        "--noinhibit-exec".into(),
        "--no-fatal-warnings".into(),
        with_path("-Map=", &map),
    ];
    link.lld(&program, &flags).ok()?.outcome.ok()?;
    let verdict = link.verify(&program).ok()?.messages;
    let (_, address) = verdict.split_once("/blame: 0x")?;
    let address = hexadecimal(address.split([' ', ':']).next()?)?;
    let map = std::fs::read(map).ok()?;
    let map = String::from_utf8_lossy(&map);
    let object = map.lines().find_map(|line| input_holding(address, line))?;
    let is_foreign = object != "<internal>" && !is_ours(object.as_ref());
    is_foreign.then(|| link.with_users_names(object.into()))
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// Reads a line of the map that has the form `ADDRESS LOAD_ADDRESS SIZE ALIGNMENT FILE:(SECTION)`.
fn input_holding(address: u64, mut line: &str) -> Option<&str> {
    let mut numbers = [0; 4];
    for number in &mut numbers {
        let (word, rest) = line.trim_start().split_once(' ')?;
        (*number, line) = (hexadecimal(word)?, rest);
    }
    let [start, _, size, _] = numbers;
    let (file, _) = line.trim_start().rsplit_once(":(")?;
    (address.checked_sub(start)? < size).then_some(file)
}
