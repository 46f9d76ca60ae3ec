//! Demangles the C++ names in a text, for `lfi-run` and `lfi-verify`.
//!
//! A guest chooses its names, and 50 bytes can make a demangler take exponential time. So a forked
//! child does the work, within limits. It executes no file, since a guest may have written to it.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod child;
#[allow(unsafe_code)]
mod ffi;
mod names;

use child::Limits;
use std::time::Duration;

const INPUT_BYTES_PER_SECOND: u64 = 4 << 20;
const WALL_TIME_PER_CPU_TIME: u64 = 4;
const BASE_MEMORY: u64 = 256 << 20;
const MEMORY_PER_INPUT_BYTE: u64 = 32;

/// `None` leaves the text as it is.
pub fn demangle(text: &str) -> Option<String> {
    text.find("_Z")?;
    let size = text.len() as u64;
    let cpu_seconds = 1 + size / INPUT_BYTES_PER_SECOND;
    let limits = Limits {
        cpu_seconds,
        wall_time: Duration::from_secs(cpu_seconds * WALL_TIME_PER_CPU_TIME),
        more_memory: BASE_MEMORY + size * MEMORY_PER_INPUT_BYTE,
    };
    child::run(&limits, || names::demangle_all(text))
}
