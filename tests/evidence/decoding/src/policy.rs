//! The caller's choices: the mode, and the classes to deny.

use lfi_verifier::{Class, Mode, Policy};

pub const MODES: [Mode; 2] = [Mode::Full, Mode::StoresOnly];

/// Whether denying a class refuses its instructions, and no others.
/// `accepts` gives the verdict on an instruction that is safe, and is in `classes` by a decoder's account.
#[inline]
pub fn denies_exactly(classes: &[Class], accepts: impl Fn(Policy) -> bool) -> bool {
    if classes.is_empty() {
        return accepts(Policy::denying(Class::ALL));
    }
    (Class::ALL.iter()).all(|class| accepts(Policy::denying(&[*class])) != classes.contains(class))
}
