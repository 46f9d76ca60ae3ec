//! Replaces what counts on a dynamic linker or on pointer authentication, before registers matter.
//!
//! A program is one static executable, so a thread-local variable is at a constant distance from the
//! thread pointer in every model. The linker would find that too, but only in unguarded code.

use super::code::{Code, Output, make, relocation};
use super::syntax::*;
use crate::source::{Body, Expression};

/// `hint` numbers that sign, check or strip `x30`, and that mark branch targets.
const SIGNING_HINTS: [i64; 13] = [7, 24, 25, 26, 27, 28, 29, 30, 31, 32, 34, 36, 38];

pub fn simplify(code: Code) -> Code {
    let mut descriptor = None;
    Output::rebuild(code, |output, _, body| match body {
        Body::Directive(directive) if directive.name == ".tlsdesccall" => {
            descriptor = Some(directive.arguments);
        }
        Body::Directive(directive)
            if [
                ".cfi_negate_ra_state",
                ".cfi_window_save",
                ".cfi_b_key_frame",
                // The assembler takes every instruction, and these would narrow that.
                ".arch",
                ".arch_extension",
                ".cpu",
            ]
            .contains(&directive.name.as_str()) => {}
        Body::Instruction(instruction) => match descriptor.take() {
            Some(symbol) if instruction.operation == Operation::IndirectCall => {
                load_distance(output, Gpr(0), &symbol);
            }
            _ => simplify_instruction(output, instruction),
        },
        other => output.keep(other),
    })
}

fn simplify_instruction(output: &mut Output, mut instruction: Instruction) {
    if has_no_use_in_a_sandbox(&instruction) {
        return;
    }
    if instruction.operation == Operation::Return {
        instruction.mnemonic = "ret".into();
    }
    let mut expressions = instruction.operands.iter().enumerate();
    let Some((position, (name, symbol))) = expressions
        .find_map(|(position, it)| Some((position, it.expression()?.split_relocation()?)))
    else {
        return output.push(instruction);
    };
    if name.starts_with("tlsdesc") || (name == "gottprel" && instruction.mnemonic == "adrp") {
        return;
    }
    if let Some(result) = instruction.register(0)
        && (name == "gottprel" || name == "gottprel_lo12")
    {
        return load_distance(output, result.gpr, symbol);
    }
    // The local-dynamic model measures from the module's base, which we take to be the thread pointer.
    if name.starts_with("dtprel") {
        let expression = Expression::new(&format!(":{}:{symbol}", &name[1..]));
        match &mut instruction.operands[position] {
            Operand::Memory(memory) => memory.offset = Offset::Immediate(expression),
            operand => *operand = Operand::Immediate(expression),
        }
    }
    output.push(instruction);
}

/// Sets `result` to the distance from the thread pointer to `symbol`.
fn load_distance(output: &mut Output, result: Gpr, symbol: &str) {
    if symbol == "_TLS_MODULE_BASE_" {
        return output.push(make!("mov", result.x(), 0));
    }
    output.push(make!("movz", result.x(), relocation("tprel_g1", symbol)));
    output.push(make!("movk", result.x(), relocation("tprel_g0_nc", symbol)));
}

/// A guard would erase a return address's signature. The text has no landing pads to check, and no
/// new code to flush from the caches.
fn has_no_use_in_a_sandbox(instruction: &Instruction) -> bool {
    match instruction.mnemonic.as_str() {
        "paciasp" | "pacibsp" | "paciaz" | "pacibz" | "autiasp" | "autibsp" | "autiaz"
        | "autibz" | "xpaclri" | "xpaci" | "bti" => true,
        "pacia" | "pacib" | "autia" | "autib" => instruction.register(0) == Some(LINK.x()),
        "hint" => {
            let number = instruction.operands.first().and_then(Operand::expression);
            (number.and_then(Expression::integer)).is_some_and(|it| SIGNING_HINTS.contains(&it))
        }
        "dc" | "ic" => !instruction.names(0, "zva"),
        _ => false,
    }
}
