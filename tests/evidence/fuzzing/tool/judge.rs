//! Checks that what the rewriter accepts verifies, unless it is of a kind that is left to the verifier.

use crate::toolchain::Toolchain;
use goblin::elf::Elf;
use lfi_rewriter::Level;
use lfi_verifier::{Policy, Rule, read_layout, verify, violations};
use std::collections::{BTreeMap, HashSet};
use std::{fmt, fs};

/// The rules that no guard bears on. The output may break one on a line where the input does.
const LEFT_TO_THE_VERIFIER: [Rule; 7] = [
    Rule::Instruction,
    Rule::TextEnd,
    Rule::Prefix,
    Rule::Scalable,
    Rule::Unpredictable,
    Rule::BranchTarget,
    Rule::RipOffset,
];
const PREFIXES: [&str; 6] = ["lock", "rep", "repe", "repz", "repne", "repnz"];
const DATA_DIRECTIVES: &str =
    ".byte .2byte .short .word .long .quad .xword .zero .skip .space .fill .p2align .balign";
const LABEL: &str = "lfi_line_";
/// What the random instructions refer to.
const DATA: &str = ".data; table0: .zero 64; .section .tbss, \"awT\", @nobits; local: .zero 64";

#[derive(Default)]
pub struct Tally {
    invalid: usize,
    refused: usize,
    left: usize,
    verified: usize,
    pub failures: usize,
}

impl Tally {
    fn fail(&mut self, what: impl fmt::Display) {
        eprintln!("FAIL {what}");
        self.failures += 1;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} verified, {} left to the verifier, {} refused by the rewriter, {} invalid, failures: {}",
            self.verified, self.left, self.refused, self.invalid, self.failures
        )
    }
}

/// A rule that the rewritten form of a line breaks.
struct Breach {
    line: usize,
    rule: Rule,
    is_left_to_the_verifier: bool,
}

pub fn instructions(toolchain: &Toolchain, path: &str) -> Tally {
    let mut tally = Tally::default();
    let mut lines = lines_of(toolchain, path);
    assert!(toolchain.keep_valid_lines(&mut lines), "{path} is invalid");
    tally.invalid = remove(&mut lines, str::is_empty);
    tally.refused = remove(&mut lines, |line| {
        toolchain.rewrite(line, Level::Plain).is_none()
    });
    lines.push(DATA.into());
    let breaches = breaches(toolchain, &lines, toolchain.levels()).unwrap_or_else(|messages| {
        tally.fail(messages);
        Vec::new()
    });
    let mut by_line = BTreeMap::new();
    for breach in breaches {
        by_line.entry(breach.line).or_insert(breach);
    }
    for (number, line) in lines.iter().enumerate().take(lines.len() - 1).skip(1) {
        match by_line.get(&number) {
            None => {
                println!("{line}");
                tally.verified += 1;
            }
            Some(breach) if breach.is_left_to_the_verifier => {
                eprintln!("left [{}] {line}", breach.rule.name());
                tally.left += 1;
            }
            Some(breach) => tally.fail(format_args!("[{}] {line}", breach.rule.name())),
        }
    }
    tally
}

pub fn files(toolchain: &Toolchain, paths: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for (path, &level) in paths.iter().zip(toolchain.levels().iter().rev().cycle()) {
        let mut lines = lines_of(toolchain, path);
        if !toolchain.keep_valid_lines(&mut lines) {
            tally.invalid += 1;
            continue;
        }
        let Some(output) = toolchain.rewrite(&lines.join("\n"), level) else {
            tally.refused += 1;
            continue;
        };
        let problem = match toolchain.link(&output).map(|file| verify(&file)) {
            Ok(Ok(())) => {
                tally.verified += 1;
                continue;
            }
            Ok(Err(error)) => format!("{error:x?}"),
            Err(messages) => messages,
        };
        let input = toolchain.link(&lines.join("\n"));
        if !input.is_ok_and(|file| read_layout(&file).is_ok()) {
            tally.invalid += 1;
            continue;
        }
        match breaches(toolchain, &lines, &[level]).as_deref() {
            Ok([first, ..]) if first.is_left_to_the_verifier => {
                eprintln!("left [{}] {}", first.rule.name(), lines[first.line].trim());
                tally.left += 1;
            }
            Ok(_) if verifies_without_data(toolchain, &lines, level) => {
                eprintln!("left [data among the code] {path}");
                tally.left += 1;
            }
            Ok([first, ..]) => tally.fail(format_args!(
                "{path}, at level {level:?}: [{}] {}",
                first.rule.name(),
                lines[first.line].trim()
            )),
            _ => tally.fail(format_args!("{path}, at level {level:?}: {problem}")),
        }
    }
    tally
}

