//! `ARCHITECTURE/rules/NAME.diff` holds the cases of the rule NAME, one to a paragraph. Each is two
//! programs: the one with the `-` lines must be refused for that rule, and its twin with the `+` lines
//! accepted. Those in `structure/` hold on both architectures, and those in
//! `ARCHITECTURE/stores-only/` for that mode.

use crate::assemble::{ARCHITECTURES, ARM64, Architecture, X86_64};
use lfi_verifier::{Class, Error, Mode, Policy, Rule, verify_under};
use std::fs;
use std::path::PathBuf;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

pub struct Case {
    pub rule: Rule,
    pub mode: Mode,
    pub text: String,
    pub refused: Vec<u8>,
    pub accepted: Vec<u8>,
}

fn files(architecture: &Architecture) -> Vec<(Rule, PathBuf)> {
    let mut paths: Vec<_> = [
        "structure",
        &format!("{}/rules", architecture.directory),
        &format!("{}/stores-only", architecture.directory),
    ]
    .iter()
    .flat_map(|directory| fs::read_dir(format!("{DIRECTORY}/{directory}")).unwrap())
    .map(|entry| entry.unwrap().path())
    .collect();
    paths.sort();
    let with_rule = |path: PathBuf| {
        let rule = Rule::ALL
            .iter()
            .find(|rule| path.file_stem().unwrap() == rule.name());
        (
            *rule.unwrap_or_else(|| panic!("{path:?} names no rule")),
            path,
        )
    };
    paths.into_iter().map(with_rule).collect()
}

pub fn cases(architecture: &Architecture) -> Vec<Case> {
    let mut paragraphs = Vec::new();
    for (rule, path) in files(architecture) {
        let file = fs::read_to_string(&path).unwrap();
        let (mode, start) = match path.parent().unwrap().ends_with("stores-only") {
            true => (Mode::StoresOnly, "  header ET_DYN; text; note mode=2\n"),
            false => (Mode::Full, ""),
        };
        paragraphs.extend(
            file.split("\n\n")
                .map(|text| ((rule, mode), format!("{start}{text}"))),
        );
    }
    let assemble_without = |sign| {
        let side = |text: &str| {
            let kept = text.lines().filter(|line| !line.starts_with([sign, '#']));
            kept.map(|line| &line[1..]).collect::<Vec<_>>().join("\n")
        };
        architecture.assemble_all(
            &paragraphs
                .iter()
                .map(|(_, text)| side(text))
                .collect::<Vec<_>>(),
        )
    };
    let programs = assemble_without('+').into_iter().zip(assemble_without('-'));
    (paragraphs.into_iter().zip(programs))
        .map(|(((rule, mode), text), (refused, accepted))| Case {
            rule,
            mode,
            text,
            refused,
            accepted,
        })
        .collect()
}

#[test]
fn each_rule_refuses_its_cases_and_accepts_their_twins() {
    let mut failures = String::new();
    for case in ARCHITECTURES.iter().flat_map(cases) {
        let denied = Class::ALL
            .iter()
            .copied()
            .find(|class| class.name() == case.rule.name());
        let verify = |file| {
            verify_under(
                file,
                Policy::denying(denied.as_slice()).accepting(case.mode),
            )
        };
        let (refused, accepted) = (verify(&case.refused), verify(&case.accepted));
        let fired = matches!(refused, Err(Error::Rejected { rule, .. }) if rule == case.rule);
        if !fired || accepted.is_err() {
            failures += &format!(
                "\n{}.diff:\n{}\n- gave {refused:x?}\n+ gave {accepted:x?}\n",
                case.rule.name(),
                case.text
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_policy_denies_each_of_its_classes() {
    let policy = Policy::denying(&[Class::Timers, Class::Cpuid, Class::Timers]);
    for (source, expected) in [
        ("rdtsc", Some(Rule::Timers)),
        ("cpuid", Some(Rule::Cpuid)),
        ("rdrand %eax", None),
    ] {
        let address = Some(0x20_0000);
        let expected = expected.map(|rule| Error::Rejected { rule, address });
        assert_eq!(
            verify_under(&X86_64.assemble(source), policy).err(),
            expected
        );
    }
}

#[test]
fn a_policy_that_allows_stores_only_holds_each_program_to_its_own_mode() {
    let policy = Policy::default().accepting(Mode::StoresOnly);
    for (header, mode, rest, expected) in [
        ("ET_DYN", 2, "segment 0, type=PT_DYNAMIC", None),
        (
            "ET_DYN",
            2,
            "segment 0, type=PT_INTERP",
            Some(Rule::StaticExecutable),
        ),
        ("ET_EXEC", 2, "", Some(Rule::StaticExecutable)),
        ("ET_EXEC", 1, "", Some(Rule::Memory)),
    ] {
        let source = format!("header {header}; text; note mode={mode}; {rest}; movq (%rdi), %rax");
        let fired = match verify_under(&X86_64.assemble(&source), policy) {
            Err(Error::Rejected { rule, .. }) => Some(rule),
            verdict => verdict.map(|()| None).unwrap(),
        };
        assert_eq!(fired, expected, "{source}");
    }
}

#[test]
fn denying_classes_does_not_allow_stores_only() {
    assert_eq!(Policy::denying(&[]), Policy::default());
}

#[test]
fn each_rule_has_cases() {
    let tested: Vec<_> = ARCHITECTURES
        .iter()
        .flat_map(files)
        .map(|(rule, _)| rule)
        .collect();
    for rule in Rule::ALL {
        assert!(tested.contains(rule), "{rule:?}");
    }
}

#[test]
fn the_manual_has_each_rule() {
    let read =
        |page: &str| fs::read_to_string(format!("{DIRECTORY}/../../docs/{page}.md")).unwrap();
    for architecture in ARCHITECTURES {
        let manual = read("rules") + &read(&format!("rules-{}", architecture.directory));
        for (rule, _) in files(&architecture) {
            let name = rule.name();
            assert!(
                manual.contains(&format!("# `{name}`"))
                    || manual.contains(&format!("\n| `{name}` |")),
                "{name}"
            );
        }
    }
}

#[test]
fn allowing_stores_only_programs_frees_no_other() {
    let policy = Policy::default().accepting(Mode::StoresOnly);
    for (architecture, load) in [(X86_64, "movq (%rdi), %rax"), (ARM64, "ldr x0, [x1]")] {
        let rule = |source: &str| match verify_under(&architecture.assemble(source), policy) {
            Err(Error::Rejected { rule, .. }) => Some(rule),
            verdict => verdict.map(|()| None).unwrap(),
        };
        assert_eq!(rule(load), Some(Rule::Memory));
        let dynamic =
            "text; note mode=2; segment 0, type=PT_DYNAMIC; section SHT_RELA, SHF_ALLOC, 24";
        assert_eq!(rule(&format!("header ET_DYN; {dynamic}; {load}")), None);
        for start in ["header ET_EXEC", "header ET_DYN; segment 0, type=PT_INTERP"] {
            assert_eq!(
                rule(&format!("{start}; {dynamic}; {load}")),
                Some(Rule::StaticExecutable)
            );
        }
    }
}
