//! Takes assembly through the rewriter, llvm-mc and lld.

use lfi_rewriter::{Architecture, Level, LlvmMc, Mode, Options, rewrite};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const SOURCE: &str = "in.s";

pub struct Toolchain {
    architecture: Architecture,
    script: PathBuf,
    scratch: TempDir,
}

impl Toolchain {
    pub fn new(architecture: Architecture, script: PathBuf) -> Self {
        Self {
            architecture,
            script: script.canonicalize().unwrap(),
            scratch: tempfile::tempdir().unwrap(),
        }
    }

    pub fn levels(&self) -> &'static [Level] {
        match self.architecture {
            Architecture::X86_64 => &[Level::Function],
            Architecture::Arm64 => &Level::ALL,
        }
    }

    /// The start of every program, so that it has an entry point whatever follows.
    pub fn first_line(&self) -> &'static str {
        match self.architecture {
            Architecture::X86_64 => ".globl _start; _start: ud2",
            Architecture::Arm64 => ".globl _start; _start: udf #0",
        }
    }

    pub fn rewrite(&self, assembly: &str, level: Level) -> Option<String> {
        let options = Options {
            architecture: self.architecture,
            mode: Mode::Full,
            level,
            file_name: SOURCE,
            line_markers: false,
            llvm_mc: None,
        };
        rewrite(assembly.as_bytes(), options).ok()
    }

    /// Empties the lines that the assembler refuses. Says whether it takes what is left.
    pub fn keep_valid_lines(&self, lines: &mut [String]) -> bool {
        for _ in 0..4 {
            let Err(messages) = self.assemble(&lines.join("\n")) else {
                return true;
            };
            for message in messages.lines() {
                if let [SOURCE, number, _, " error", ..] =
                    message.split(':').collect::<Vec<_>>()[..]
                    && let Some(line) = number
                        .parse()
                        .ok()
                        .and_then(|n: usize| lines.get_mut(n - 1))
                {
                    line.clear();
                }
            }
        }
        false
    }

    /// Symbols that nothing defines are zero.
    pub fn link(&self, assembly: &str) -> Result<Vec<u8>, String> {
        self.assemble(assembly)?;
        let mut lld = Command::new("ld.lld-19");
        // As lfi-clang links.
        lld.args(["-znorelro", "-zmax-page-size=4096", "--no-relax"]);
        lld.args(["--unresolved-symbols=ignore-all", "--threads=1", "in.o"]);
        self.run(lld.args(["-o", "program", "-T"]).arg(&self.script))?;
        Ok(fs::read(self.scratch.path().join("program")).unwrap())
    }

    fn assemble(&self, assembly: &str) -> Result<(), String> {
        fs::write(self.scratch.path().join(SOURCE), assembly).unwrap();
        let mut llvm_mc = LlvmMc::new(self.architecture).command();
        self.run(llvm_mc.args(["--filetype=obj", "--no-warn", SOURCE, "-o", "in.o"]))
    }

    /// One line can ask for terabytes of zeros.
    fn run(&self, command: &Command) -> Result<(), String> {
        let output = Command::new("prlimit")
            .args([
                "--cpu=20",
                "--as=2000000000",
                "--fsize=50000000",
                "--core=0",
            ])
            .arg(command.get_program())
            .args(command.get_args())
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .current_dir(&self.scratch)
            .output()
            .expect("cannot run prlimit");
        let messages = String::from_utf8_lossy(&output.stderr);
        output.status.success().then_some(()).ok_or(messages.into())
    }
}