/// Whether all that is wrong with the output is bytes that a directive puts among the code.
fn verifies_without_data(toolchain: &Toolchain, lines: &[String], level: Level) -> bool {
    let mut lines = lines.to_vec();
    let mut has_data = false;
    for line in &mut lines {
        let starts = DATA_DIRECTIVES.split(' ').filter_map(|it| line.find(it));
        if let Some(start) = starts.min() {
            line.truncate(start);
            has_data = true;
        }
    }
    has_data
        && breaches(toolchain, &lines, &[level])
            .is_ok_and(|all| all.first().is_none_or(|it| it.is_left_to_the_verifier))
}

fn lines_of(toolchain: &Toolchain, path: &str) -> Vec<String> {
    let bytes = fs::read(path).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = vec![toolchain.first_line().to_owned()];
    lines.extend(text.lines().map(String::from));
    // No label may come between a prefix and its instruction.
    lines.dedup_by(|line, earlier| {
        let is_prefix = PREFIXES.contains(&earlier.trim());
        is_prefix.then(|| *earlier += &format!(" {line}")).is_some()
    });
    lines
}

fn remove(lines: &mut Vec<String>, is_unwanted: impl Fn(&str) -> bool) -> usize {
    lines.extract_if(.., |line| is_unwanted(line)).count()
}

/// Labels each line, so as to compare what the input and the output break there.
fn breaches(
    toolchain: &Toolchain,
    lines: &[String],
    levels: &[Level],
) -> Result<Vec<Breach>, String> {
    let label = |(number, line)| format!("{LABEL}{number}: {line}\n");
    let input: String = lines.iter().enumerate().map(label).collect();
    let is_left = |(_, rule): &(usize, Rule)| LEFT_TO_THE_VERIFIER.contains(rule);
    let in_input = broken_rules(toolchain.link(&input)?)?.into_iter();
    // The verifier refuses a prefetch for an unguarded index before it looks at the operation.
    let may_be_left = |broken: &(usize, Rule)| is_left(broken) || lines[broken.0].contains("prfm");
    let lines_left: HashSet<_> = in_input.filter(may_be_left).map(|(line, _)| line).collect();
    let mut breaches = Vec::new();
    for &level in levels {
        let output = (toolchain.rewrite(&input, level)).ok_or("the labelled lines are refused")?;
        let (output, mut broken) = without_invalid_lines(toolchain, &output);
        broken.extend(broken_rules(toolchain.link(&output)?)?);
        for (line, rule) in broken {
            breaches.push(Breach {
                line,
                rule,
                is_left_to_the_verifier: is_left(&(line, rule)) && lines_left.contains(&line),
            });
        }
    }
    Ok(breaches)
}

/// An instruction that the assembler refuses counts as one that the verifier does.
fn without_invalid_lines(toolchain: &Toolchain, output: &str) -> (String, Vec<(usize, Rule)>) {
    let mut lines: Vec<_> = output.lines().map(String::from).collect();
    toolchain.keep_valid_lines(&mut lines);
    let (mut broken, mut number) = (Vec::new(), 0);
    for line in &lines {
        number = line_number(line.trim_end_matches(':')).unwrap_or(number);
        broken.extend(line.is_empty().then_some((number, Rule::Instruction)));
    }
    (lines.join("\n"), broken)
}

fn line_number(label: &str) -> Option<usize> {
    label.strip_prefix(LABEL)?.parse().ok()
}

/// Each with the number of its line.
fn broken_rules(mut file: Vec<u8>) -> Result<Vec<(usize, Rule)>, String> {
    let layout = read_layout(&file).map_err(|error| format!("{error:x?}"))?;
    let end = layout.text().address + layout.text().file_size;
    let elf = Elf::parse(&file).unwrap();
    let labels = elf.syms.iter().filter_map(|symbol| {
        let line = line_number(&elf.strtab[symbol.st_name])?;
        Some((symbol.st_value as u32, line))
    });
    // Of the labels at one address, the last is that of the line with the bytes.
    let lines: BTreeMap<_, _> = labels.collect();
    let rest_of_line = |rest: &[u8]| {
        let here = end - rest.len() as u32;
        let next = lines.range(here + 1..).next().map_or(end, |(at, _)| *at);
        Some((next - here) as usize)
    };
    let found = violations(&mut file, Policy::default(), usize::MAX, rest_of_line).unwrap();
    let line_at = |address| lines.range(..=address).next_back().map_or(0, |it| *it.1);
    let with_lines = found
        .iter()
        .map(|it| (line_at(it.address.unwrap_or(0)), it.rule));
    Ok(with_lines.collect())
}
