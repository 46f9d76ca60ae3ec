//! Refuses, at its line in the source, what no guard can handle.

use super::syntax::*;
use crate::source::{self, Expression, Statement};
use crate::{Error, Problem};

const MOST_OPERANDS: usize = 6;

pub fn check(code: &[Statement<Instruction>]) -> Result<(), Error> {
    for (index, statement) in code.iter().enumerate() {
        if let Some(problem) = statement.instruction().and_then(problem_with) {
            return Err(source::error_at(code, index, problem));
        }
    }
    Ok(())
}

fn problem_with(instruction: &Instruction) -> Option<Problem> {
    (forbidden(instruction).map(Problem::Unconfinable))
        .or_else(|| has_counted_target(instruction).then_some(Problem::COUNTS_BYTES))
        .or_else(|| malformed(instruction).map(|reason| Problem::Syntax(reason.into())))
}

fn has_counted_target(instruction: &Instruction) -> bool {
    let Some(target) = instruction.target() else {
        return false;
    };
    let name = target.as_str().trim_start_matches('#');
    let is_distance = Expression::new(name).integer().is_some();
    let from_here = target.has_offset() && target.symbols().any(|symbol| symbol == ".");
    is_distance || from_here || (instruction.operation.is_branch() && target.has_offset())
}

fn malformed(instruction: &Instruction) -> Option<&'static str> {
    let operation = instruction.operation;
    let is_pointer = |register: Register| register.wide && register.gpr <= LINK;
    let mut expressions = instruction.operands.iter().filter_map(Operand::expression);
    Some(match operation {
        _ if expressions.any(|it| it.as_str().starts_with('[')) => "this is not an address",
        _ if instruction.operands.len() > MOST_OPERANDS => "too many operands",
        _ if operation.is_indirect_branch() && !instruction.register(0).is_some_and(is_pointer) => {
            "this branch takes a 64-bit register"
        }
        Operation::Jump | Operation::JumpIf(_) | Operation::Call | Operation::Address
            if instruction.target().is_none() =>
        {
            "expected a label"
        }
        Operation::Jump | Operation::Call | Operation::SystemCall
            if instruction.gprs().count() > 0 =>
        {
            "it takes no register"
        }
        Operation::JumpIf(_) if opposite_branch(&instruction.mnemonic).is_none() => {
            "unknown condition"
        }
        _ => return None,
    })
}

fn forbidden(instruction: &Instruction) -> Option<&'static str> {
    let mnemonic = instruction.mnemonic.as_str();
    let starts = |stems: &[&str]| stems.iter().any(|stem| mnemonic.starts_with(stem));
    let expressions = || instruction.operands.iter().filter_map(Operand::expression);
    let names_one_of = |stems: &[&str]| {
        let mut others = instruction
            .operands
            .iter()
            .filter(|it| matches!(it, Operand::Other(_)));
        others.any(|it| {
            it.expression()
                .is_some_and(|name| is_register_of(stems, name))
        })
    };
    let is_unpaired = |it: Register| it.gpr.is_reserved() && !Gpr(it.gpr.0 ^ 1).is_reserved();
    let pairs = |is_bad: &dyn Fn(Register) -> bool| {
        starts(&["casp"]) && (0..4).any(|at| instruction.register(at).is_some_and(is_bad))
    };
    let is_dynamic_tls = |expression: &Expression| {
        let name = expression.split_relocation().map(|(name, _)| name);
        name.is_some_and(|name| name.starts_with("tlsgd") || name.starts_with("tlsld"))
    };
    Some(match mnemonic {
        _ if starts(&["smst", "rdsvl", "addsvl", "addspl"]) || names_one_of(&["za", "zt"]) => {
            "SME is not supported in a sandbox"
        }
        _ if is_sve_on_gprs(mnemonic) || names_one_of(&["z", "p", "pn"]) => {
            "SVE is not supported in a sandbox"
        }
        "hvc" | "smc" | "eret" | "hlt" | "drps" | "at" | "tlbi" | "sys" | "sysl" => {
            "it is a privileged instruction"
        }
        "dc" | "ic"
            if !["zva", "cvau", "ivau"]
                .iter()
                .any(|it| instruction.names(0, it)) =>
        {
            "a sandbox cannot control the caches"
        }
        "rprfm" => "a range prefetch cannot be confined",
        _ if starts(&["braa", "brab", "blraa", "blrab", "ldraa", "ldrab"]) => {
            "a guard would erase the pointer's signature"
        }
        _ if pairs(&is_unpaired) => "x18 is reserved, so it cannot be half of a pair",
        _ if pairs(&|it| it.gpr == LINK) => "x30 is reserved, so it cannot be half of a pair",
        "ldp" | "ldpsw" if instruction.operands.first() == instruction.operands.get(1) => {
            "loading a pair into one register is unpredictable"
        }
        _ if expressions().any(is_dynamic_tls) => {
            "a sandbox has no __tls_get_addr (compile with -mtls-dialect=desc)"
        }
        _ => return None,
    })
}

/// Whether `name` is a register such as `z3.d`, `p0/m` or `{z0.b, z1.b}`.
fn is_register_of(stems: &[&str], name: &Expression) -> bool {
    let name = name.as_str().trim_start_matches(['{', ' ']);
    stems
        .iter()
        .any(|stem| match name.split_at_checked(stem.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(stem) => {
                let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
                let is_numbered = suffix.len() < rest.len() || *stem == "za";
                is_numbered
                    && !suffix
                        .trim_start_matches(['h', 'v'])
                        .starts_with(|c: char| c.is_alphanumeric() || c == '_')
            }
            _ => false,
        })
}

fn is_sve_on_gprs(mnemonic: &str) -> bool {
    let stem = mnemonic.strip_suffix(['b', 'h', 'w', 'd']);
    let stem = stem.map(|stem| stem.trim_start_matches(['s', 'u', 'q']));
    matches!(stem, Some("cnt" | "inc" | "dec"))
        || matches!(mnemonic, "addvl" | "addpl" | "rdvl" | "setffr")
}
