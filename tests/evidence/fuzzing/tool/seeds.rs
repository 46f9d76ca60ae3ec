//! Makes seeds of both programs of each of the verifier's test cases.

use crate::assemble::ARCHITECTURES;
use lfi_verifier::read_layout;
use std::fs;
use std::path::Path;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../verifier/tests");
/// Longer ones would slow the fuzzer down.
const LONGEST: usize = 2048;

pub fn write(seeds: &Path) {
    let save = |target: &str, name: String, bytes: &[u8]| {
        fs::create_dir_all(seeds.join(target)).unwrap();
        fs::write(seeds.join(target).join(name), bytes).unwrap();
    };
    for architecture in ARCHITECTURES {
        let arch = architecture.directory;
        let files = architecture.assemble_all(&sources("structure"));
        for (number, file) in files.iter().enumerate() {
            save("file", format!("{arch}-{number}"), file);
        }
        let sources = ["rules", "stores-only"].map(|kind| sources(&format!("{arch}/{kind}")));
        let files = architecture.assemble_all(&sources.concat());
        let texts = (files.iter()).filter_map(|file| Some(read_layout(file).ok()?.text_in(file)));
        for (number, text) in texts.filter(|text| text.len() <= LONGEST).enumerate() {
            save(&format!("text-{arch}"), number.to_string(), text);
        }
    }
}

/// verifier/tests/rules.rs explains the format.
fn sources(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(format!("{TESTS}/{directory}")).unwrap();
    let mut sources = Vec::new();
    for entry in entries {
        let cases = fs::read_to_string(entry.unwrap().path()).unwrap();
        for case in cases.split("\n\n") {
            sources.extend(['+', '-'].map(|sign| {
                let kept = case.lines().filter(|line| !line.starts_with([sign, '#']));
                kept.map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
            }));
        }
    }
    sources.sort();
    sources.dedup();
    sources
}
