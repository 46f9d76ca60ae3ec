//! An instruction's effects by iced-x86, which lists every register and address that it uses.

use super::effects::{
    Effects, Fault, Memory, Operation, RIP, RSP, Segment, VECTORS, require, signed,
};
use iced_x86::{
    CodeSize, CpuidFeature, Decoder, DecoderOptions, EncodingKind, FlowControl, Instruction,
    InstructionInfo, Mnemonic as M, OpAccess, OpKind, Register, RflagsBits,
};
use lfi_verifier::Class;
use lfi_verifier::x86_64::state;

/// What docs/rules-x86_64.md counts on when it shows that the edges are wide enough.
const LARGEST_OPERAND: usize = 108;

pub const INTEL: u32 = DecoderOptions::NONE;
pub const AMD: u32 = DecoderOptions::AMD;
/// Also reads an encoding whose fields make it fault.
pub const LENIENT: u32 = DecoderOptions::NO_INVALID_CHECK;

pub fn decode(bytes: &[u8], options: u32) -> Instruction {
    Decoder::new(64, bytes, options).decode()
}

fn registers(instruction: &Instruction) -> impl Iterator<Item = (u32, Register)> {
    (0..instruction.op_count())
        .filter(|operand| instruction.op_kind(*operand) == OpKind::Register)
        .map(|operand| (operand, instruction.op_register(operand)))
}

