//! Holds LLVM's account of an instruction to iced-x86's. LLVM 19 falls short in four known ways.
//! Each is excused as narrowly as can be, and counted.

use super::effects::{Effects, Memory};
use super::heads::{Bytes, PREFIXES};
use super::llvm::Reader;
use crate::decoders::Llvm;
use iced_x86::{Instruction, Mnemonic, OpCodeOperandKind};

const ADDRESS_SIZE: u8 = 0x67;
const LOCK: u8 = 0xf0;

/// A shortcoming of LLVM's, in words.
pub type Excuse = &'static str;

pub struct SecondDecoder {
    llvm: Llvm,
    reader: Reader,
}

impl SecondDecoder {
    pub fn new() -> Self {
        Self {
            llvm: Llvm::x86_64(),
            reader: Reader::new(),
        }
    }

    /// `instruction` and `effects` are iced-x86's account of `bytes`.
    pub fn confirm(
        &mut self,
        bytes: &Bytes,
        instruction: &Instruction,
        effects: &Effects,
        must_fault: bool,
    ) -> Result<Option<Excuse>, String> {
        let length = instruction.len();
        let Err(why) = self.agrees(bytes, length, effects) else {
            return Ok(None);
        };
        if must_fault && self.llvm.decode(bytes).is_none() {
            return Ok(Some("does not know a choice of registers that must fault"));
        }
        let Some(memory) = effects.memory else {
            return Err(why);
        };
        let with = |memory| Effects {
            memory: Some(memory),
            ..*effects
        };
        let wide = Memory {
            is_32_bit: false,
            ..memory
        };
        let is_affine = matches!(
            instruction.mnemonic(),
            Mnemonic::Vgf2p8affineqb | Mnemonic::Vgf2p8affineinvqb
        );
        let (excuse, retrial) = if is_affine && instruction.is_broadcast() {
            let displacement = memory.displacement / 8;
            let expected = with(Memory {
                displacement,
                ..memory
            });
            (
                "does not scale a short displacement",
                self.agrees(bytes, length, &expected),
            )
        } else if instruction
            .op_code()
            .op_kinds()
            .contains(&OpCodeOperandKind::mem_offs)
        {
            // The length still shows that it has seen the prefix.
            let displacement = (memory.displacement as u32).into();
            let expected = with(Memory {
                displacement,
                ..wide
            });
            (
                "does not print the size of a bare address",
                self.agrees(bytes, length, &expected),
            )
        } else if let Some(simpler) = without_address_size(bytes) {
            (
                "misreads 66, f2 or f3 beside 67, but agrees without 67",
                self.agrees(&simpler, length - 1, &with(wide)),
            )
        } else {
            return Err(why);
        };
        retrial.map(|()| Some(excuse)).or(Err(why))
    }

    fn agrees(&mut self, bytes: &[u8], length: usize, effects: &Effects) -> Result<(), String> {
        // LLVM takes a leading `lock` for an instruction of its own.
        let skipped = usize::from(bytes[0] == LOCK);
        let (size, text) = (self.llvm.decode(&bytes[skipped..])).ok_or("is unknown to LLVM")?;
        match self.reader.effects(text) {
            Ok(other) if skipped + size == length && other == *effects => Ok(()),
            other => Err(format!(
                "has {effects:x?}, but to LLVM is {size} bytes of '{}', with {other:x?}",
                text.trim()
            )),
        }
    }
}

/// If the prefixes have both `67` and one that selects, drops the first and puts the rest in the
/// order that LLVM expects.
fn without_address_size(bytes: &Bytes) -> Option<Vec<u8>> {
    let count = bytes.iter().position(|byte| !PREFIXES.contains(byte))?;
    let mut simpler = bytes.to_vec();
    simpler[..count].sort_unstable();
    simpler.remove(
        simpler[..count]
            .iter()
            .position(|prefix| *prefix == ADDRESS_SIZE)?,
    );
    let selects = |prefix: &u8| matches!(prefix, 0x66 | 0xf2 | 0xf3);
    bytes[..count].iter().any(selects).then_some(simpler)
}
