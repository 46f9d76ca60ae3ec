//! The exact bytes of the guard sequences in `docs/abi.md`.

use super::decode::RSP;

pub const RSI: u8 = 6;
pub const RDI: u8 = 7;

/// Offsets in the thread block.
pub mod word {
    pub const ENTRY: i64 = 0;
    pub const TP: i64 = 8;
    pub const ADDR: i64 = 16;
    pub const TARGET: i64 = 24;
    pub const SPILL: [i64; 4] = [32, 40, 48, 56];
    pub const END: i32 = 64;
}

const FS: u8 = 0x64;
const GS: u8 = 0x65;
const ADDRESS_SIZE: u8 = 0x67;

/// Machine code, built an instruction at a time.
#[derive(Clone, Copy, Default)]
pub struct Guard {
    bytes: [u8; 32],
    length: usize,
}

impl Guard {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// `movb %gs:MAP(%eR),%Rb`
    pub fn look_up(&mut self, register: u8, map_distance: u32) -> &mut Self {
        self.put([GS, ADDRESS_SIZE]);
        match register {
            0..4 => {}
            // Without a REX, these would be %ah to %bh.
            4..8 => _ = self.put([0x40]),
            _ => _ = self.put([0x45]),
        }
        self.put([0x8a, modrm(2, register, register)]);
        if register == 12 {
            self.put([0x24]);
        }
        self.put(map_distance.to_le_bytes())
    }

    /// `xorl %esp,%eR`; `xorq %rsp,%R`
    pub fn add_base(&mut self, register: u8) -> &mut Self {
        self.xor_esp(register)
            .put([0x48 | register >> 3, 0x31, modrm(3, RSP, register)])
    }

    /// `xorl %esp,%eR`
    pub fn xor_esp(&mut self, register: u8) -> &mut Self {
        if register >= 8 {
            self.put([0x41]);
        }
        self.put([0x31, modrm(3, RSP, register)])
    }

    /// `movl %eR,%fs:ADDR`; `movq %fs:ADDR,%R`, for `%rsi` or `%rdi`
    pub fn through_addr(&mut self, register: u8, addr: i32) -> &mut Self {
        let operand = [modrm(0, register, 4), 0x25];
        self.put([FS, 0x89]).put(operand).put(addr.to_le_bytes());
        self.put([FS, 0x48, 0x8b])
            .put(operand)
            .put(addr.to_le_bytes())
    }

    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.bytes[self.length..][..N].copy_from_slice(&bytes);
        self.length += N;
        self
    }
}

fn modrm(mode: u8, reg: u8, rm: u8) -> u8 {
    mode << 6 | (reg & 7) << 3 | rm & 7
}
