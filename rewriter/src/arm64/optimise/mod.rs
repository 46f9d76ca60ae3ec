//! Level 3's changes to the program itself, each of which leaves fewer addresses to guard.
//!
//! They rest on one fact: a guard keeps only the low half of an address, so address arithmetic may be
//! regrouped in 32 bits.

pub mod chains;
pub mod copies;
pub mod epilogue;
pub mod frame;
pub mod indexes;
mod innermost;
pub mod loops;
pub mod regroup;
pub mod sums;
mod terms;
pub mod unused;
mod upper_halves;

/// How many instructions a pass looks through for a partner. This keeps the time linear.
const WINDOW: usize = 64;
