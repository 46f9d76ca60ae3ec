//! Whatever the verifier accepts is safe by iced-x86's account of it. The rules are written here a
//! second time, in terms of what an instruction does and not of how it is encoded.

use super::super::guard::{Guard, RDI, RSI};
use super::super::{decode::decode, state};
use super::encodings::{Encodings, PREFIXES};
use super::{ADDRESS, Accepted, MAP, check, iced_decode};
use crate::Rule;
use iced_x86::{
    CodeSize, CpuidFeature, Decoder, DecoderOptions, EncodingKind, FlowControl, Instruction,
    InstructionInfo, InstructionInfoFactory, Mnemonic as M, OpAccess, OpKind, Register, RflagsBits,
    UsedMemory,
};

const REACH: u64 = 512 << 10;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Guarded {
    Nothing,
    Jump(u8),
    Target(u8),
    StackPointer(u8),
    Pointers { rsi: bool, rdi: bool },
}

impl Guarded {
    /// Each guard that might cure a breach of `rule`, right or wrong.
    fn candidates(rule: Rule) -> Vec<Self> {
        let registers = 0..16;
        match rule {
            Rule::IndirectBranch => registers
                .flat_map(|number| [Self::Jump(number), Self::Target(number)])
                .collect(),
            Rule::StackPointer => registers.map(Self::StackPointer).collect(),
            Rule::String => [(true, false), (false, true), (true, true)]
                .map(|(rsi, rdi)| Self::Pointers { rsi, rdi })
                .into(),
            _ => Vec::new(),
        }
    }

    fn code(self) -> Vec<u8> {
        let mut guard = Guard::default();
        match self {
            Self::Nothing => {}
            Self::Jump(register) => _ = guard.look_up(register, MAP).add_base(register),
            Self::Target(register) => _ = guard.look_up(register, MAP),
            Self::StackPointer(register) => _ = guard.xor_esp(register),
            Self::Pointers { rsi, rdi } => {
                for (_, register) in [(rsi, RSI), (rdi, RDI)]
                    .into_iter()
                    .filter(|pointer| pointer.0)
                {
                    guard.add_base(register);
                }
            }
        }
        guard.bytes().to_vec()
    }
}

/// An accepted instruction, as iced-x86 sees it.
struct Subject<'a> {
    instruction: Instruction,
    info: &'a InstructionInfo,
    guarded: Guarded,
    accepted: Accepted,
    /// The verdict when an adjustment of the stack pointer comes first.
    after_adjustment: Result<Accepted, Rule>,
}

fn writes(access: OpAccess) -> bool {
    !matches!(
        access,
        OpAccess::None | OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess
    )
}

fn within_reach(number: u64) -> bool {
    (number as i64).unsigned_abs() <= REACH
}

