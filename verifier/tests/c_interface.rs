//! The functions of `lfi_verifier.h`, called as a loader in C calls them.

use crate::assemble::{ARM64, X86_64};
use crate::load::{load, text_of};
use goblin::elf64::program_header::{PF_R, PF_W, PF_X};
use lfi_verifier::{Host, Layout, read_layout, verify};
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

const ACCEPTED: u32 = 0;
const REJECTED: u32 = 1;
const UNUSABLE: u32 = 2;
const MESSAGE_SIZE: usize = 1024;

unsafe extern "C" {
    fn lfi_verifier_read_layout(
        file: *const u8,
        file_size: usize,
        layout: *mut Layout,
        message: *mut u8,
    ) -> u32;
    fn lfi_verifier_check_text(
        file: *const u8,
        file_size: usize,
        text: *mut u8,
        map: *mut u8,
        pages_size: usize,
        host: Host,
        allows_stores_only: bool,
        state: *mut u32,
        message: *mut u8,
    ) -> u32;
}

/// The verdict of `call`, and the message that it leaves. It must fill its buffer, and no more.
fn verdict_of(call: impl FnOnce(*mut u8) -> u32) -> (u32, String) {
    let mut buffer = [0xff; MESSAGE_SIZE + 1];
    let verdict = call(buffer.as_mut_ptr());
    assert_eq!(buffer[MESSAGE_SIZE - 1..], [0, 0xff]);
    let message = CStr::from_bytes_until_nul(&buffer).unwrap();
    (verdict, message.to_str().unwrap().to_owned())
}

/// What the Rust interface says of `file`.
fn message_for(file: &[u8]) -> String {
    verify(file).map_or_else(|error| error.describe(file, |_| None), |()| String::new())
}

#[test]
fn the_layout_comes_with_its_verdict() {
    let mut layout = MaybeUninit::zeroed();
    let mut read = |start, size| {
        // SAFETY: `start` has `size` bytes.
        verdict_of(|out| unsafe { lfi_verifier_read_layout(start, size, layout.as_mut_ptr(), out) })
    };
    assert_eq!(read(null(), 0), (UNUSABLE, message_for(&[])));
    let native = X86_64.assemble("header; text; hlt");
    let expected = (REJECTED, message_for(&native));
    assert_eq!(read(native.as_ptr(), native.len()), expected);

    // Flags that only a processor or a system defines are dropped.
    let file = X86_64.assemble("segment 0x400000, flags=PF_R|PF_W|0xfff00000; hlt");
    assert_eq!(read(file.as_ptr(), file.len()), (ACCEPTED, String::new()));
    // SAFETY: an accepted file's layout has been written.
    let segments = unsafe { layout.assume_init_ref() }.segments();
    let flags: Vec<_> = segments.iter().map(|segment| segment.flags).collect();
    assert_eq!(flags, [PF_R | PF_X, PF_R | PF_W]);
}

#[test]
fn the_text_comes_with_its_verdict() {
    let host = Host {
        thread_block_offset: -64,
        exclusive_memory: false,
    };
    let stores_only = X86_64.assemble("header ET_DYN; text; note mode=2; movq (%rdi), %rax");
    for (file, has_map, expected) in [
        (stores_only.clone(), true, REJECTED),
        (stores_only.clone(), true, ACCEPTED),
        (X86_64.assemble("fld1; jmp *%fs:ENTRY"), true, ACCEPTED),
        (X86_64.assemble("syscall"), true, REJECTED),
        (ARM64.assemble("fmov d0, x0"), false, ACCEPTED),
        // A map is of no use on ARM64, and no error either.
        (ARM64.assemble("fmov d0, x0"), true, ACCEPTED),
        (ARM64.assemble("svc #0"), false, REJECTED),
    ] {
        let allows_stores_only = file == stores_only && expected == ACCEPTED;
        let size = read_layout(&file).unwrap().text_pages_size();
        let (mut text, mut map, mut state) = (vec![0; size], vec![0; size], 0);
        text[..text_of(&file).len()].copy_from_slice(text_of(&file));
        let map_start = if has_map {
            map.as_mut_ptr()
        } else {
            null_mut()
        };
        // SAFETY: each buffer has the size that comes with it.
        let verdict = verdict_of(|message| unsafe {
            let (start, text) = (file.as_ptr(), text.as_mut_ptr());
            lfi_verifier_check_text(
                start,
                file.len(),
                text,
                map_start,
                size,
                host,
                allows_stores_only,
                &mut state,
                message,
            )
        });
        let message = if allows_stores_only {
            String::new()
        } else {
            message_for(&file)
        };
        assert_eq!(verdict, (expected, message));
        if let Ok(loaded) = load(&file, host.thread_block_offset) {
            assert!(text == loaded.text && map.starts_with(&loaded.map) && state == loaded.state);
        }
    }
}
