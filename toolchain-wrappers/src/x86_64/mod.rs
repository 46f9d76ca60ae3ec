//! The x86-64 target.

mod library;

use crate::target::Target;
use lfi_rewriter::Architecture;

pub const TARGET: Target = Target {
    architecture: Architecture::X86_64,
    names: &["x86_64"],
    default_flags: &[],
    guard_flags: Vec::new,
    code_generator_flags: &[],
    for_llvm_mc: |assembly| assembly,
    linker_flags: &[],
    conflict_with_guards,
    with_guards: |_| None,
    library_variant: None,
    library_code: library::CODE,
};

fn conflict_with_guards(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "-mspeculative-load-hardening" => "it keeps its state in the upper half of %rsp",
        "-enable-ipra" | "--enable-ipra" => "it keeps values in %r11 across calls",
        "-mapxf" => "the verifier does not accept APX",
        _ => return None,
    })
}