impl Subject<'_> {
    fn register(&self, operand: u32) -> u8 {
        self.instruction.op_register(operand).number() as u8
    }

    fn is(&self, mnemonics: &[M]) -> bool {
        mnemonics.contains(&self.instruction.mnemonic())
    }

    fn thread_block_word(&self) -> Option<u64> {
        let instruction = &self.instruction;
        let is_absolute = instruction.memory_base() == Register::None
            && instruction.memory_index() == Register::None;
        (instruction.segment_prefix() == Register::FS && is_absolute)
            .then(|| instruction.memory_displacement64())
    }

    fn confines(&self, memory: &UsedMemory) -> bool {
        let address = memory.displacement();
        match (
            memory.segment(),
            memory.address_size(),
            memory.base(),
            memory.index(),
        ) {
            (Register::GS, CodeSize::Code32, ..) => true,
            (Register::FS, CodeSize::Code64, Register::None, Register::None) => {
                self.may_use_word(memory)
            }
            (Register::FS | Register::GS, ..) => false,
            (_, CodeSize::Code64, base, Register::None) => match (base, self.guarded) {
                // iced-x86 adds the size of a pop to the address of its destination.
                (Register::RSP, _) => {
                    within_reach(address)
                        || (self.is(&[M::Pop]) && within_reach(address.wrapping_sub(8)))
                }
                (Register::None, _) => {
                    self.instruction.memory_base() == Register::RIP && address < 1 << 32
                }
                (Register::RSI, Guarded::Pointers { rsi, .. }) => rsi,
                (Register::RDI, Guarded::Pointers { rdi, .. }) => rdi,
                _ => false,
            },
            _ => false,
        }
    }

    fn may_use_word(&self, memory: &UsedMemory) -> bool {
        match (
            memory.displacement(),
            memory.memory_size().size(),
            writes(memory.access()),
        ) {
            (0, 8, false) => self.is(&[M::Jmp]),
            (8 | 32 | 40 | 48 | 56, 8, _) | (16, 8, false) | (16, 4, true) => self.is(&[M::Mov]),
            (24, 8, false) => self.is(&[M::Jmp, M::Call]),
            (24, 4, true) => {
                self.is(&[M::Mov]) && self.guarded == Guarded::Target(self.register(1))
            }
            _ => false,
        }
    }

    fn memory_is_confined(&self) -> bool {
        let has_far_bit_offset = self.is(&[M::Bt, M::Bts, M::Btr, M::Btc])
            && self.instruction.op0_kind() == OpKind::Memory
            && self.instruction.op1_register().size() > 2;
        !has_far_bit_offset
            && self
                .info
                .used_memory()
                .iter()
                .all(|memory| self.confines(memory))
    }

    fn writes_rsp(&self) -> bool {
        let mut registers = self.info.used_registers().iter();
        registers
            .any(|used| writes(used.access()) && used.register().full_register() == Register::RSP)
    }

    fn is_push_or_pop(&self) -> bool {
        self.is(&[M::Push, M::Pushf, M::Pushfq, M::Call])
            || (self.is(&[M::Pop])
                && self.instruction.op0_register().full_register() != Register::RSP)
    }

    fn stack_pointer_is_confined(&self) -> bool {
        let instruction = &self.instruction;
        if !self.writes_rsp() || self.is_push_or_pop() {
            return true;
        }
        let is_on_stack = instruction.memory_base() == Register::RSP
            && instruction.memory_index() == Register::None;
        instruction.op0_register() == Register::RSP
            && match (instruction.mnemonic(), instruction.try_immediate(1)) {
                (M::And, Ok(mask)) => mask >> 32 == 0xffff_ffff,
                (M::Add | M::Sub, Ok(size)) => within_reach(size) && self.accepted.awaiting_probe,
                (M::Lea, _) => {
                    is_on_stack
                        && within_reach(instruction.memory_displacement64())
                        && self.accepted.awaiting_probe
                }
                (M::Xor, _) => {
                    instruction.op1_kind() == OpKind::Register
                        && self.guarded == Guarded::StackPointer(self.register(1))
                }
                (M::Mov, _) => self.thread_block_word() == Some(16),
                _ => false,
            }
    }

    fn adjustment_is_respected(&self) -> bool {
        let Ok(after) = &self.after_adjustment else {
            return true;
        };
        if after.awaiting_probe {
            let goes_on = matches!(
                self.instruction.flow_control(),
                FlowControl::Next | FlowControl::Interrupt | FlowControl::Exception
            );
            return goes_on
                && !self.writes_rsp()
                && matches!(self.guarded, Guarded::Nothing | Guarded::Target(_));
        }
        let must_touch_stack = |memory: &UsedMemory| {
            memory.base() == Register::RSP
                && matches!(memory.access(), OpAccess::Read | OpAccess::Write)
        };
        (self.is_push_or_pop() || self.is(&[M::Mov, M::Test]))
            && self.info.used_memory().iter().any(must_touch_stack)
    }

    fn control_is_confined(&self, start: u64) -> bool {
        let instruction = &self.instruction;
        match instruction.flow_control() {
            FlowControl::Next | FlowControl::Exception => true,
            FlowControl::Interrupt => self.is(&[M::Int3]),
            FlowControl::UnconditionalBranch
            | FlowControl::ConditionalBranch
            | FlowControl::Call => {
                let target = instruction.near_branch_target() + start;
                instruction.op0_kind() == OpKind::NearBranch64
                    && ((ADDRESS..ADDRESS + 256).contains(&target) || target < 2 << 20)
            }
            FlowControl::IndirectBranch | FlowControl::IndirectCall => {
                matches!(self.thread_block_word(), Some(0 | 24))
                    || (instruction.op0_register().is_gpr64()
                        && self.guarded == Guarded::Jump(self.register(0)))
            }
            _ => false,
        }
    }

    fn uses_only_ordinary_registers(&self) -> bool {
        let is_ordinary = |register: Register| {
            register.is_gpr()
                || register.is_vector_register()
                || register.is_k()
                || register.is_mm()
                || register.is_st()
        };
        let system_flags = RflagsBits::IF | RflagsBits::AC | RflagsBits::UIF;
        (!self.instruction.is_privileged() || self.is(&[M::Hlt]))
            && !self.instruction.is_save_restore_instruction()
            && (self.instruction.rflags_modified() & system_flags == 0 || self.is(&[M::Int3]))
            && (self.info.used_registers().iter()).all(|used| {
                is_ordinary(used.register())
                    || (used.register().is_segment_register() && !writes(used.access()))
            })
    }

    fn state_is_declared(&self) -> bool {
        use CpuidFeature::{FPU, FPU287, FPU387, MMX};
        let instruction = &self.instruction;
        let uses = |test: fn(Register) -> bool| {
            self.info
                .used_registers()
                .iter()
                .any(|used| test(used.register()))
        };
        let is_x87 = instruction
            .cpuid_features()
            .iter()
            .any(|feature| [FPU, FPU287, FPU387, MMX].contains(feature));
        let is_raw = uses(Register::is_mm)
            || self.is(&[M::Fnstsw, M::Fnstenv, M::Fnsave, M::Fldenv, M::Frstor]);
        let encoding = instruction.encoding();
        let classes = [
            (
                state::X87,
                is_x87 || uses(Register::is_mm) || self.is(&[M::Wait]),
            ),
            (state::X87_RAW, is_raw),
            (
                state::X87_CONTROL,
                is_raw || self.is(&[M::Fldcw, M::Fninit]),
            ),
            (
                state::MXCSR,
                self.is(&[M::Ldmxcsr, M::Stmxcsr, M::Vldmxcsr, M::Vstmxcsr]),
            ),
            (
                state::AVX,
                encoding != EncodingKind::Legacy
                    && (uses(Register::is_vector_register) || uses(Register::is_k)),
            ),
            (
                state::AVX512,
                encoding == EncodingKind::EVEX || uses(Register::is_k),
            ),
            (
                state::DIRECTION,
                instruction.rflags_modified() & !instruction.rflags_cleared() & RflagsBits::DF != 0,
            ),
        ];
        let expected: u8 = classes
            .iter()
            .filter(|class| class.1)
            .map(|class| class.0)
            .sum();
        // Declaring too much is safe, but slows transitions, so it is allowed only where a form
        // with a memory operand happens to use no register of its class.
        let may_add = match encoding {
            _ if self.is(&[M::Cvtpi2ps, M::Cvtpi2pd]) => {
                state::X87 | state::X87_CONTROL | state::X87_RAW
            }
            EncodingKind::Legacy => 0,
            _ if format!("{:?}", instruction.mnemonic()).starts_with('V') => state::AVX,
            _ => 0,
        };
        self.accepted.state & expected == expected
            && self.accepted.state & !may_add & !expected == 0
    }
}

