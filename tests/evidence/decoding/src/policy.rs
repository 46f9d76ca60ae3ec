//! Denying a class refuses all of its instructions, and nothing else.

use lfi_verifier::{Class, Policy};

/// `accepts` gives the verdict on an instruction that is safe, and is in `classes` by a decoder's account.
#[inline]
pub fn denies_exactly(classes: &[Class], accepts: impl Fn(Policy) -> bool) -> bool {
    if classes.is_empty() {
        return accepts(Policy::denying(Class::ALL));
    }
    (Class::ALL.iter()).all(|class| accepts(Policy::denying(&[*class])) != classes.contains(class))
}
