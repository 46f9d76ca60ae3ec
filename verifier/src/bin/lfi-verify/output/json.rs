//! `--json`. `docs/lfi-verify.md` promises its shape: a member can be added, but any other change
//! needs a new version.

use super::Format;
use super::json_stream::JsonStream;
use crate::report::{Finding, Report};
use crate::text::{path_as_text, path_as_uri};
use lfi_verifier::{Class, Machine, Mode};
use serde_json::{Value, json};
use std::io;

const VERSION: u32 = 1;
/// By exit status.
const VERDICTS: [&str; 3] = ["accepted", "refused", "unusable"];

pub struct Json {
    stream: JsonStream,
    denied: Vec<&'static str>,
    mode: Mode,
}

impl Json {
    pub fn new(denied: &[Class], mode: Mode) -> Self {
        let denied = Class::ALL.iter().filter(|class| denied.contains(class));
        Self {
            stream: JsonStream::new(),
            denied: denied.map(|class| class.name()).collect(),
            mode,
        }
    }
}

impl Format for Json {
    fn start(&mut self) -> io::Result<()> {
        let release = env!("CARGO_PKG_VERSION");
        let sandbox = crate::arguments::spell_mode(self.mode);
        let run = json!({
            "version": VERSION,
            "release": release,
            "sandbox": sandbox.get_name(),
            "denied": self.denied,
        });
        self.stream.open(&run, "files")
    }

    fn add(&mut self, report: &Report) -> io::Result<()> {
        let file = json!({
            "path": path_as_text(&report.path),
            "uri": path_as_uri(&report.path),
            "verdict": VERDICTS[usize::from(report.status())],
            "architecture": report.machine.map(|machine| match machine {
                Machine::X86_64 => "x86_64",
                Machine::Arm64 => "aarch64",
            }),
            "kind": report.kind,
            "error": report.unusable,
            "more_violations": report.has_more,
        });
        self.stream.open(&file, "violations")?;
        for finding in &report.findings {
            self.stream.push(&violation(finding))?;
        }
        self.stream.close(None)
    }

    fn finish(&mut self) -> io::Result<()> {
        self.stream.close(None)
    }
}

fn violation(finding: &Finding) -> Value {
    json!({
        "rule": finding.rule.name(),
        "message": finding.rule.why(),
        "hint": finding.rule.hint(),
        "address": finding.address,
        "instruction": finding.instruction.as_ref().map(|instruction| json!({
            "text": instruction.text,
            "bytes": String::from_iter(instruction.bytes.iter().map(|byte| format!("{byte:02x}"))),
        })),
        "function": finding.function.as_ref().map(|function| json!({
            "name": *function.name,
            "symbol": *function.symbol,
            "offset": function.offset,
        })),
        "source": finding.source.as_ref().map(|source| json!({
            "path": path_as_text(&source.path),
            "uri": path_as_uri(&source.path),
            "line": source.line,
        })),
    })
}
