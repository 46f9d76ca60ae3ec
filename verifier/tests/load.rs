//! Does what a loader does.

use lfi_verifier::{Error, Host, Policy, check_text, read_layout};

pub struct Loaded {
    pub text: Vec<u8>,
    pub map: Vec<u8>,
    pub state: u32,
}

/// The buffers start with junk in them, which must make no difference. The map's looks like the
/// mark of a valid target.
pub fn load(file: &[u8], thread_block_offset: i32) -> Result<Loaded, Error> {
    let host = Host {
        thread_block_offset,
        ..Host::default()
    };
    load_for(file, host)
}

pub fn load_for(file: &[u8], host: Host) -> Result<Loaded, Error> {
    let layout = read_layout(file)?;
    let mut text = vec![0xc3; layout.text_pages_size()];
    text[..layout.text().file_size as usize].copy_from_slice(layout.text_in(file));
    let mut map = vec![1; layout.map_size()];
    let state = check_text(&layout, &mut text, &mut map, host, Policy::default())?;
    Ok(Loaded { text, map, state })
}

pub fn text_of(file: &[u8]) -> &[u8] {
    read_layout(file).unwrap().text_in(file)
}
