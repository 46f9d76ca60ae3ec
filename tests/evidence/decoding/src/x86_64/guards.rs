//! The guards of docs/abi.md, right and wrong, to put before an instruction. iced-x86 encodes them.

use super::effects::{RDI, RSI, RSP};
use iced_x86::{Code, Encoder, Instruction, MemoryOperand, Register};

pub const MAP: u32 = 0x10_0000;
pub const ADDR: i64 = 16;

/// One instruction of a guard, with its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// `movb %gs:MAP(%eR),%Rb`
    LookUp(u8),
    /// `xorl %esp,%eR`
    XorEsp(u8),
    /// `xorq %rsp,%R`
    XorRsp(u8),
    /// `movl %eR,%fs:ADDR`
    StoreAddr(u8),
    /// `movq %fs:ADDR,%R`
    LoadAddr(u8),
}

impl Step {
    fn encode(self) -> Vec<u8> {
        use Step::*;
        let (LookUp(number) | XorEsp(number) | XorRsp(number) | StoreAddr(number)
        | LoadAddr(number)) = self;
        let number = u32::from(number);
        let (whole, half) = (Register::RAX + number, Register::EAX + number);
        // iced-x86 numbers %ah to %bh between %bl and %spl.
        let byte = Register::AL + number + if number < 4 { 0 } else { 4 };
        let map = MemoryOperand::with_base_displ_bcst_seg(half, MAP.into(), false, Register::GS);
        let addr = MemoryOperand {
            segment_prefix: Register::FS,
            ..MemoryOperand::with_displ(ADDR as u64, 8)
        };
        let instruction = match self {
            LookUp(_) => Instruction::with2(Code::Mov_r8_rm8, byte, map),
            XorEsp(_) => Instruction::with2(Code::Xor_rm32_r32, half, Register::ESP),
            XorRsp(_) => Instruction::with2(Code::Xor_rm64_r64, whole, Register::RSP),
            StoreAddr(_) => Instruction::with2(Code::Mov_rm32_r32, addr, half),
            LoadAddr(_) => Instruction::with2(Code::Mov_r64_rm64, whole, addr),
        };
        let mut encoder = Encoder::new(64);
        (instruction.and_then(|instruction| encoder.encode(&instruction, 0)))
            .expect("a guard can be encoded");
        encoder.take_buffer()
    }
}

#[derive(Default)]
pub struct Guard {
    pub steps: Vec<Step>,
    pub code: Vec<u8>,
    /// Where each step starts, and then where the last ends.
    pub offsets: Vec<usize>,
}

impl Guard {
    pub fn new(steps: &[Step]) -> Self {
        let (mut code, mut offsets) = (Vec::new(), vec![0]);
        for step in steps {
            code.extend(step.encode());
            offsets.push(code.len());
        }
        let steps = steps.to_vec();
        Self {
            steps,
            code,
            offsets,
        }
    }
}

/// Each guard on each register, each part of one that could pass for the whole, and each pair of
/// pointer guards.
pub fn all() -> Vec<Guard> {
    use Step::*;
    let mut all = Vec::new();
    for r in (0..16).filter(|register| *register != RSP) {
        all.push(Guard::new(&[LookUp(r), XorEsp(r), XorRsp(r)]));
        all.push(Guard::new(&[XorEsp(r), XorRsp(r)]));
        all.push(Guard::new(&[LookUp(r)]));
        all.push(Guard::new(&[XorEsp(r)]));
    }
    let pointer_guards = [RSI, RDI].map(|r| [[XorEsp(r), XorRsp(r)], [StoreAddr(r), LoadAddr(r)]]);
    for last in pointer_guards.as_flattened() {
        all.push(Guard::new(last));
        for first in pointer_guards.as_flattened() {
            all.push(Guard::new(&[*first, *last].concat()));
        }
    }
    all
}
