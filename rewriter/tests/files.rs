//! Each `ARCH/NAME.s` must rewrite to `ARCH/NAME.expected`. `make refresh-expected` updates those.
//! `levels.s` is shown at every level, and the rest at the default. `stores-only*.s` are in that mode.

mod common;

use common::{rewrite, rewrite_in};
use lfi_rewriter::{Architecture, Level, Mode};
use std::fs;
use std::path::{Path, PathBuf};

const ARCHITECTURES: [(Architecture, &str); 2] = [
    (Architecture::X86_64, "x86_64"),
    (Architecture::Arm64, "arm64"),
];

fn samples(directory: &str) -> Vec<(PathBuf, String)> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(directory);
    let mut samples: Vec<_> = (fs::read_dir(directory).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "s"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    samples.sort();
    assert!(!samples.is_empty());
    samples
}

fn show(architecture: Architecture, path: &Path, assembly: &str) -> String {
    let at = |level| rewrite(architecture, level, assembly.as_bytes()).unwrap();
    if path.to_string_lossy().contains("/stores-only") {
        return rewrite_in(
            Mode::Stores,
            architecture,
            Level::default(),
            assembly.as_bytes(),
        )
        .unwrap();
    }
    if !path.ends_with("levels.s") {
        return at(Level::default());
    }
    let levels = Level::ALL.into_iter().enumerate();
    levels
        .map(|(number, level)| format!("// Level {number}\n") + &at(level))
        .collect()
}

#[test]
fn samples_rewrite_as_expected() {
    for (architecture, directory) in ARCHITECTURES {
        for (path, assembly) in samples(directory) {
            let actual = show(architecture, &path, &assembly);
            let expected = path.with_extension("expected");
            if std::env::var_os("REFRESH_EXPECTED").is_some() {
                fs::write(&expected, &actual).unwrap();
            }
            assert_eq!(actual, fs::read_to_string(expected).unwrap(), "{path:?}");
        }
    }
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    for (architecture, directory) in ARCHITECTURES {
        for (path, assembly) in samples(directory) {
            let clean = show(architecture, &path, &assembly);
            for variant in [
                assembly.replace('\n', "\r\n"),
                assembly.replace('\n', "\r"),
                assembly.replace('\n', "  \n\n"),
                assembly.trim_end().to_owned(),
                format!("\u{feff}{assembly}"),
            ] {
                assert_eq!(show(architecture, &path, &variant), clean, "{path:?}");
            }
        }
    }
}
