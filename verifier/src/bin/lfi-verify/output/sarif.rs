//! `--sarif`: SARIF 2.1.0, with the properties that GitHub's code scanning needs.

use super::json_stream::JsonStream;
use super::{Format, lines};
use crate::explain;
use crate::report::{Finding, Report};
use crate::text::path_as_uri;
use lfi_verifier::Rule;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// Stands for a rule, so that a file which was not checked raises an alert like any other.
const UNUSABLE: &str = "unusable";

pub struct Sarif {
    stream: JsonStream,
    notifications: Vec<Value>,
}

impl Sarif {
    pub fn new() -> Self {
        Self {
            stream: JsonStream::new(),
            notifications: Vec::new(),
        }
    }
}

impl Format for Sarif {
    fn start(&mut self) -> io::Result<()> {
        let rules = Rule::ALL.iter();
        let rules = rules.map(|rule| descriptor(rule.name(), rule.why(), &explain::page(*rule)));
        let unusable = descriptor(
            UNUSABLE,
            "the file could not be checked",
            "It is unreadable, not x86-64 or ARM64 ELF, truncated, malformed or past a limit.",
        );
        let driver = json!({
            "name": "lfi-verify",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(rules.chain([unusable])),
        });
        let (log, run) = (
            json!({"$schema": SCHEMA, "version": "2.1.0"}),
            json!({"tool": {"driver": driver}}),
        );
        self.stream.open(&log, "runs")?;
        self.stream.open(&run, "results")
    }

    fn add(&mut self, report: &Report) -> io::Result<()> {
        let (uri, mut seen) = (path_as_uri(&report.path), HashMap::new());
        let mut push = |rule, message: &str, location, function: &str| {
            // The address is left out, so that an alert outlives a change elsewhere in the program.
            let hash = hash(&[&uri, rule, function]);
            let occurrence = seen
                .entry(hash)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            self.stream.push(&json!({
                "ruleId": rule,
                "level": "error",
                "message": plain_text(&lines::line(report, message)),
                "analysisTarget": {"uri": uri},
                "locations": [location],
                "partialFingerprints": {"primaryLocationLineHash": format!("{hash:016x}:{occurrence}")},
            }))
        };
        if let Some(why) = &report.unusable {
            push(UNUSABLE, why, line_of(&uri, 1), "")?;
        }
        for finding in &report.findings {
            let function = finding.function.as_ref().map_or("", |it| &it.symbol);
            let message = lines::message(report, finding);
            push(
                finding.rule.name(),
                &message,
                location(&uri, finding),
                function,
            )?;
        }
        if let Some(note) = lines::note_on_the_rest(report) {
            let message = plain_text(&lines::line(report, &note));
            (self.notifications).push(json!({"level": "warning", "message": message}));
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        let last = json!({"invocations": [{
            "executionSuccessful": true,
            "toolExecutionNotifications": self.notifications,
        }]});
        self.stream.close(Some(&last))?;
        self.stream.close(None)
    }
}

fn descriptor(name: &str, summary: &str, help: &str) -> Value {
    json!({
        "id": name,
        "shortDescription": plain_text(summary),
        "fullDescription": plain_text(summary),
        "help": {"text": plain_text(help)["text"], "markdown": plain_text(help)["text"]},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["security"], "precision": "very-high"},
    })
}

fn location(executable: &str, finding: &Finding) -> Value {
    let mut location = match &finding.source {
        Some(source) => line_of(&path_as_uri(&source.path), source.line),
        // Code scanning wants a line even in a binary.
        None => line_of(executable, 1),
    };
    if let Some(address) = finding.address {
        location["physicalLocation"]["address"] = json!({"absoluteAddress": address});
    }
    if let Some(function) = &finding.function {
        location["logicalLocations"] = json!([{
            "kind": "function",
            "fullyQualifiedName": *function.name,
            "decoratedName": *function.symbol,
        }]);
    }
    location
}

fn line_of(uri: &str, line: u32) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}})
}

/// In a message of SARIF's, `{0}` would be a placeholder and `[text](target)` a link.
fn plain_text(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

/// FNV-1a, since the standard library's hash may change from one release to the next.
fn hash(parts: &[&str]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    parts.join("\0").bytes().fold(OFFSET_BASIS, mix)
}
