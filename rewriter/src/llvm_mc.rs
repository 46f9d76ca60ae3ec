//! Asks llvm-mc for what only an assembler knows: what macros expand to, and what bytes mean.

use crate::{Architecture, Problem};
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

#[derive(Clone, Debug)]
pub struct LlvmMc {
    pub architecture: Architecture,
    /// Those that bear on macros and conditionals: `-I` and `--defsym`.
    pub flags: Vec<OsString>,
}

impl LlvmMc {
    pub fn new(architecture: Architecture) -> Self {
        let flags = Vec::new();
        LlvmMc {
            architecture,
            flags,
        }
    }

    /// The command that reads assembly of this architecture as the rewriter means it.
    pub fn command(&self) -> Command {
        let mut command = Command::new("llvm-mc-19");
        command.args(&self.flags).args(match self.architecture {
            // A relaxed GOT load would yield a real address, not an offset.
            Architecture::X86_64 => [
                "--triple=x86_64-linux-musl",
                "--x86-relax-relocations=false",
            ],
            // Clang's output does not name its processor. What may run is for the verifier to say.
            Architecture::Arm64 => ["--triple=aarch64-linux-musl", "--mattr=+all"],
        });
        command
    }

    /// Returns `assembly` in the usual syntax, with no macros and with its constants worked out.
    pub(crate) fn expand(&self, assembly: &str) -> Result<Vec<u8>, Problem> {
        let output = run(&mut self.command(), assembly)?;
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(_) => Err(Problem::Reported),
            None => Err(Problem::Tool(format!(
                "llvm-mc stopped on {}",
                output.status
            ))),
        }
    }

    /// The text of each piece of machine code, or none if it is not a row of whole instructions.
    pub(crate) fn disassemble(&self, pieces: &[&[u8]]) -> Result<Vec<Option<String>>, Problem> {
        // An instruction that nobody writes as numbers goes before each piece.
        let separator: &[u8] = match self.architecture {
            Architecture::X86_64 => b"\x49\xbflfi-next",
            Architecture::Arm64 => b"\xd3\x9e\xab\xd2",
        };
        let mut input = String::new();
        for piece in pieces {
            for bytes in [separator, piece] {
                input += "[";
                bytes.iter().for_each(|byte| _ = write!(input, " {byte}"));
                input += "]";
            }
            input += "\n";
        }
        let mut command = self.command();
        let output = run(command.arg("--disassemble").stderr(Stdio::piped()), &input)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let separator = text.lines().find(|line| line.trim() != ".text");
        let texts = text.split(separator.unwrap_or("\n")).skip(1);
        let mut texts: Vec<_> = texts.map(|text| Some(text.to_owned())).collect();
        if texts.len() != pieces.len() {
            return Err(Problem::Tool("llvm-mc could not disassemble this".into()));
        }
        for warning in String::from_utf8_lossy(&output.stderr).lines() {
            if let ["<stdin>", line, ..] = warning.split(':').collect::<Vec<_>>()[..]
                && let Ok(line @ 1..) = line.parse::<usize>()
                && let Some(text) = texts.get_mut(line - 1)
            {
                *text = None;
            }
        }
        Ok(texts)
    }
}

fn run(command: &mut Command, input: &str) -> Result<Output, Problem> {
    let mut run = || {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        // It reads everything before it writes. If it stops early, its status says so.
        _ = (child.stdin.take()).map(|mut pipe| pipe.write_all(input.as_bytes()));
        child.wait_with_output()
    };
    run().map_err(|error: io::Error| {
        Problem::Tool(format!(
            "cannot run llvm-mc-19: {error}; install Debian's llvm-19"
        ))
    })
}
