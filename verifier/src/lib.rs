//! Decides whether an executable stays inside its sandbox. `docs/abi.md` lists what is accepted, and
//! `docs/rules*.md` show why that is safe.

#![deny(unsafe_code)]

pub mod arm64;
mod class;
mod elf;
mod error;
#[allow(unsafe_code)]
mod ffi;
mod layout;
mod policy;
mod rule;
mod survey;
mod symbols;
pub mod x86_64;

pub use class::Class;
pub use elf::{Elf, HEADER_SIZE};
pub use error::{Error, printable};
pub use layout::{Layout, Machine, Mode, Segment, read_layout};
pub use policy::Policy;
pub use rule::Rule;
pub use survey::{Violation, violations};
pub use symbols::{function_at, functions_around};

/// Says from the first [`HEADER_SIZE`] bytes of a file whether the rest is worth reading.
pub fn check_header(start: &[u8]) -> Result<(), Error> {
    elf::machine(&elf::read_header(start)?).map(drop)
}

/// What the loader says about the place where x86-64 text will run.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Host {
    /// The distance from the host's thread pointer to the thread block.
    pub thread_block_offset: i32,
    /// A promise that while a thread runs this text, nothing else changes its sandbox's memory: no
    /// other thread or process, and no write to a mapped file. Returns are then faster.
    pub exclusive_memory: bool,
}

/// Checks `text`, a private copy of the text segment. It holds
/// [`Layout::text_pages_size`] bytes, and `map` holds [`Layout::map_size`].
///
/// On acceptance `text` is ready to run: its tail is filled with traps, and its thread-block forms
/// and returns suit `host`. `map` holds the target map.
/// The result is the set of processor state that the text can touch: [`x86_64::state`] or
/// [`arm64::state`].
pub fn check_text(
    layout: &Layout,
    text: &mut [u8],
    map: &mut [u8],
    host: Host,
    policy: Policy,
) -> Result<u32, Error> {
    if text.len() != layout.text_pages_size() || map.len() != layout.map_size() {
        return Err(Error::unusable(
            "the buffers are not the size of the text's pages",
        ));
    }
    let policy = policy.for_text_of(layout)?;
    let (text, tail) = text.split_at_mut(layout.text().file_size as usize);
    match layout.machine() {
        Machine::X86_64 => {
            tail.fill(x86_64::TRAP);
            x86_64::check(layout, (text, map), host, policy)
        }
        Machine::Arm64 => {
            tail.fill(arm64::TRAP);
            arm64::check(layout, text, policy)
        }
    }
}

/// Checks a whole file, for callers that will not run it.
pub fn verify(file: &[u8]) -> Result<(), Error> {
    verify_under(file, Policy::default())
}

/// The same as [`verify`], but also refuses what `policy` denies.
pub fn verify_under(file: &[u8], policy: Policy) -> Result<(), Error> {
    let layout = read_layout(file)?;
    let (mut text, mut map) = (zeros(layout.text_pages_size())?, zeros(layout.map_size())?);
    text[..layout.text().file_size as usize].copy_from_slice(layout.text_in(file));
    check_text(&layout, &mut text, &mut map, Host::default(), policy).map(drop)
}

fn zeros(size: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    (bytes.try_reserve_exact(size)).map_err(|_| Error::unusable("out of memory"))?;
    bytes.resize(size, 0);
    Ok(bytes)
}
