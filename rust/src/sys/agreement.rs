//! Restates the declarations as assertions in C, and compiles them against lfi.h.

use std::collections::BTreeSet;
use std::fs;
use std::mem::offset_of;
use std::process::Command;

use super::*;

const HEADER: &str = concat!(env!("LFI_FOUND_PREFIX"), "/include/lfi.h");

pub trait CType {
    fn in_c() -> String;
}

macro_rules! c_types {
    ($($type:ty = $name:literal),*; $($same:ident),*) => {
        $(impl CType for $type {
            fn in_c() -> String {
                $name.into()
            }
        })*
        $(impl CType for $same {
            fn in_c() -> String {
                stringify!($same).into()
            }
        })*
    };
}

c_types!(
    () = "void", c_void = "void", c_char = "char", c_int = "int", c_uint = "unsigned",
    u64 = "uint64_t", i64 = "int64_t", [u64; 6] = "uint64_t[6]", usize = "size_t";
    lfi_error, lfi_engine, lfi_module, lfi_sandbox, lfi_snapshot, lfi_ptr, lfi_value, lfi_function,
    lfi_import, lfi_outcome, lfi_event
);

impl<T: CType> CType for *const T {
    fn in_c() -> String {
        format!("{} const *", T::in_c())
    }
}

impl<T: CType> CType for *mut T {
    fn in_c() -> String {
        format!("{} *", T::in_c())
    }
}

impl CType for Option<lfi_tracer> {
    fn in_c() -> String {
        lfi_tracer::in_c()
    }
}

macro_rules! c_function_types {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<R: CType, $first: CType, $($rest: CType),*> CType
            for unsafe extern "C" fn($first, $($rest),*) -> R
        {
            fn in_c() -> String {
                let parameters = [$first::in_c(), $($rest::in_c()),*].join(", ");
                format!("__typeof__({} (*)({parameters}))", R::in_c())
            }
        }
        c_function_types!($($rest)*);
    };
}

c_function_types!(A B C D E F);

fn has_type(expression: &str, c_type: &str) -> String {
    format!("__builtin_types_compatible_p(__typeof__({expression}), {c_type})")
}

fn field<S: CType, F: CType>(name: &str, offset: usize, _: fn(S) -> F) -> String {
    let (owner, size) = (S::in_c(), size_of::<S>());
    let has_type = has_type(&format!("(({owner} *)0)->{name}"), &F::in_c());
    format!("sizeof({owner}) == {size} && offsetof({owner}, {name}) == {offset} && {has_type}")
}

macro_rules! fields {
    ($($type:ident.$name:ident),*) => {
        [$(field(stringify!($name), offset_of!($type, $name), |value: $type| value.$name)),*]
    };
}

/// What the compiler objects to, if any claim is false.
fn objections(claims: &[String]) -> Option<String> {
    let source = tempfile::NamedTempFile::with_suffix(".c").unwrap();
    let assertions = claims
        .iter()
        .map(|claim| format!("_Static_assert({claim}, \"\");\n"));
    fs::write(&source, assertions.collect::<String>()).unwrap();
    let output = Command::new("clang-19")
        .args(["-fsyntax-only", "-include", HEADER])
        .arg(source.path())
        .output()
        .unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn declarations_agree_with_the_header() {
    let mut claims = Vec::from(fields!(
        lfi_ptr.bits,
        lfi_value.bits,
        lfi_function.address,
        lfi_function.signature,
        lfi_outcome.result,
        lfi_outcome.error,
        lfi_import.name,
        lfi_import.signature,
        lfi_import.function,
        lfi_import.data,
        lfi_event.kind,
        lfi_event.process,
        lfi_event.thread,
        lfi_event.number,
        lfi_event.name,
        lfi_event.arguments,
        lfi_event.result
    ));
    for (name, value) in CONSTANTS {
        claims.push(format!("{name} == {value}"));
    }
    for (name, c_type) in functions() {
        claims.push(has_type(&format!("&{name}"), &c_type));
    }
    if let Some(objections) = objections(&claims) {
        panic!("{objections}");
    }
}

#[test]
fn a_wrong_declaration_is_noticed() {
    let wrong = <unsafe extern "C" fn(*const lfi_error) -> u64>::in_c();
    let objections = objections(&[has_type("&lfi_error_address", &wrong)]).unwrap();
    assert!(objections.contains("static assertion failed"));
}

#[test]
fn nothing_in_the_header_is_left_out() {
    let header = fs::read_to_string(HEADER).unwrap();
    let mut missing: BTreeSet<&str> = header
        .lines()
        .filter(|line| !line.starts_with('#') && !line.starts_with("static inline"))
        .filter_map(|line| line.split("//").next())
        .flat_map(|code| code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| word.starts_with("LFI_") || word.starts_with("lfi_") && word.ends_with('('))
        .map(|word| word.trim_end_matches([' ', ',', '(']))
        .collect();
    let constants = CONSTANTS.iter().map(|(name, _)| *name);
    let functions = functions().into_iter().map(|(name, _)| name);
    for name in constants
        .chain(functions)
        .chain(["lfi_host_function", "lfi_tracer"])
    {
        assert!(missing.remove(name), "{name} is not in the header");
    }
    assert!(missing.is_empty(), "not declared: {missing:?}");
}
