//! The targets for libFuzzer that are in Rust. `FUZZ_TARGET` picks one.
//!
//! Each panics if it finds a fault, and otherwise says whether the input was accepted.

mod assembly;
mod file;
mod lines;
mod passes;
mod splice;

// These are parts of a command, so no library has them.
#[expect(dead_code)]
#[path = "../../../../verifier/src/bin/lfi-verify/describe/line_tables.rs"]
mod line_tables;
#[expect(dead_code)]
#[path = "../../../../verifier/src/bin/lfi-verify/report.rs"]
mod report;
#[allow(dead_code)]
#[path = "../../../../verifier/src/bin/lfi-verify/text.rs"]
mod text;
const STATUS_FAILED: u8 = 2;

use lfi_rewriter::Architecture;
use lfi_verifier::Machine;
use splice::Unit;
use std::ffi::{c_int, c_uint};
use std::slice;
use std::sync::LazyLock;

type Check = fn(&[u8]) -> bool;

static TARGET: LazyLock<(Check, Unit)> = LazyLock::new(|| {
    use Architecture::*;
    match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("file") => (file::check, Unit::Bytes(4)),
        Ok("lines") => (lines::check, Unit::Bytes(1)),
        Ok("text-x86_64") => (|it| passes::check(Machine::X86_64, it), Unit::Bytes(1)),
        Ok("text-arm64") => (|it| passes::check(Machine::Arm64, it), Unit::Bytes(4)),
        Ok("assembly-x86_64") => (|it| assembly::check(X86_64, it), Unit::Text),
        Ok("assembly-arm64") => (|it| assembly::check(Arm64, it), Unit::Text),
        other => panic!("FUZZ_TARGET names no target: {other:?}"),
    }
});

unsafe extern "C" {
    safe fn count_verdict(is_accepted: bool);
    fn LLVMFuzzerMutate(data: *mut u8, size: usize, capacity: usize) -> usize;
}

/// A number that the input decides, for the choices that are no part of it.
fn digest(input: &[u8]) -> usize {
    let last = input.iter().rev().take(8);
    last.fold(input.len(), |sum, &byte| sum + usize::from(byte))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> c_int {
    // SAFETY: libFuzzer gives whole buffers, here and below.
    count_verdict(TARGET.0(unsafe { slice::from_raw_parts(data, size) }));
    0
}

/// libFuzzer's own mutations. With this defined, they take even turns with the next function.
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomMutator(
    data: *mut u8,
    size: usize,
    capacity: usize,
    _seed: c_uint,
) -> usize {
    // SAFETY: the same.
    unsafe { LLVMFuzzerMutate(data, size, capacity) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomCrossOver(
    host: *const u8,
    host_size: usize,
    donor: *const u8,
    donor_size: usize,
    output: *mut u8,
    capacity: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: the same.
    unsafe {
        let host = slice::from_raw_parts(host, host_size);
        let donor = slice::from_raw_parts(donor, donor_size);
        let child = splice::splice(TARGET.1, host, donor, seed.into());
        let size = child.len().min(capacity);
        output.copy_from(child.as_ptr(), size);
        size
    }
}
