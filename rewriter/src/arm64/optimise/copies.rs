//! Drops a copy or an extension that only address arithmetic uses, since that can read the original.
//!
//! ```text
//! sxtw x2, w9                   add x3, x1, x9
//! add  x3, x1, x2               ldr w0, [x3]
//! ldr  w0, [x3]
//! ```

use super::WINDOW;
use super::upper_halves;
use crate::arm64::code::{Code, drop_marked};
use crate::arm64::syntax::*;
use crate::flow::{Edges, Graph, Live, Node, is_local};
use crate::source::{Author, Body};

/// What is known of the code. Each bypass keeps it true.
struct Analysis {
    nodes: Vec<Node>,
    successors: Vec<Edges>,
    liveness: Vec<Live>,
    upper_halves: Vec<Live>,
}

struct Copy {
    statement: usize,
    result: Gpr,
    source: Gpr,
    /// Whether the upper halves are equal too.
    is_whole: bool,
}

pub fn bypass(code: &mut Code) {
    let graph = Graph::new(code);
    let mut analysis = Analysis {
        successors: graph.successors(),
        liveness: graph.liveness(),
        upper_halves: upper_halves::liveness(&graph),
        nodes: graph.nodes,
    };
    let mut is_dropped = vec![false; code.len()];
    for (at, is_dropped) in is_dropped.iter_mut().enumerate() {
        *is_dropped = Copy::at(code, at).is_some_and(|it| it.bypass(code, &mut analysis).is_some());
    }
    drop_marked(code, is_dropped);
}

impl Copy {
    fn at(code: &Code, statement: usize) -> Option<Copy> {
        let instruction = code[statement]
            .instruction()
            .filter(|_| code[statement].author == Author::Compiler)?;
        let (result, source) = (instruction.register(0)?, instruction.register(1)?);
        let is_whole = match instruction.mnemonic.as_str() {
            "mov" => source.wide,
            "sxtw" | "uxtw" => false,
            "and" if instruction.operands.get(2)?.expression()?.integer()? == 0xffff_ffff => false,
            _ => return None,
        };
        let is_ordinary = |register: Register| register.gpr < LINK && !register.gpr.is_reserved();
        (is_ordinary(result) && is_ordinary(source) && result.gpr != FRAME).then_some(Copy {
            statement,
            result: result.gpr,
            source: source.gpr,
            is_whole,
        })
    }

    /// Makes every reader of the copy read its source, or changes nothing.
    fn bypass(&self, code: &mut Code, analysis: &mut Analysis) -> Option<()> {
        let needs_upper_half = self
            .result
            .is_in(analysis.upper_halves[self.statement].after);
        (self.is_whole || !needs_upper_half).then_some(())?;
        if self.result == self.source {
            return Some(());
        }
        let life = self.life(code, analysis)?;
        let mut readers = Vec::new();
        for &at in &life {
            if let Some(reader) = code[at].instruction().filter(|it| it.reads(self.result)) {
                readers.push((at, self.bypassed_in(reader)?));
            }
        }
        (!readers.is_empty()).then_some(())?;
        for (at, reader) in readers {
            code[at].body = Body::Instruction(reader);
        }
        for live in [&mut analysis.liveness, &mut analysis.upper_halves] {
            for &at in &life {
                let Live { before, after } = &mut live[at];
                for set in [before, after]
                    .into_iter()
                    .filter(|set| self.result.is_in(**set))
                {
                    *set |= self.source.bit();
                }
            }
        }
        Some(())
    }

    /// The statements at which the copy is live, if no other value joins it and its source stays intact.
    fn life(&self, code: &Code, analysis: &Analysis) -> Option<Vec<usize>> {
        let is_live_before = |at: usize| {
            analysis
                .liveness
                .get(at)
                .is_none_or(|it| self.result.is_in(it.before))
        };
        let mut life = Vec::new();
        // The statements after which it is live.
        let mut carriers = vec![self.statement];
        let mut next = 0;
        while let Some(&carrier) = carriers.get(next) {
            next += 1;
            for &at in analysis.successors[carrier]
                .iter()
                .filter(|&&at| is_live_before(at))
            {
                if life.contains(&at) {
                    continue;
                }
                let statement = code
                    .get(at)
                    .filter(|_| at != self.statement && life.len() < 2 * WINDOW)?;
                let instruction = statement.instruction();
                let is_plain = instruction.map_or(statement.lets_code_run_on(), stays_in_sight);
                (is_plain
                    && statement.author == Author::Compiler
                    && analysis.nodes[at].entry.is_none())
                .then_some(())?;
                life.push(at);
                let writes = |gpr| instruction.is_some_and(|it| it.writes(gpr));
                if !writes(self.result) && self.result.is_in(analysis.liveness[at].after) {
                    (!writes(self.source)).then_some(())?;
                    carriers.push(at);
                }
            }
        }
        let mut ways_in = life.iter().flat_map(|&at| &analysis.nodes[at].predecessors);
        ways_in.all(|from| carriers.contains(from)).then_some(life)
    }

    /// The same instruction, reading the source instead of the result.
    fn bypassed_in(&self, instruction: &Instruction) -> Option<Instruction> {
        let mut instruction = instruction.clone();
        let is_sum = matches!(instruction.mnemonic.as_str(), "add" | "sub" | "madd");
        let reads = instruction.read().filter(|&gpr| gpr == self.result).count();
        let mut replaced = 0;
        for operand in instruction.operands.iter_mut().skip(1) {
            let gpr = match operand {
                Operand::Memory(memory) if memory.writeback.is_none() => &mut memory.base,
                Operand::Register(it) if is_sum => &mut it.gpr,
                _ => continue,
            };
            if *gpr == self.result {
                (*gpr, replaced) = (self.source, replaced + 1);
            }
        }
        (replaced == reads).then_some(instruction)
    }
}

/// Whether the graph shows all that runs next.
fn stays_in_sight(instruction: &Instruction) -> bool {
    let is_direct = matches!(
        instruction.operation,
        Operation::Jump | Operation::JumpIf(_)
    );
    let is_near = instruction.target().is_some_and(|it| is_local(it.as_str()));
    !instruction.operation.is_branch() || (is_direct && is_near)
}
