//! The ARM64 target.

mod encoding;
mod library;

use crate::target::Target;
use lfi_rewriter::Architecture;

pub const TARGET: Target = Target {
    architecture: Architecture::Arm64,
    names: &["aarch64", "arm64"],
    // An outlined atomic is a call, and holds exclusives even for a processor that needs none.
    default_flags: &["-mno-outline-atomics"],
    guard_flags,
    code_generator_flags: &[
        // `-mlr-for-calls-only` alone leaves Clang w30.
        "-reserve-regs-for-regalloc=LR",
        // A stepped pointer can stay guarded, while an index costs an add on each trip.
        "-lsr-preferred-addressing-mode=postindexed",
        // Keeps a loop as it is where the stepped pointers would cost more than they save.
        "-lsr-drop-solution",
    ],
    for_llvm_mc: |assembly| encoding::encode_slow_instructions(&assembly),
    linker_flags: &[
        // Relaxation turns `adrp` with an `add` or a GOT load into `adr`, a real address.
        "--no-relax",
        // The script puts segments 64 KiB apart in the slot. The loader copies them, so the file
        // need not hold that padding.
        "-zmax-page-size=4096",
    ],
    conflict_with_guards,
    with_guards,
    library_variant: Some(("lse", "__ARM_FEATURE_ATOMICS")),
    library_code: library::CODE,
};

/// Turns off the extensions whose instructions the verifier refuses, and those that depend on them.
const WITHOUT_REFUSED_EXTENSIONS: &str = "\
    +nosve+nosme+nomops+nomemtag+nopauth+nopauth-lr+nolse128+norcpc3+nod128+nols64+notme+nogcs\
    +nothe+nocpa+nocssc+nohbc+nowfxt+norng";

/// Clang works a function's features out again from these flags if it has a `target` attribute, as
/// every NEON intrinsic does. So it is no use to turn a feature off anywhere else.
fn with_guards(flag: &str) -> Option<String> {
    let flag = if flag == "-march=native" {
        "-mcpu=native"
    } else {
        flag
    };
    let names_a_processor = flag.starts_with("-march=") || flag.starts_with("-mcpu=");
    names_a_processor.then(|| format!("{flag}{WITHOUT_REFUSED_EXTENSIONS}"))
}

fn guard_flags() -> Vec<String> {
    let reserved = TARGET.architecture.reserved_registers().iter();
    let mut flags: Vec<_> = reserved.map(|name| format!("-ffixed-{name}")).collect();
    // Data in x30 would need a guard after each write.
    flags.push("-mlr-for-calls-only".into());
    // Clang defines this for every ARMv9 processor, even with SVE off.
    flags.push("-U__ARM_FEATURE_SVE2".into());
    flags
}

fn conflict_with_guards(flag: &str) -> Option<&'static str> {
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    match name {
        "-march" | "-mcpu" => value.split('+').skip(1).find_map(conflict_of_extension),
        "-msve-vector-bits" => conflict_of_extension("sve"),
        "-fsanitize" => value.split(',').find_map(conflict_of_sanitizer),
        "-mbig-endian" | "-EB" => Some("sandboxed programs are little-endian"),
        "-mabi" if value != "aapcs" => Some("the guest's libraries use the 64-bit AAPCS"),
        "-mspeculative-load-hardening" => Some("it keeps its state in sp"),
        _ if name.starts_with("-fptrauth-") => Some("a guard would erase a pointer's signature"),
        _ if name.starts_with("-fcall-saved-") || name.ends_with("-enable-ipra") => {
            Some("it keeps values across calls in registers that guards take for dead")
        }
        _ => None,
    }
}

fn conflict_of_extension(extension: &str) -> Option<&'static str> {
    match extension {
        _ if extension.starts_with("sme") || extension.starts_with("ssve") => {
            Some("a sandbox cannot run SME")
        }
        _ if extension.starts_with("sve") || matches!(extension, "f32mm" | "f64mm") => {
            Some("a sandbox cannot run SVE")
        }
        _ => None,
    }
}

fn conflict_of_sanitizer(sanitizer: &str) -> Option<&'static str> {
    match sanitizer {
        "kcfi" => Some("it puts data among the code"),
        "shadow-call-stack" => Some("the shadow call stack needs x18, which guards reserve"),
        _ if sanitizer.ends_with("hwaddress") || sanitizer.starts_with("memtag") => {
            Some("a guard would erase a pointer's tag")
        }
        _ => None,
    }
}
