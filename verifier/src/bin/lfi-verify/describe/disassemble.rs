//! Spells out instructions with Capstone.

use crate::report::{Finding, Instruction};
use capstone::Capstone;
use capstone::arch::{BuildsCapstone, BuildsCapstoneSyntax, arm64, x86};
use lfi_verifier::Machine;
use std::cell::OnceCell;

/// Nothing says where an unknown x86-64 instruction ends.
const UNKNOWN_BYTES_SHOWN: usize = 8;

pub struct Disassembler {
    machine: Machine,
    /// An accepted file needs none.
    capstone: OnceCell<Option<Capstone>>,
}

impl Disassembler {
    pub fn new(machine: Machine) -> Self {
        let capstone = OnceCell::new();
        Self { machine, capstone }
    }

    pub fn length_of(&self, code: &[u8]) -> Option<usize> {
        Some(self.decode(code, 0)?.bytes.len())
    }

    /// `text` is at the address `start`.
    pub fn add_instructions(&self, text: &[u8], start: u32, findings: &mut [Finding]) {
        let instruction_at = |address: u32| {
            let code = text.get(address.checked_sub(start)? as usize..)?;
            code.first()?;
            Some((self.decode(code, address)).unwrap_or_else(|| self.as_data(code)))
        };
        for finding in findings {
            finding.instruction = finding.address.and_then(instruction_at);
        }
    }

    fn decode(&self, code: &[u8], address: u32) -> Option<Instruction> {
        let capstone = self.capstone.get_or_init(|| open(self.machine)).as_ref()?;
        let decoded = capstone.disasm_count(code, address.into(), 1).ok()?;
        let instruction = decoded.first()?;
        let text = format!("{} {}", instruction.mnemonic()?, instruction.op_str()?);
        Some(Instruction {
            text: text.trim_end().into(),
            bytes: instruction.bytes().into(),
        })
    }

    fn as_data(&self, code: &[u8]) -> Instruction {
        if let (Machine::Arm64, Some(word)) = (self.machine, code.first_chunk()) {
            return Instruction {
                text: format!(".inst {:#010x}", u32::from_le_bytes(*word)),
                bytes: word.into(),
            };
        }
        let bytes = &code[..code.len().min(UNKNOWN_BYTES_SHOWN)];
        let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        Instruction {
            text: format!(".byte {}", numbers.join(", ")),
            bytes: bytes.into(),
        }
    }
}

fn open(machine: Machine) -> Option<Capstone> {
    let builder = Capstone::new();
    let capstone = match machine {
        Machine::X86_64 => (builder.x86().mode(x86::ArchMode::Mode64))
            .syntax(x86::ArchSyntax::Att)
            .build(),
        Machine::Arm64 => builder.arm64().mode(arm64::ArchMode::Arm).build(),
    };
    capstone.ok()
}