/// The manuals define these choices of registers to fault, so they will not come to mean something
/// else: a gather or scatter with no mask, or a destination that must differ from a source and does not.
pub fn must_fault(instruction: &Instruction) -> bool {
    let mut numbers: Vec<_> = registers(instruction).map(|(_, r)| r.number()).collect();
    if instruction.is_vsib() {
        let is_gather = instruction.op0_kind() == OpKind::Register;
        numbers.extend(is_gather.then(|| instruction.memory_index().number()));
        let is_unmasked =
            instruction.encoding() == EncodingKind::EVEX && !instruction.has_op_mask();
        is_unmasked || (1..numbers.len()).any(|at| numbers[..at].contains(&numbers[at]))
    } else {
        instruction.op_code().requires_unique_dest_reg_num() && numbers[1..].contains(&numbers[0])
    }
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

pub fn effects(instruction: &Instruction, info: &InstructionInfo) -> Result<Effects, Fault> {
    let mut effects = Effects {
        operation: operation(instruction)?,
        state: state(instruction),
        classes: classes(instruction),
        ..Effects::default()
    };
    for (operand, register) in registers(instruction) {
        require(is_ordinary(register), "names a system register")?;
        if register.is_gpr() {
            let bit = 1 << register.full_register().number();
            effects.named |= bit;
            effects.written |= if writes(info.op_access(operand)) {
                bit
            } else {
                0
            };
        }
    }
    if let Some(operand) = (instruction.op_kinds()).position(|kind| kind == OpKind::Memory) {
        effects.stores = writes(info.op_access(operand as u32));
        effects.memory = Some(memory(instruction));
    }
    effects.width = match effects.operation {
        Operation::Push | Operation::Pop => {
            instruction.stack_pointer_increment().unsigned_abs() as u8
        }
        operation if !operation.is_sized() => 0,
        _ if instruction.op0_kind() == OpKind::Register => instruction.op0_register().size() as u8,
        _ => instruction.memory_size().size() as u8,
    };
    effects.number = match effects.operation {
        Operation::Adjust | Operation::And => {
            (instruction.try_immediate(1).ok()).map(|number| signed(number as i64, effects.width))
        }
        _ => (instruction.op0_kind() == OpKind::NearBranch64)
            .then(|| (instruction.near_branch64()).wrapping_sub(instruction.next_ip()) as i64),
    };
    hides_nothing(instruction, info, &effects).map(|()| effects)
}

fn is_ordinary(register: Register) -> bool {
    register.is_gpr()
        || register.is_vector_register()
        || register.is_k()
        || register.is_mm()
        || register.is_st()
}

fn operation(instruction: &Instruction) -> Result<Operation, Fault> {
    let is_near = instruction.op0_kind() == OpKind::NearBranch64
        || matches!(instruction.op0_kind(), OpKind::Register if instruction.op0_register().is_gpr64())
        || instruction.memory_size() == iced_x86::MemorySize::QwordOffset;
    match instruction.flow_control() {
        FlowControl::Next | FlowControl::Exception => {}
        FlowControl::Interrupt if instruction.mnemonic() == M::Int3 => {}
        FlowControl::Call | FlowControl::IndirectCall if is_near => return Ok(Operation::Call),
        FlowControl::UnconditionalBranch
        | FlowControl::ConditionalBranch
        | FlowControl::IndirectBranch
            if is_near =>
        {
            return Ok(Operation::Jump);
        }
        _ => return Err("leaves the checked code"),
    }
    let has = |wanted| instruction.op_kinds().any(|kind| kind == wanted);
    Ok(match instruction.mnemonic() {
        _ if instruction.is_string_instruction() => Operation::String {
            rsi: has(OpKind::MemorySegRSI),
            rdi: has(OpKind::MemoryESRDI),
        },
        M::Mov => Operation::Move,
        M::Test => Operation::Test,
        M::Add | M::Sub => Operation::Adjust,
        M::And => Operation::And,
        M::Xor => Operation::Xor,
        M::Bt | M::Bts | M::Btr | M::Btc => Operation::BitTest,
        M::Lea => Operation::Lea,
        M::Push | M::Pushf | M::Pushfq => Operation::Push,
        M::Pop => Operation::Pop,
        M::Nop | M::Ud1 => Operation::Idle,
        _ => Operation::Other,
    })
}

fn segment(register: Register) -> Segment {
    match register {
        Register::FS => Segment::Fs,
        Register::GS => Segment::Gs,
        _ => Segment::Flat,
    }
}

fn memory(instruction: &Instruction) -> Memory {
    let (base, index) = (instruction.memory_base(), instruction.memory_index());
    let is_32_bit = match [base, index] {
        [Register::None, index] if !index.is_gpr() => instruction.memory_displ_size() == 4,
        [Register::None, register] | [register, _] => register.size() == 4,
    };
    let number = |register: Register| match register {
        Register::None => None,
        _ if register.is_ip() => Some(RIP),
        _ if register.is_gpr() => Some(register.full_register().number() as u8),
        _ => Some(VECTORS + register.number() as u8),
    };
    let from = if base.is_ip() {
        instruction.next_ip()
    } else {
        0
    };
    let displacement = instruction.memory_displacement64().wrapping_sub(from) as i64;
    Memory {
        segment: segment(instruction.memory_segment()),
        is_32_bit,
        base: number(base),
        index: number(index).map(|index| (index, instruction.memory_index_scale() as u8)),
        displacement: signed(displacement, if is_32_bit { 4 } else { 8 }),
    }
}

/// Requires that `effects` accounts for every address and register that the instruction uses.
fn hides_nothing(
    instruction: &Instruction,
    info: &InstructionInfo,
    effects: &Effects,
) -> Result<(), Fault> {
    use Operation::{Call, Pop, Push};
    let moves_stack = matches!(effects.operation, Push | Pop | Call);
    for used in info.used_memory() {
        let is_plain = segment(used.segment()) == Segment::Flat
            && used.address_size() == CodeSize::Code64
            && used.index() == Register::None;
        let is_implied = match (effects.operation, used.base()) {
            (Operation::String { rsi, .. }, Register::RSI) => rsi,
            (Operation::String { rdi, .. }, Register::RDI) => rdi,
            (_, base) => moves_stack && base == Register::RSP,
        };
        let is_operand = effects.memory.is_some()
            && (effects.stores || !writes(used.access()))
            && used.segment() == instruction.memory_segment()
            && used.index() == instruction.memory_index()
            && (used.base() == instruction.memory_base() || instruction.memory_base().is_ip());
        require(
            is_operand || (is_plain && is_implied),
            "has a hidden address",
        )?;
    }
    require(
        instruction.memory_size().size() <= LARGEST_OPERAND,
        "reaches too far",
    )?;
    for used in info.used_registers() {
        let (register, is_written) = (used.register(), writes(used.access()));
        require(
            is_ordinary(register) || (register.is_segment_register() && !is_written),
            "uses a system register",
        )?;
        if is_written && register.full_register() == Register::RSP {
            require(
                moves_stack || effects.written & 1 << RSP != 0,
                "hides a write to %rsp",
            )?;
        }
    }
    let system_flags = RflagsBits::IF | RflagsBits::AC | RflagsBits::UIF;
    let reaches_system = instruction.is_privileged()
        || instruction.is_save_restore_instruction()
        || instruction.rflags_modified() & system_flags != 0;
    let only_traps = matches!(instruction.mnemonic(), M::Hlt | M::Int3);
    require(only_traps || !reaches_system, "reaches the host's state")
}

fn state(instruction: &Instruction) -> u8 {
    use CpuidFeature::{FPU, FPU287, FPU387, MMX};
    let names = |test: fn(Register) -> bool| registers(instruction).any(|(_, named)| test(named));
    let is_x87 = |feature| [FPU, FPU287, FPU387, MMX].contains(feature);
    let is_wide = |register: Register| {
        register.is_k()
            || register.is_zmm()
            || (register.is_vector_register() && register.number() >= 16)
    };
    let sets_direction =
        instruction.rflags_modified() & !instruction.rflags_cleared() & RflagsBits::DF != 0;
    let (control, raw) = (state::X87 | state::X87_CONTROL, state::X87_RAW);
    match instruction.mnemonic() {
        _ if names(Register::is_mm) => control | raw,
        M::Fnstsw | M::Fnstenv | M::Fnsave | M::Fldenv | M::Frstor => control | raw,
        M::Fldcw | M::Fninit | M::Fnclex => control,
        M::Wait => state::X87,
        _ if instruction.cpuid_features().iter().any(is_x87) => state::X87,
        M::Ldmxcsr | M::Stmxcsr | M::Vldmxcsr | M::Vstmxcsr => state::MXCSR,
        _ if sets_direction => state::DIRECTION,
        _ if instruction.encoding() == EncodingKind::Legacy => 0,
        _ if names(is_wide) || is_wide(instruction.memory_index()) || instruction.has_op_mask() => {
            state::AVX | state::AVX512
        }
        _ if names(Register::is_vector_register) => state::AVX,
        M::Vzeroupper | M::Vzeroall => state::AVX,
        _ => 0,
    }
}

/// The state that a row may declare, though this choice of operands does not need it. That is safe,
/// but slows transitions, so no more is allowed.
pub fn spare_state(instruction: &Instruction) -> u8 {
    match (instruction.encoding(), instruction.mnemonic()) {
        (EncodingKind::EVEX, _) => state::AVX | state::AVX512,
        (_, M::Vcvtss2si | M::Vcvtsd2si | M::Vcvttss2si | M::Vcvttsd2si) => state::AVX,
        (_, M::Cvtpi2ps | M::Cvtpi2pd) => state::X87 | state::X87_CONTROL | state::X87_RAW,
        _ => 0,
    }
}

fn classes(instruction: &Instruction) -> &'static [Class] {
    match instruction.mnemonic() {
        _ if instruction.is_vsib() => &[Class::Gathers],
        M::Rdtsc => &[Class::Timers],
        M::Rdtscp => &[Class::Timers, Class::Cpuid],
        M::Cpuid | M::Xgetbv | M::Rdpid => &[Class::Cpuid],
        M::Rdrand | M::Rdseed => &[Class::Random],
        M::Clflush | M::Clflushopt | M::Clwb | M::Cldemote => &[Class::Cache],
        _ => &[],
    }
}