/// The manuals define these to fault for some choices of registers (a gather whose index is its
/// destination, for one), so they will not come to mean something else.
fn restricts_registers(instruction: &Instruction) -> bool {
    instruction.is_vsib() || instruction.op_code().requires_unique_dest_reg_num()
}

struct Judge {
    factory: InstructionInfoFactory,
    accepted: usize,
}

impl Judge {
    fn consider(&mut self, bytes: &[u8]) {
        let Ok(decoded) = decode(bytes) else {
            return;
        };
        let code = &bytes[..decoded.length];
        let mut instruction = iced_decode(bytes);
        if decoded.returns.is_some() {
            // Two instructions to iced. The cases in `tests/x86_64/rules` cover what they may push.
            assert_eq!(
                instruction.mnemonic(),
                iced_x86::Mnemonic::Push,
                "{code:02x?}"
            );
            assert_eq!(code[instruction.len()..], [0xc3], "{code:02x?}");
            return;
        }
        if instruction.is_invalid() {
            instruction =
                Decoder::with_ip(64, bytes, ADDRESS, DecoderOptions::NO_INVALID_CHECK).decode();
            assert!(
                restricts_registers(&instruction),
                "{code:02x?} is not an instruction"
            );
        }
        assert_eq!(instruction.len(), code.len(), "{code:02x?}: {instruction}");
        let on_amd = Decoder::with_ip(
            64,
            bytes,
            ADDRESS,
            DecoderOptions::AMD | DecoderOptions::NO_INVALID_CHECK,
        )
        .decode();
        assert!(
            on_amd.eq_all_bits(&instruction),
            "{code:02x?}: {instruction}, but on AMD {on_amd}"
        );

        match check(code, false) {
            Ok(accepted) => self.judge(code, instruction, Guarded::Nothing, accepted),
            Err(rule) => {
                for guarded in Guarded::candidates(rule) {
                    let code = [&guarded.code(), code].concat();
                    if let Ok(accepted) = check(&code, false) {
                        self.judge(&code, instruction, guarded, accepted);
                    }
                }
            }
        }
    }

