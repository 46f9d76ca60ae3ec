//! Adds a base and an index once for all the accesses near that sum.
//!
//! ```text
//! ldrb w8, [x2, w0, uxtw]       add  w17, w2, w0
//! add  w9, w0, #1               ldrb w8, [x17]
//! ldrb w9, [x2, w9, uxtw]       ldrb w9, [x17, #1]
//! ```

use super::WINDOW;
use crate::arm64::addresses::{add_index, is_confined};
use crate::arm64::code::{Code, LONGEST_STEP, Output, borrowable, guard};
use crate::arm64::effects::set_of;
use crate::arm64::syntax::*;
use crate::arm64::trace::{Origin, Tracker};
use crate::flow::{Graph, Registers};
use foldhash::HashMap;

/// With no dead register, the sum can go in an address register. That costs a guard too.
const LEAST_FOR_AN_ADDRESS_REGISTER: usize = 3;

struct Group {
    key: (Origin, Origin, i64),
    /// Each access, and its distance from the first one's address.
    members: Vec<(usize, i64)>,
    distance: i32,
    /// Registers that cannot hold the sum from the first member to the last, and until now.
    busy: Registers,
    busy_since: Registers,
    age: usize,
}

pub fn share(code: Code) -> Code {
    let graph = Graph::new(&code);
    let liveness = graph.liveness();
    let run_starts = graph.run_starts(|it| it.operation.is_call());
    let mut shared: HashMap<usize, (Gpr, i64, bool)> = HashMap::default();
    let mut tracker = Tracker::default();
    let mut groups: Vec<Group> = Vec::new();
    // Where each register last held a sum.
    let mut held_until = [0; LINK.0 as usize];
    let mut close = |group: Group| {
        let (first, last) = (group.members[0].0, group.members[group.members.len() - 1].0);
        let is_free = |gpr: &Gpr| held_until[gpr.number()] <= first;
        let addresses = ADDRESS[..2]
            .iter()
            .copied()
            .filter(|it| !it.is_in(group.busy));
        let addresses = addresses.filter(|_| group.members.len() >= LEAST_FOR_AN_ADDRESS_REGISTER);
        if let Some(sum) = (borrowable(group.busy).chain(addresses))
            .find(is_free)
            .filter(|_| first != last)
        {
            held_until[sum.number()] = last + 1;
            shared.extend(
                group
                    .members
                    .into_iter()
                    .map(|(at, offset)| (at, (sum, offset, at == first))),
            );
        }
    };

    for (at, statement) in code.iter().enumerate() {
        if run_starts[at] == at {
            groups.drain(..).for_each(&mut close);
            tracker = Tracker::default();
        }
        let Some(instruction) = statement.instruction() else {
            continue;
        };
        let mut busy = liveness[at].before | liveness[at].after | set_of(instruction.gprs());
        if may_need_an_address_register(instruction) {
            busy |= ADDRESS[1].bit();
        }
        for group in &mut groups {
            (group.busy_since, group.age) = (group.busy_since | busy, group.age + 1);
        }
        let is_over = |group: &mut Group| {
            let has_register = |busy| borrowable(busy).next().is_some();
            let would_lose_it = group.members.len() > 1
                && has_register(group.busy)
                && !has_register(group.busy_since);
            group.age > WINDOW || would_lose_it
        };
        groups.extract_if(.., is_over).for_each(&mut close);

        if let Some((base, index, shift)) = instruction.indexed_address()
            && let Some((shape, _)) = instruction.access()
            && base.max(index) <= LINK
        {
            let (base, index) = (tracker.value(base), tracker.value(index));
            let key = (base.origin, index.origin, shift);
            let distance = base
                .distance
                .wrapping_add(index.distance.wrapping_shl(shift as u32));
            let offset = |group: &Group| i64::from(distance.wrapping_sub(group.distance));
            match groups.iter_mut().find(|group| {
                group.key == key && shape.reaches(offset(group)) && offset(group) <= LONGEST_STEP
            }) {
                Some(group) => {
                    group.members.push((at, offset(group)));
                    (group.busy, group.age) = (group.busy_since, 0);
                }
                None => groups.push(Group {
                    key,
                    members: vec![(at, 0)],
                    distance,
                    busy,
                    busy_since: busy,
                    age: 0,
                }),
            }
        }
        tracker.step(at, instruction);
    }
    groups.into_iter().for_each(close);

    Output::rebuild_instructions(code, |output, at, mut access| {
        if let Some(&(sum, offset, is_first)) = shared.get(&at) {
            output.extend(
                access
                    .memory()
                    .filter(|_| is_first)
                    .and_then(|it| add_index(sum, it)),
            );
            output.extend((is_first && sum.is_reserved()).then(|| guard(sum, sum)));
            access.set_memory(Memory::at(sum, offset));
        }
        output.push(access);
    })
}

/// A plain load never does, since it can compute its address in its own destination.
fn may_need_an_address_register(instruction: &Instruction) -> bool {
    instruction.access().is_some_and(|(shape, memory)| {
        let is_near = |offset: i64| offset.abs() <= LONGEST_STEP;
        let is_plain_load = shape.takes_an_index()
            && instruction
                .register(0)
                .is_some_and(|it| it.gpr < FRAME && instruction.writes(it.gpr))
            && memory.writeback.is_none()
            && (memory.index().is_some() || memory.offset.integer().is_some_and(is_near));
        !is_plain_load && !is_confined(memory)
    })
}
