//! Spells the plainest forms of `mov`, `add` and `sub` as `.inst`, which gives the same object sooner.
//!
//! llvm-mc tries each of their many SVE and SME forms first. That takes it five times as long as
//! any other common instruction, and a third of all compiled code is these three.

use std::fmt::Write;

/// The bit that makes an instruction 64 bits wide.
const WIDE: u32 = 1 << 31;

pub fn encode_slow_instructions(assembly: &str) -> String {
    let mut result = String::with_capacity(assembly.len());
    for line in assembly.split_inclusive('\n') {
        // In a string or a comment, a semicolon ends no statement.
        if line.contains(['"', '\'', '/']) || line.trim_start().starts_with('#') {
            result += line;
            continue;
        }
        for statement in line.split_inclusive([';', '\n']) {
            let text = statement.trim_end_matches([';', '\n']);
            match encode(text.trim_start()) {
                Some(word) => _ = write!(result, ".inst {word:#x}{}", &statement[text.len()..]),
                None => result += statement,
            }
        }
    }
    result
}

/// A decimal number below `limit`. A leading zero would make it octal.
fn number(text: &str, limit: u32) -> Option<u32> {
    let is_plain = text == "0" || text.starts_with(|first| matches!(first, '1'..='9'));
    text.parse().ok().filter(|&value| is_plain && value < limit)
}

/// The number of a register whose name starts with `width`. The instruction calls number 31 `last`.
fn register(text: &str, width: char, last: &str) -> Option<u32> {
    if text == last {
        Some(31)
    } else {
        number(text.strip_prefix(width)?, 31)
    }
}

fn encode(statement: &str) -> Option<u32> {
    let (mnemonic, operands) = statement.split_once(' ')?;
    let subtracts = match mnemonic {
        "mov" | "add" => 0,
        "sub" => 1 << 30,
        _ => return None,
    };
    let (width, zero, stack, size, bits) = match operands.starts_with('w') {
        true => ('w', "wzr", "wsp", 0, 32),
        false => ('x', "xzr", "sp", WIDE, 64),
    };
    let or_zero = |text| register(text, width, zero);
    let or_stack = |text| register(text, width, stack);
    let mut operands = operands.splitn(4, ", ");
    let (d, n) = (operands.next()?, operands.next()?);
    let word = match (mnemonic, operands.next(), operands.next()) {
        ("mov", None, _) => match (n.strip_prefix("#-"), n.strip_prefix('#')) {
            (Some(magnitude), _) => {
                0x1280_0000 | number(magnitude, 1 << 16)?.checked_sub(1)? << 5 | or_zero(d)?
            }
            (_, Some(value)) => 0x5280_0000 | number(value, 1 << 16)? << 5 | or_zero(d)?,
            _ => 0x2a00_03e0 | or_zero(n)? << 16 | or_zero(d)?,
        },
        ("mov", ..) | (_, None, _) => return None,
        (_, Some(m), None) if m.starts_with('#') => {
            0x1100_0000 | number(&m[1..], 1 << 12)? << 10 | or_stack(n)? << 5 | or_stack(d)?
        }
        (_, Some(m), Some(extension @ ("uxtw" | "sxtw"))) if size == WIDE => {
            let option = if extension == "uxtw" { 0b010 } else { 0b110 };
            0x0b20_0000
                | register(m, 'w', "wzr")? << 16
                | option << 13
                | or_stack(n)? << 5
                | or_stack(d)?
        }
        (_, Some(m), shift) => {
            let amount = shift.map_or(Some(0), |it| number(it.strip_prefix("lsl #")?, bits))?;
            0x0b00_0000 | or_zero(m)? << 16 | amount << 10 | or_zero(n)? << 5 | or_zero(d)?
        }
    };
    Some(word | size | subtracts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn leaves_strings_and_comments() {
        let text = ".ascii \"a; mov x0, x1; b\"\n// a; mov x0, x1\n# a; mov x0, x1\n";
        assert_eq!(encode_slow_instructions(text), text);
        assert_eq!(
            encode_slow_instructions("\tmov x0, x1;\tret\n"),
            ".inst 0xaa0103e0;\tret\n"
        );
    }

    fn assemble(assembly: &str) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, assembly).unwrap();
        let mut llvm_mc = Command::new("llvm-mc-19");
        llvm_mc.args(["--triple=aarch64-linux-musl", "--filetype=obj"]);
        let output = llvm_mc.arg(file.path()).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// Of all statements made from these parts, whatever we encode is valid and encoded as llvm-mc does.
    #[test]
    fn agrees_with_llvm_mc() {
        let registers = "x0 x21 x30 x31 x01 xzr sp w10 w30 wzr wsp d1 x".split(' ');
        let numbers =
            "#0 #-0 #1 #-1 #010 #+1 #4095 #4096 #65535 #-65535 #65536 #-65536 # é".split(' ');
        let last_operands = || registers.clone().chain(numbers.clone());
        let endings = [
            "",
            ", lsl #0",
            ", lsl #31",
            ", lsl #32",
            ", lsl #64",
            ", uxtw",
            ", sxtw",
            ", uxtw #2",
        ];
        let mut statements = Vec::new();
        for (mnemonic, d) in ["mov", "add", "sub"]
            .iter()
            .flat_map(|m| registers.clone().map(move |d| (m, d)))
        {
            for (last, ending) in last_operands().flat_map(|last| endings.map(|it| (last, it))) {
                statements.push(format!("{mnemonic} {d}, {last}{ending}"));
                let middles = registers.clone();
                statements.extend(middles.map(|n| format!("{mnemonic} {d}, {n}, {last}{ending}")));
            }
        }
        statements.retain(|statement| encode(statement).is_some());
        assert!(statements.len() > 1000);
        let text = statements.join("\n") + "\n";
        assert!(assemble(&text) == assemble(&encode_slow_instructions(&text)));
    }
}
