//! The command line. `docs/lfi-verify.md` describes it.

use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lfi_verifier::{Class, Mode, Rule};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Checks that executables stay inside their sandbox
#[derive(Parser)]
#[command(
    name = "lfi-verify",
    version,
    override_usage = "lfi-verify [OPTIONS] <FILE>...\n       lfi-verify --explain <RULE>",
    after_help = "Prints nothing for a file that it accepts, except with --json.\n\n\
                  Exit status:\n  \
                  0  every file is accepted\n  \
                  1  a file breaks a sandbox rule\n  \
                  2  a file is unusable: unreadable, not x86-64 or ARM64 ELF, truncated, or past a limit"
)]
pub struct Arguments {
    /// Also refuse a class of instruction
    #[arg(long, value_name = "CLASS", value_delimiter = ',', ignore_case = true,
        value_parser = one_of(Class::ALL, |class| PossibleValue::new(class.name()).help(class.description())))]
    pub deny: Vec<Class>,

    /// The weakest kind of sandbox to accept
    #[arg(long, value_name = "MODE", default_value = "full", ignore_case = true,
        value_parser = one_of(&[Mode::Full, Mode::StoresOnly], spell_mode))]
    pub sandbox: Mode,

    /// Report at most this many violations for each file, or with 0 all of them
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub max_violations: usize,

    /// Limit the memory that holds files, for all jobs together
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_size)]
    pub max_memory: usize,

    /// Check this many files at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Report on every file as JSON, on standard output
    #[arg(long, group = "format")]
    pub json: bool,

    /// Report as SARIF 2.1.0, on standard output
    #[arg(long, group = "format")]
    pub sarif: bool,

    /// Print nothing: the exit status tells the verdict
    #[arg(short, long, group = "format")]
    pub quiet: bool,

    /// Say what a rule refuses, why, and what to do
    #[arg(long, value_name = "RULE", exclusive = true, ignore_case = true, hide_possible_values = true,
        value_parser = one_of(Rule::ALL, |rule| PossibleValue::new(rule.name())))]
    pub explain: Option<Rule>,

    /// An executable linked by lfi-clang
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

pub fn spell_mode(mode: Mode) -> PossibleValue {
    match mode {
        Mode::Full => PossibleValue::new("full").help("loads, stores and jumps are confined"),
        Mode::StoresOnly => {
            PossibleValue::new("stores").help("the program may read all of its host")
        }
    }
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    spelling: fn(T) -> PossibleValue,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(spelling)).map(move |name| {
        let found = all.iter().find(|it| spelling(**it).matches(&name, true));
        *found.expect("the name is one of the possible values")
    })
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.ok()
        .and_then(|size| size.try_into().ok())
        .filter(|size| *size != 0)
        .ok_or("expected a size such as 256M or 1.5G")
}
