//! Makes every pointer an offset in the slot, and sends system calls and the thread pointer to the
//! thread block.
//!
//! Only `sp`, `adr` and `adrp` would yield a real address. A compiler always completes `adrp` with a
//! `:lo12:`, so that is where it is narrowed. A person need not. Stores-only mode narrows nothing.

use super::code::{Code, Output, Word, make, relocation};
use super::syntax::*;
use crate::Mode;
use crate::flow::{self, Live};
use crate::source::{Author, Body, Expression};

/// New labels take their numbers from the statements, of which `first` is the first.
pub fn narrow(code: Code, first: usize, mode: Mode) -> Code {
    let liveness = flow::liveness(&code);
    let authors: Vec<_> = code.iter().map(|statement| statement.author).collect();
    Output::rebuild_instructions(code, |output, index, mut instruction| {
        let is_by_person = authors[index] == Author::Person;
        let (live, index) = (liveness[index], first + index);
        match (
            instruction.mnemonic.as_str(),
            instruction.register(0),
            instruction.register(1),
        ) {
            ("svc", ..) => {
                output.push(make!("str", LINK.x(), Word::Link));
                output.push(instruction);
                output.push(make!("ldr", LINK.x(), Word::Link));
            }
            ("mrs", Some(result), _) if instruction.names(1, "tpidr_el0") => {
                output.push(make!("ldr", result, Word::ThreadPointer));
            }
            ("msr", _, Some(value)) if instruction.names(0, "tpidr_el0") => {
                output.push(make!("str", value, Word::ThreadPointer));
            }
            ("adrp", Some(result), _) if is_by_person && mode == Mode::Full => {
                output.extend([instruction, make!("mov", result.gpr.w(), result.gpr.w())]);
            }
            ("adr", Some(result), _) if result.gpr == ZERO => {}
            ("adr", Some(result), _) if instruction.operands.len() == 2 => {
                let target = instruction.target().expect("`refusals` checks it");
                load_pointer(output, index, result.gpr, target, mode);
            }
            _ if matches!(instruction.operation, Operation::Access(_)) => {
                match instruction.target() {
                    Some(_) => load_literal(output, index, instruction, live, mode),
                    None => output.push(instruction),
                }
            }
            _ if mode == Mode::Stores => output.push(instruction),
            (_, Some(result), _) if result.gpr != SP && adds_to_an_address(&instruction) => {
                instruction.operands.iter_mut().for_each(to_32_bits);
                output.push(instruction);
            }
            _ if instruction.reads(SP) && !instruction.writes(SP) => {
                output.with_scratch(instruction, live, |output, mut instruction, offset| {
                    output.push(make!("mov", offset.w(), SP.w()));
                    for operand in &mut instruction.operands {
                        operand.rename(|gpr| if gpr == SP { offset } else { gpr });
                    }
                    output.push(instruction);
                });
            }
            _ => output.push(instruction),
        }
    })
}

pub fn to_32_bits(operand: &mut Operand) {
    if let Operand::Register(register) = operand {
        register.wide = false;
    }
}

/// Whether the low half of the result is the offset that the program means.
fn adds_to_an_address(instruction: &Instruction) -> bool {
    let constant = instruction.operands.get(2).and_then(Operand::expression);
    let relocation = constant.and_then(Expression::split_relocation);
    match instruction.mnemonic.as_str() {
        "add" if relocation.is_some_and(|(name, _)| name == "lo12") => true,
        "add" | "sub" | "mov" => instruction.reads(SP) && instruction.register(2).is_none(),
        _ => false,
    }
}

/// Unlike `adr`, this reaches any distance.
fn load_pointer(output: &mut Output, index: usize, result: Gpr, target: &Expression, mode: Mode) {
    let mut target = target.clone();
    if target.as_str() == "." {
        target = Expression::new(&format!(".Llfi_here{index}"));
        output.keep(Body::Label(target.to_string()));
    }
    let low_bits = relocation("lo12", &target);
    output.push(make!("adrp", result.x(), Operand::Target(target)));
    let pointer = result.sized(mode == Mode::Stores);
    output.push(make!("add", pointer, pointer, low_bits));
}

/// A literal may be out of reach once guards are in, or once it has left the text.
fn load_literal(output: &mut Output, index: usize, load: Instruction, live: Live, mode: Mode) {
    let mut literal = load.target().cloned().unwrap_or_default();
    if let Some(value) = literal.as_str().strip_prefix('=') {
        let label = format!(".Llfi_literal{index}");
        output.directive(".pushsection", mode.section_for_constants());
        output.directive(".p2align", "3");
        output.keep(Body::Label(label.clone()));
        // Memory is little-endian, so a narrower load finds its part first.
        output.directive(".xword", value);
        output.directive(".xword", "0");
        output.directive(".popsection", "");
        literal = Expression::new(&label);
    }
    output.with_scratch(load, live, |output, mut load, pointer| {
        match literal.split_relocation() {
            Some((name, symbol)) if name == "got" => {
                output.push(make!("adrp", pointer.x(), Operand::Target(literal.clone())));
                let entry = Expression::new(&format!(":got_lo12:{symbol}"));
                load.set_memory(Memory::at(pointer, Offset::Immediate(entry)));
            }
            _ => {
                load_pointer(output, index, pointer, &literal, mode);
                load.set_memory(Memory::at(pointer, 0));
            }
        }
        output.push(load);
    });
}
