//! Finds the registers whose upper half may still matter. A guarded address's never does.

use crate::arm64::effects::set_of;
use crate::arm64::syntax::*;
use crate::flow::{Graph, Live, Registers};

/// What an instruction does with the upper halves of its sources.
#[derive(Clone, Copy)]
struct Dependence {
    always: Registers,
    /// Those that bear only on the upper half of `result`.
    for_result: Registers,
    result: Registers,
}

impl Dependence {
    /// None for a branch, which may pass any register on.
    fn of(instruction: &Instruction) -> Option<Dependence> {
        (!instruction.operation.is_branch()).then_some(())?;
        let wide = instruction.sources().filter_map(Operand::register);
        let mut sources = set_of(wide.filter(|it| it.wide).map(|it| it.gpr));
        let is_whole = |it: &&Memory| it.writeback.is_some() || it.needs_no_guard;
        if let Some(memory) = instruction.memory().filter(is_whole) {
            sources |= memory.base.bit() | set_of(memory.index());
        }
        let result = instruction.register(0).map_or(0, |it| it.gpr.bit());
        let for_result = if result != 0 && carries_only_upwards(instruction) {
            sources
        } else {
            0
        };
        Some(Dependence {
            always: sources & !for_result,
            for_result,
            result,
        })
    }

    fn reads(self, live_after: Registers) -> Registers {
        self.always
            | if self.result & live_after == 0 {
                0
            } else {
                self.for_result
            }
    }
}

fn carries_only_upwards(instruction: &Instruction) -> bool {
    let shifts_down = matches!(
        instruction.operands.last(),
        Some(Operand::Modifier(by)) if matches!(by.shift, Shift::Lsr | Shift::Asr | Shift::Ror)
    );
    !shifts_down
        && matches!(
            instruction.mnemonic.as_str(),
            "add"
                | "sub"
                | "neg"
                | "mov"
                | "mvn"
                | "and"
                | "orr"
                | "eor"
                | "bic"
                | "lsl"
                | "mul"
                | "madd"
                | "msub"
                | "smaddl"
                | "umaddl"
                | "ubfiz"
                | "sbfiz"
                | "csel"
        )
}

pub fn liveness(graph: &Graph<Instruction>) -> Vec<Live> {
    let instructions = graph.statements.iter().map(|it| it.instruction());
    let dependences: Vec<_> = instructions.map(|it| Dependence::of(it?)).collect();
    graph.liveness_of(|at, after| Some((*dependences.get(at)?)?.reads(after)))
}
