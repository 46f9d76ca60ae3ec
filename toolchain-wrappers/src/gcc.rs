//! The GCC role: runs Debian's GCC on the guest's headers and libraries, with our `as` and `ld`.

use crate::argument::Argument;
use crate::clang;
use crate::request::Request;
use crate::tool::{Failure, with_path};
use lfi_rewriter::Architecture;
use std::process::Command;

/// Takes the place of all that GCC knows about linking with glibc and libgcc.
const SPECS: &str = include_str!("gcc.specs");

/// Turns off the extensions that the verifier refuses. GCC has resolved `native` by this point.
const ARM64_SPECS: &str = "*self_spec:
+ %{march=*:-march=%*OFF} %{mcpu=*:-mcpu=%*OFF}

";
const REFUSED_EXTENSIONS: &str = "+nosve+nomops+nomemtag+nopauth+nols64+notme+norng";

/// Flags for both modes. They come after the user's, and so win.
const CODE_FLAGS: [&str; 7] = [
    "-mmusl",
    "-fno-pie",
    "-static",
    "-ftls-model=local-exec",
    "-fno-use-linker-plugin",
    // A guest's stack cannot be run, so the address of a nested function would be a trap.
    "-Werror=trampolines",
    // `-g` alone would give these, which llvm-mc does not know.
    "-gno-variable-location-views",
];

const SANDBOX_FLAGS: [&str; 4] = [
    // Without the first, values stay across calls in registers that guards take for dead. The second
    // is how the rewriter knows.
    "-fno-ipa-ra",
    "-frecord-gcc-switches",
    // This convention does the same. Under another name, GCC ignores it with a warning.
    "-Dno_caller_saved_registers=no_caller_saved_registers_is_unsupported_by_lfi",
    "-D__no_caller_saved_registers__=no_caller_saved_registers_is_unsupported_by_lfi",
];

fn chooses_lto(flag: &str) -> bool {
    flag == "-flto" || flag.starts_with("-flto=") || flag == "-fno-lto"
}

fn check(request: &Request) -> Result<(), Failure> {
    let mut flags = request.arguments.iter().map(Argument::flag);
    if (flags.clone().rfind(|flag| chooses_lto(flag))).is_some_and(|last| last != "-fno-lto") {
        return Err("-flto is not supported: LLD cannot link GCC's bytecode; use lfi-clang".into());
    }
    if request.is_sandboxed() && request.has(&["-masm=intel"]) && !request.has(&["-S", "-E"]) {
        let why =
            "llvm-mc cannot read GCC's Intel syntax; use lfi-clang, or .intel_syntax in the asm";
        return Err(format!("-masm=intel is not supported: {why}").into());
    }
    let breaks_convention = |flag: &str| {
        flag.starts_with("-fcall-saved-")
            || flag.ends_with("=thunk-inline")
            || flag == "-mtrack-speculation"
    };
    match flags.find(|flag| request.is_sandboxed() && breaks_convention(flag)) {
        Some(flag) => {
            let why = "it keeps values across calls in registers that guards use";
            Err(format!("{flag} is not supported: {why}").into())
        }
        None => Ok(()),
    }
}

/// Whether the answer would be about the host's C library, if GCC gave it.
fn asks_about_libraries(flag: &str) -> bool {
    let question = flag.trim_start_matches('-');
    let file = question.strip_prefix("print-file-name=");
    matches!(
        question,
        "print-search-dirs" | "print-libgcc-file-name" | "dumpmachine"
    ) || file.is_some_and(|name| name.starts_with("lib") || name.ends_with(".o"))
}

fn is_dropped(flag: &str) -> bool {
    let is_position_independent = matches!(
        flag,
        "-fpic" | "-fPIC" | "-fpie" | "-fPIE" | "-pie" | "-static-pie"
    );
    // GCC would pass these on to the linker.
    is_position_independent || flag.starts_with("-fuse-ld=") || chooses_lto(flag)
}

fn turns_on_debugging(flag: &str) -> bool {
    let level = flag.strip_prefix("-ggdb").or(flag.strip_prefix("-g"));
    matches!(level, Some("" | "1" | "2" | "3" | "dwarf"))
}

pub fn run(request: &Request) -> Result<(), Failure> {
    check(request)?;
    let flags = || request.arguments.iter().map(Argument::flag);
    if flags().any(|flag| asks_about_libraries(&flag)) {
        return clang::run(request);
    }
    let (target, sysroot) = (request.target(), request.sysroot()?);
    let tools = request.installation.target_file("tools");
    let mut specs = SPECS.replace("TRIPLE", &target.triple());
    if request.is_sandboxed() && target.architecture == Architecture::Arm64 {
        specs += &ARM64_SPECS.replace("OFF", REFUSED_EXTENSIONS);
    }

    let mut gcc = Command::new(format!("{}-linux-gnu-gcc", target.name()));
    gcc.arg(with_path(
        "-specs=",
        &request.scratch.write("specs", specs.as_bytes())?,
    ));
    gcc.env("LFI_GCC_TOOLS", &tools);
    gcc.arg(with_path("--sysroot=", &sysroot))
        .args(target.default_flags);
    if request.is_sandboxed() {
        // Before any -B of the user's.
        gcc.arg(with_path("-B", &tools.join("")));
    }
    // llvm-mc loses a file that GCC's DWARF 5 names twice. After the user's, this flag would undo -g1.
    if flags().any(|flag| turns_on_debugging(&flag)) {
        gcc.arg("-gdwarf-4");
    }
    for argument in &request.arguments {
        match &*argument.flag() {
            flag if is_dropped(flag) => &mut gcc,
            "-gdwarf-5" => gcc.arg("-gdwarf-4"),
            _ => gcc.args(argument.words()),
        };
    }
    gcc.args(CODE_FLAGS);
    gcc.args(request.is_stores_only().then_some("-fPIE"));
    if !request.has(&["-nostdinc"]) {
        // musl's headers come before GCC's own, as they do before Clang's.
        gcc.args(["-nostdinc", "-isystem"])
            .arg(sysroot.join("usr/include"));
        gcc.args(["-iwithprefix", "include"]);
        gcc.args(request.late_include_flags());
    }
    gcc.args((request.local_prefix()).map(|it| with_path("-L", &it.join("lib"))));
    if request.is_sandboxed() {
        let reserved = target.architecture.reserved_registers().iter();
        gcc.args(SANDBOX_FLAGS)
            .args(reserved.map(|name| format!("-ffixed-{name}")));
        if flags().any(|flag| flag.starts_with("-ffixed-") && flag != "-ffixed-x18") {
            // It may hold a global variable across calls, so the rewriter must assume no convention.
            gcc.arg("-fno-record-gcc-switches");
        }
        gcc.args(
            request
                .rewriter_flags
                .iter()
                .map(|flag| format!("-Wa,{flag}")),
        );
    }
    request.run(&mut gcc)
}
