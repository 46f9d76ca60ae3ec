//! LLVM MC and Capstone, through their C interfaces. Each turns an instruction at address 0 into text,
//! so that a PC-relative operand reads as an offset. Both reuse one buffer.

use capstone_sys::{cs_arch, cs_insn, cs_mode, csh};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Once;

/// The extensions that docs/rules-arm64.md claims.
const ARM64_FEATURES: &CStr =
    c"+v8a,+fp-armv8,+neon,+crc,+lse,+lor,+rcpc,+rcpc-immo,+aes,+sha2,+sha3,\
    +sm4,+rdm,+dotprod,+fullfp16,+fp16fml,+jsconv,+complxnum,+fptoint,+flagm,+altnzcv,+bf16,+i8mm,\
    +bti,+sb";

#[link(name = "LLVM-19")]
unsafe extern "C" {
    safe fn LLVMInitializeAArch64TargetInfo();
    safe fn LLVMInitializeAArch64TargetMC();
    safe fn LLVMInitializeAArch64Disassembler();
    safe fn LLVMInitializeX86TargetInfo();
    safe fn LLVMInitializeX86TargetMC();
    safe fn LLVMInitializeX86Disassembler();
    fn LLVMCreateDisasmCPUFeatures(
        triple: *const c_char,
        cpu: *const c_char,
        features: *const c_char,
        information: *mut c_void,
        tag_type: c_int,
        operand_callback: *mut c_void,
        symbol_callback: *mut c_void,
    ) -> *mut c_void;
    fn LLVMDisasmInstruction(
        context: *mut c_void,
        bytes: *const u8,
        size: u64,
        address: u64,
        text: *mut c_char,
        text_size: usize,
    ) -> usize;
    fn LLVMDisasmDispose(context: *mut c_void);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Text<'a> {
    pub mnemonic: &'a str,
    pub operands: &'a str,
}

impl<'a> Text<'a> {
    pub fn from_line(line: &'a str) -> Self {
        let comment = line.find('/').unwrap_or(line.len());
        let line = line[..comment].trim_ascii();
        let (mnemonic, operands) = line.split_once(['\t', ' ']).unwrap_or((line, ""));
        Self { mnemonic, operands }
    }
}

/// Splits at the commas that no brackets enclose.
pub fn split_operands(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut depth = 0;
        let end = rest.bytes().position(|byte| {
            match byte {
                b'[' | b'{' | b'(' => depth += 1,
                b']' | b'}' | b')' => depth -= 1,
                _ => {}
            }
            byte == b',' && depth == 0
        });
        let operand;
        (operand, rest) = end.map_or((rest, ""), |end| (&rest[..end], &rest[end + 1..]));
        (!operand.is_empty()).then(|| operand.trim_ascii())
    })
}

impl std::fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", self.mnemonic, self.operands)
    }
}

pub struct Llvm {
    context: *mut c_void,
    buffer: [c_char; 160],
}

impl Llvm {
    pub fn arm64() -> Self {
        Self::new(c"aarch64", ARM64_FEATURES)
    }

    pub fn x86_64() -> Self {
        Self::new(c"x86_64", c"")
    }

    fn new(triple: &CStr, features: &CStr) -> Self {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            LLVMInitializeAArch64TargetInfo();
            LLVMInitializeAArch64TargetMC();
            LLVMInitializeAArch64Disassembler();
            LLVMInitializeX86TargetInfo();
            LLVMInitializeX86TargetMC();
            LLVMInitializeX86Disassembler();
        });
        let (triple, cpu, none) = (triple.as_ptr(), c"".as_ptr(), null_mut());
        // SAFETY: the strings end in NUL, and the callbacks are optional.
        let context = unsafe {
            LLVMCreateDisasmCPUFeatures(triple, cpu, features.as_ptr(), none, 0, none, none)
        };
        assert!(!context.is_null(), "LLVM has no such disassembler");
        let buffer = [0; 160];
        Self { context, buffer }
    }

    /// The length and text of the instruction that `bytes` starts with. This interface reports a soft
    /// failure, LLVM's mark for an unpredictable ARM64 word, as a failure.
    pub fn decode(&mut self, bytes: &[u8]) -> Option<(usize, &str)> {
        let (text, capacity) = (self.buffer.as_mut_ptr(), self.buffer.len());
        let (code, size) = (bytes.as_ptr(), bytes.len() as u64);
        // SAFETY: the context is live, and both buffers have the sizes given.
        let length = unsafe { LLVMDisasmInstruction(self.context, code, size, 0, text, capacity) };
        (length != 0).then(|| (length, string(&self.buffer)))
    }

    pub fn decode_word(&mut self, word: u32) -> Option<Text<'_>> {
        (self.decode(&word.to_le_bytes())).map(|(_, line)| Text::from_line(line))
    }
}

impl Drop for Llvm {
    fn drop(&mut self) {
        // SAFETY: the context is live, and not used again.
        unsafe { LLVMDisasmDispose(self.context) }
    }
}

pub struct Capstone {
    handle: csh,
    instruction: *mut cs_insn,
}

impl Capstone {
    pub fn new() -> Self {
        let mut handle = 0;
        // SAFETY: the handle is used only if it opened.
        let instruction = unsafe {
            let error = capstone_sys::cs_open(
                cs_arch::CS_ARCH_ARM64,
                cs_mode::CS_MODE_LITTLE_ENDIAN,
                &mut handle,
            );
            assert_eq!(error, 0, "Capstone has no ARM64 disassembler");
            capstone_sys::cs_malloc(handle)
        };
        assert!(!instruction.is_null());
        Self {
            handle,
            instruction,
        }
    }

    pub fn decode(&mut self, word: u32) -> Option<Text<'_>> {
        let bytes = word.to_le_bytes();
        let (mut code, mut size, mut address) = (bytes.as_ptr(), bytes.len(), 0);
        // SAFETY: the handle and the instruction are live, and `code` has `size` bytes.
        let instruction = unsafe {
            capstone_sys::cs_disasm_iter(
                self.handle,
                &mut code,
                &mut size,
                &mut address,
                self.instruction,
            )
            .then(|| &*self.instruction)?
        };
        Some(Text {
            mnemonic: string(&instruction.mnemonic),
            operands: string(&instruction.op_str),
        })
    }
}

impl Drop for Capstone {
    fn drop(&mut self) {
        // SAFETY: both are live, and not used again.
        unsafe {
            capstone_sys::cs_free(self.instruction, 1);
            capstone_sys::cs_close(&mut self.handle);
        }
    }
}

fn string(buffer: &[c_char]) -> &str {
    // SAFETY: `c_char` and `u8` have the same layout.
    let bytes = unsafe { std::slice::from_raw_parts(buffer.as_ptr().cast(), buffer.len()) };
    let text = CStr::from_bytes_until_nul(bytes).expect("the text ends in NUL");
    text.to_str().expect("the text is ASCII")
}
