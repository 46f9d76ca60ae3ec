//! Finds the loads whose address comes of what they loaded on an earlier trip round their loop.
//!
//! The loop waits for every cycle that a guard adds to such a chain. A guard into an address register
//! takes two on Neoverse cores, a plain `add` one, and an addressing mode none.

use super::innermost::{self, Loop};
use crate::arm64::code::{Code, make};
use crate::arm64::effects::{FLAGS, set_of};
use crate::arm64::syntax::*;
use crate::flow::Registers;

/// A set of a loop's loads. Those that do not fit are taken to be on no chain.
pub type Loads = u64;
/// For each general register and then the flags, the loads that its value comes of.
type Sources = [Loads; FLAGS.ilog2() as usize + 1];

pub struct Chains {
    /// For each position in the loop, the load that is there, and the sources before it.
    loads: Vec<Loads>,
    sources: Vec<Sources>,
}

impl Chains {
    pub fn find(found: &Loop) -> Chains {
        let mut chains = Chains {
            loads: vec![0; found.body.len()],
            sources: vec![Sources::default(); found.body.len()],
        };
        let positions = found.uses.iter().map(|it| found.position(it.statement));
        let loads = positions.filter(|&it| found.body[it].1.written().next().is_some());
        for (number, position) in (0..Loads::BITS).zip(loads) {
            chains.loads[position] = 1 << number;
        }

        let mut at_start = vec![Sources::default(); found.members.len()];
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for (member, &block) in found.members.iter().enumerate() {
                let block = &found.blocks[block];
                let mut sources = at_start[member];
                let [first, end] = [block.statements.start, block.statements.end];
                for position in found.position(first)..found.position(end) {
                    chains.sources[position] = sources;
                    chains.step(position, found.body[position].1, &mut sources);
                }
                for next in &block.successors {
                    if let Ok(next) = found.members.binary_search(next) {
                        let merged = std::array::from_fn(|it| at_start[next][it] | sources[it]);
                        is_settled &= std::mem::replace(&mut at_start[next], merged) == merged;
                    }
                }
            }
        }
        chains
    }

    fn step(&self, position: usize, instruction: &Instruction, sources: &mut Sources) {
        let with_flags = |set: Registers, has_flags: bool| set | (FLAGS * u64::from(has_flags));
        let read = with_flags(set_of(instruction.read()), instruction.reads_flags());
        let written = with_flags(set_of(instruction.written()), instruction.replaces_flags());
        let loads = self.behind(position, read) | self.loads[position];
        for (number, source) in sources.iter_mut().enumerate() {
            if written >> number & 1 != 0 {
                *source = loads;
            }
        }
    }

    /// The loads that these registers come of, before `position`.
    pub fn behind(&self, position: usize, registers: Registers) -> Loads {
        let sources = self.sources[position].iter().enumerate();
        let chosen = sources.filter(|(number, _)| registers >> number & 1 != 0);
        chosen.fold(0, |all, (_, loads)| all | loads)
    }

    /// The load at `position`, if it is on a chain through `pointer`.
    pub fn through(&self, position: usize, pointer: Gpr) -> Loads {
        self.loads[position] & self.behind(position, pointer.bit())
    }
}

/// Loads a chain's pair of words one by one, since a pair cannot have its guard as an addressing mode.
///
/// A pair of 64-bit registers stays. From ARMv8.4 on it may be one atomic load, and nothing tells.
pub fn split_pairs(code: Code) -> Code {
    let mut instructions = code.iter().filter_map(|it| it.instruction());
    if !instructions.any(|it| single_load(it).is_some()) {
        return code;
    }
    innermost::edit(code, |found, edits| {
        let mut chains = None;
        for access in &found.uses {
            let position = found.position(access.statement);
            let pair = found.body[position].1;
            if let Some((mnemonic, offset)) = single_load(pair).zip(access.offset)
                && (chains.get_or_insert_with(|| Chains::find(found)))
                    .through(position, access.pointer)
                    != 0
            {
                let mut loads = [0, 1].map(|half| {
                    let address = Memory::at(access.pointer, offset + 4 * half as i64);
                    make!(mnemonic, pair.operands[half].clone(), address)
                });
                if loads[0].writes(access.pointer) {
                    loads.reverse();
                }
                edits.before.insert(access.statement, loads.into());
                edits.dropped.insert(access.statement);
            }
        }
    })
}

/// The mnemonic that loads half of this pair of words.
fn single_load(pair: &Instruction) -> Option<&'static str> {
    match pair.mnemonic.as_str() {
        "ldp" if !pair.register(0)?.wide => Some("ldr"),
        "ldpsw" => Some("ldrsw"),
        _ => None,
    }
}
