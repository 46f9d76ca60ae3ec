//! The values that cross between host and guest, and the signatures that their types spell.

use std::convert::identity;
use std::fmt;

use crate::sys;

/// The most that a [`DynamicFunction`](crate::DynamicFunction) can have. A tuple has up to 16.
pub const MAX_ARGUMENTS: usize = sys::LFI_MAX_ARGUMENTS as usize;

/// An address in a guest. It has not been checked: each use checks it.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GuestPtr {
    pub(crate) bits: u64,
}

impl GuestPtr {
    /// The guest's null pointer.
    pub const NULL: Self = Self::from_bits(0);

    /// The pointer that the guest stores as these eight bytes.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self { bits }
    }

    /// The eight bytes that the guest stores.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.bits
    }

    /// Whether it is [`NULL`](Self::NULL).
    #[inline]
    pub const fn is_null(self) -> bool {
        self.bits == 0
    }

    /// The address `bytes` further on.
    #[inline]
    #[must_use]
    pub const fn wrapping_add(self, bytes: usize) -> Self {
        Self::from_bits(self.bits.wrapping_add(bytes as u64))
    }
}

impl fmt::Debug for GuestPtr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "GuestPtr({:#x})", self.bits)
    }
}

/// An argument or a result that does not know its type. Make one with `Value::from`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub(crate) bits: u64,
}

impl Value {
    /// Reads it as the type that the guest declared.
    #[inline]
    pub fn get<S: Scalar>(self) -> S {
        S::from_bits(self.bits)
    }
}

impl<S: Scalar> From<S> for Value {
    #[inline]
    fn from(scalar: S) -> Self {
        Self {
            bits: scalar.into_bits(),
        }
    }
}

/// An integer of up to 64 bits, `bool`, `f32`, `f64` or [`GuestPtr`].
pub trait Scalar: Return + Copy {}

/// What a function can return: a [`Scalar`], or `()` for `void`.
pub trait Return: sealed::Bits {}

/// What a function can take: one [`Scalar`], or a tuple of up to 16.
pub trait Parameters: sealed::List {}

/// No other crate can implement these, so a signature always matches the values that go with it.
pub(crate) mod sealed {
    pub trait Bits: 'static {
        const LETTER: char;
        fn into_bits(self) -> u64;
        fn from_bits(bits: u64) -> Self;
    }

    pub trait List: 'static {
        const LETTERS: &[char];
        fn into_values(self) -> impl AsRef<[super::Value]>;
        fn from_values(values: &[super::Value]) -> Self;
    }
}

use sealed::{Bits, List};

pub(crate) fn signature<P: Parameters, R: Return>() -> String {
    format!("{}({})", R::LETTER, String::from_iter(P::LETTERS))
}

macro_rules! scalars {
    ($($letter:literal: $($type:ty),+ => $into:expr, $from:expr;)*) => {$($(
        impl Scalar for $type {}
        impl Return for $type {}
        impl Bits for $type {
            const LETTER: char = $letter;
            #[inline]
            fn into_bits(self) -> u64 {
                $into(self)
            }
            #[inline]
            fn from_bits(bits: u64) -> Self {
                $from(bits)
            }
        }
    )+)*};
}

// A guest leaves junk above a narrow value, and may pass any byte as a bool.
scalars! {
    'i': i8, u8, i16, u16, i32, u32 => |x| x as u64, |bits| bits as Self;
    'i': bool => u64::from, |bits| bits as u8 != 0;
    'l': i64, isize, usize => |x| x as u64, |bits| bits as Self;
    'l': u64 => identity, identity;
    'f': f32 => |x: f32| x.to_bits().into(), |bits| f32::from_bits(bits as u32);
    'd': f64 => f64::to_bits, f64::from_bits;
    'p': GuestPtr => GuestPtr::to_bits, GuestPtr::from_bits;
}

impl Return for () {}
impl Bits for () {
    const LETTER: char = 'v';
    #[inline]
    fn into_bits(self) -> u64 {
        0
    }
    #[inline]
    fn from_bits(_: u64) {}
}

impl<S: Scalar> Parameters for S {}
impl<S: Scalar> List for S {
    const LETTERS: &[char] = &[S::LETTER];
    #[inline]
    fn into_values(self) -> impl AsRef<[Value]> {
        [self.into()]
    }
    #[inline]
    fn from_values(values: &[Value]) -> Self {
        values[0].get()
    }
}

/// Invokes a macro for each size of tuple, with each element's type and index.
macro_rules! for_each_tuple {
    ($macro:ident) => {
        for_each_tuple!($macro [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
    };
    ($macro:ident [$($done:tt)*] $type:ident $index:tt $($rest:tt)*) => {
        $macro!($($done)*);
        for_each_tuple!($macro [$($done)* $type $index] $($rest)*);
    };
    ($macro:ident [$($done:tt)*]) => {
        $macro!($($done)*);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($type:ident $index:tt)*) => {
        impl<$($type: Scalar),*> Parameters for ($($type,)*) {}
        impl<$($type: Scalar),*> List for ($($type,)*) {
            const LETTERS: &[char] = &[$($type::LETTER),*];
            #[inline]
            fn into_values(self) -> impl AsRef<[Value]> {
                [$(Value::from(self.$index)),*]
            }
            #[inline]
            #[allow(unused_variables, clippy::unused_unit, reason = "for the empty tuple")]
            fn from_values(values: &[Value]) -> Self {
                ($(values[$index].get(),)*)
            }
        }
    };
}

for_each_tuple!(tuple);
