//! Drops the address arithmetic whose every use has found another way.

use crate::arm64::code::{Code, drop_marked};
use crate::arm64::effects::{CALLER_SAVED, by_name, set_of};
use crate::arm64::syntax::*;
use crate::flow::{Flow, Graph};
use crate::source::Author;

pub fn remove(code: &mut Code) {
    let graph = Graph::new(code);
    let liveness = graph.liveness();
    let run_starts = graph.run_starts(|it| it.operation.is_branch());
    let mut is_unused = vec![false; code.len()];
    let mut live = 0;
    for (at, statement) in code.iter().enumerate().rev() {
        if run_starts.get(at + 1) != Some(&run_starts[at]) {
            live = liveness[at].after;
        }
        let Some(instruction) = statement.instruction() else {
            continue;
        };
        let result = set_of(instruction.written());
        let needed_as = match instruction.mnemonic.as_str() {
            // A compiler never passes a bare page to a function, but may keep one for a landing pad.
            "adrp" => by_name(result) | (result & !CALLER_SAVED),
            // A constant that nothing reads is there on purpose, as for -fzero-call-used-regs.
            "add" | "sub" | "mov" | "sxtw" if set_of(instruction.read()) != 0 => result,
            _ => 0,
        };
        is_unused[at] = statement.author == Author::Compiler
            && needed_as != 0
            && live & needed_as == 0
            && !instruction.written().any(|gpr| gpr >= FRAME);
        if !is_unused[at] {
            let effects = instruction.effects();
            live = effects.reads | (live & !effects.overwrites);
        }
    }
    drop_marked(code, is_unused);
}