    fn judge(
        &mut self,
        code: &[u8],
        instruction: Instruction,
        guarded: Guarded,
        accepted: Accepted,
    ) {
        self.accepted += 1;
        let info = self.factory.info(&instruction);
        let subject = Subject {
            instruction,
            info,
            guarded,
            accepted,
            after_adjustment: check(code, true),
        };
        let start = (code.len() - instruction.len()) as u64;
        for (holds, what) in [
            (subject.memory_is_confined(), "memory"),
            (subject.stack_pointer_is_confined(), "stack pointer"),
            (subject.adjustment_is_respected(), "probe"),
            (subject.control_is_confined(start), "control flow"),
            (subject.uses_only_ordinary_registers(), "registers"),
            (subject.state_is_declared(), "state"),
        ] {
            assert!(
                holds,
                "{what}: {code:02x?}: {instruction} after guard {guarded:?}: {info:x?}"
            );
        }
    }
}

fn judge_all(enumerate: impl FnOnce(&mut Encodings<&mut dyn FnMut(&[u8])>)) -> usize {
    let mut judge = Judge {
        factory: InstructionInfoFactory::new(),
        accepted: 0,
    };
    enumerate(&mut Encodings::new(4, &mut |bytes| judge.consider(bytes)));
    judge.accepted
}

const ADDRESSING: [&[u8]; 6] = [&[], &[0x65, 0x67], &[0x64], &[0x65], &[0x67], &[0x64, 0x67]];

#[test]
fn accepted_legacy_encodings_are_safe() {
    let accepted = judge_all(|encodings| {
        for addressing in &ADDRESSING[..3] {
            for selector in [&[][..], &[0x66], &[0xf3], &[0xf2]] {
                encodings.legacy(&[addressing, selector].concat(), 0x40..=0x4f);
            }
        }
    });
    assert!(accepted > 1_000_000, "{accepted}");
}

#[test]
fn accepted_combinations_of_prefixes_are_safe() {
    let prefixes = || PREFIXES.into_iter().chain([0x41]);
    let accepted = judge_all(|encodings| {
        for first in prefixes() {
            encodings.legacy(&[first], [0x48]);
            encodings.legacy(&[0x67, first, 0x65], []);
            encodings.vex(&[first], 2);
            encodings.evex(&[first], 8);
            for second in prefixes() {
                encodings.legacy(&[first, second], []);
            }
        }
    });
    assert!(accepted > 100_000, "{accepted}");
}

#[test]
fn accepted_vex_and_evex_encodings_are_safe() {
    let accepted = judge_all(|encodings| {
        for (addressing, samples) in ADDRESSING.into_iter().zip([256, 64, 16, 4, 4, 4]) {
            encodings.vex(addressing, samples);
            encodings.evex(addressing, 4 * samples);
        }
    });
    assert!(accepted > 100_000, "{accepted}");
}
