//! Frees a frame by writeback, so that no probe is needed between that and the return.
//!
//! ```text
//! ldp x29, x30, [sp, #32]       add sp, sp, #32
//! add sp, sp, #48               ldp x29, x30, [sp], #16
//! ```

use crate::arm64::code::{Code, LONGEST_STEP, Output, add_constant};
use crate::arm64::stack::{ALIGNMENT, adjustment, needs_probe};
use crate::arm64::syntax::*;
use crate::flow::Graph;
use crate::source::{Body, Expression, Role};
use foldhash::{HashMap, HashSet};

struct LastLoad {
    offset: i64,
    rest: i64,
    /// The distance from `sp` to the frame's address once the frame is freed, if the unwind tables say.
    frame_address: Option<i64>,
}

pub fn free_by_writeback(code: Code) -> Code {
    let run_starts = Graph::new(&code).run_starts(|it| it.operation.is_branch());
    let (mut loads, mut adjustments) = (HashMap::default(), HashSet::default());
    for index in (0..code.len()).filter(|&index| needs_probe(&code, index)) {
        if let Some((at, load)) = find_last_load(&code, run_starts[index], index) {
            loads.insert(at, load);
            adjustments.insert(index);
        }
    }
    Output::rebuild_instructions(code, |output, index, mut instruction| {
        if let Some(load) = loads.get(&index) {
            if load.offset > 0 {
                output.push(add_constant(SP.x(), SP, load.offset));
                if let Some(distance) = load.frame_address {
                    output.directive(".cfi_def_cfa_offset", &(distance + load.rest).to_string());
                }
            }
            instruction.set_memory(Memory {
                writeback: Some(Writeback::After),
                ..Memory::at(SP, load.rest)
            });
        }
        if !adjustments.contains(&index) {
            output.push(instruction);
        }
    })
}

fn find_last_load(code: &Code, earliest: usize, adjusts: usize) -> Option<(usize, LastLoad)> {
    let size = adjustment(code[adjusts].instruction()?)?;
    let is_unrelated = |at: &usize| match &code[*at].body {
        Body::Instruction(it) => {
            it.operation == Operation::Compute && it.gprs().all(|gpr| gpr != SP)
        }
        Body::Directive(directive) => directive.role == Role::Annotation,
        Body::Label(_) => true,
    };
    let at = (earliest..adjusts).rev().find(|at| !is_unrelated(at))?;
    let load = code[at]
        .instruction()
        .filter(|it| it.mnemonic.starts_with("ld"))?;
    let (shape, memory) = load
        .access()
        .filter(|(_, it)| it.base == SP && it.writeback.is_none())?;
    let offset = memory
        .offset
        .integer()
        .filter(|offset| (0..size.min(LONGEST_STEP)).contains(offset))?;
    let mut following = code[adjusts + 1..].iter().map_while(|it| it.directive());
    let frame_address = following.find(|it| it.name == ".cfi_def_cfa_offset");
    let load = LastLoad {
        offset,
        rest: size - offset,
        frame_address: frame_address.and_then(|it| Expression::new(&it.arguments).small_integer()),
    };
    (offset % ALIGNMENT == 0 && shape.writes_back(load.rest)).then_some((at, load))
}
