//! What is to be bound, with nothing of Clang's in it.

use std::collections::BTreeMap;

/// Why something cannot be bound.
pub type Reason = &'static str;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Void,
    Integer,
    Bool,
    Float,
    Double,
    /// An `lfi_ptr`.
    RawPointer,
    /// A generated struct that holds an `lfi_ptr`.
    TypedPointer,
}

/// A type that fits in a register.
#[derive(Clone)]
pub struct Scalar {
    pub kind: Kind,
    pub size: usize,
    /// Its name in the host, which may be a typedef.
    pub spelling: String,
    /// The same for all the typedefs of one type.
    pub identity: String,
    /// It is spelt as its integer type, since in C++ an enum cannot hold all that a guest may give.
    pub is_enum: bool,
}

impl Scalar {
    pub fn new(kind: Kind, size: usize, name: &str) -> Self {
        Scalar {
            kind,
            size,
            spelling: name.into(),
            identity: name.into(),
            is_enum: false,
        }
    }

    pub fn raw_pointer() -> Self {
        Scalar::new(Kind::RawPointer, 8, "lfi_ptr")
    }

    pub fn typed_pointer(name: &str) -> Self {
        Scalar::new(Kind::TypedPointer, 8, name)
    }
}

pub struct Signature {
    pub result: Scalar,
    pub parameters: Vec<(String, Scalar)>,
    pub is_variadic: bool,
}

pub struct Export {
    pub name: String,
    /// Differs from the name if the declaration has an `asm` label.
    pub symbol: String,
    pub stub: String,
    pub kind: ExportKind,
}

pub enum ExportKind {
    Function(Signature),
    /// With the type of a pointer to it.
    Variable(Scalar),
}

/// A typed pointer to data.
pub struct Pointer {
    pub name: String,
    /// Of what it points to, if that is complete.
    pub size: Option<usize>,
    pub alignment: usize,
    /// What it points to, unless that is a struct or a union.
    pub target: Option<Scalar>,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub offset: usize,
    pub access: Access,
}

pub enum Access {
    Value {
        getter: String,
        setter: String,
        value: Scalar,
    },
    /// For an array, a struct or a union.
    Address { function: String, pointer: Scalar },
}

/// A typed pointer to a function. Those with one identity are one type in C.
pub struct Callback {
    pub pointer: Scalar,
    pub signature: Signature,
}

#[derive(Default)]
pub struct Library {
    pub prefix: String,
    pub architecture: &'static str,
    pub includes: Vec<String>,
    pub uses_bool: bool,
    /// Each typedef that the stubs take from the headers, and what the host must find it to be.
    pub expectations: BTreeMap<String, &'static str>,
    pub pointers: Vec<Pointer>,
    pub callbacks: Vec<Callback>,
    pub exports: Vec<Export>,
    pub unbound: Vec<(String, Reason)>,
}
