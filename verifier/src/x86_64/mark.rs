//! What the pass notes about each byte of the text. A mark is also the state that the shortcut is in
//! when it meets that byte, and every state but the last three here means the same as `INSIDE`. The
//! build script shares this file.

/// Not a valid target. As a state, it stops the shortcut.
pub const INSIDE: u8 = 0;
/// A valid target.
pub const START: u8 = 1;
/// The last byte of a direct branch whose distance is one byte, or four.
pub const SHORT_BRANCH: u8 = 2;
pub const NEAR_BRANCH: u8 = 3;
