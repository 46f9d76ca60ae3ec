//! Turns assembly into executables, with the macros in `elf.s`.

use goblin::elf::Elf;
use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::{self, Command};
use std::{fs, thread};

pub struct Architecture {
    pub directory: &'static str,
    macros: &'static str,
    flags: [&'static str; 2],
}

pub const X86_64: Architecture = Architecture {
    directory: "x86_64",
    macros: include_str!("x86_64/abi.s"),
    // The processor is one that is given no-ops of up to 15 bytes.
    flags: ["-triple=x86_64", "-mcpu=znver3"],
};
pub const ARM64: Architecture = Architecture {
    directory: "arm64",
    macros: include_str!("arm64/abi.s"),
    flags: ["-triple=aarch64", "-mattr=+all"],
};
pub const ARCHITECTURES: [Architecture; 2] = [X86_64, ARM64];

impl Architecture {
    /// Assembles each source into one file. A source with no `header` line is just a text.
    pub fn assemble_all(&self, sources: &[String]) -> Vec<Vec<u8>> {
        let mut input = [self.macros, include_str!("elf.s")].concat();
        for (number, source) in sources.iter().enumerate() {
            let has_header = source
                .lines()
                .any(|line| line.trim_start().starts_with("header"));
            let start = if has_header { "" } else { "header; text; note" };
            writeln!(
                input,
                ".section file{number}, \"ax\"\n{start}\n{source}\nend"
            )
            .unwrap();
        }
        let bytes = self.object_for(&input);
        let object = Elf::parse(&bytes).unwrap();
        assert!(
            object.shdr_relocs.is_empty(),
            "a test names an undefined symbol"
        );
        let files: Vec<_> = (object.section_headers.iter())
            .filter(|section| object.shdr_strtab[section.sh_name].starts_with("file"))
            .map(|section| bytes[section.file_range().unwrap()].to_vec())
            .collect();
        assert_eq!(files.len(), sources.len());
        files
    }

    /// Objects are kept, because `make evidence-mutation` runs each test thousands of times.
    fn object_for(&self, input: &str) -> Vec<u8> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((self.flags, input));
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let kept = directory.join(format!("{hash:016x}.o"));
        if !kept.exists() {
            let own = format!("{}-{:?}", process::id(), thread::current().id());
            let [source, object] = ["s", "o"].map(|end| directory.join(&own).with_extension(end));
            fs::write(&source, input).unwrap();
            let output = Command::new("llvm-mc-19")
                .args(self.flags)
                .args(["-filetype=obj", "-o"])
                .args([&object, &source])
                .output()
                .expect("cannot run llvm-mc-19");
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{errors}");
            fs::remove_file(source).unwrap();
            fs::rename(object, &kept).unwrap();
        }
        fs::read(kept).unwrap()
    }

    pub fn assemble(&self, source: &str) -> Vec<u8> {
        self.assemble_all(&[source.to_owned()]).remove(0)
    }
}
