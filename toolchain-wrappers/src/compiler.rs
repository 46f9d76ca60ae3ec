//! The compiler role: adds our flags to the user's, and becomes Clang.

use crate::request::{Language, Request};
use crate::tool::{CLANG, Failure, with_path};
use std::ffi::OsString;
use std::process::Command;

/// Flags for both modes, so that the baseline differs by the guards alone. They come after the
/// user's, and so override `-fPIC`: a program is one static executable.
const CODE_FLAGS: [&str; 4] = ["-fno-pic", "-fno-pie", "-static", "-no-pie"];

const DEFAULT_FLAGS: [&str; 3] = ["-rtlib=compiler-rt", "-stdlib=libc++", "-fuse-ld=lld"];

/// Calling conventions that keep values in registers where guards expect none. Under another name
/// each is ignored with a warning, and `__has_attribute` says that it is absent.
const UNSUPPORTED_CONVENTIONS: [&str; 7] = [
    "preserve_none",
    "preserve_most",
    "preserve_all",
    "no_caller_saved_registers",
    "regcall",
    "swiftcall",
    "swiftasynccall",
];

const SANDBOX_FLAGS: [&str; 4] = [
    // This part of -fsanitize=undefined puts data among the code.
    "-fno-sanitize=function",
    "-fno-integrated-as",
    // The assembler is really llvm-mc, so Clang need not hold back newer directives.
    "-fbinutils-version=none",
    // Its comments tell the rewriter where file-scope assembly starts and ends.
    "-fverbose-asm",
];

/// Flags that draw no warning when Clang has no use for them, as linker flags with `-c`.
fn add_quietly(command: &mut Command, flags: impl IntoIterator<Item = OsString>) {
    command.arg("--start-no-unused-arguments").args(flags);
    command.arg("--end-no-unused-arguments");
}

pub fn run(request: &Request) -> Result<(), Failure> {
    let target = request.target();
    let sysroot = request.sysroot()?;

    let mut defaults = Vec::from(DEFAULT_FLAGS.map(OsString::from));
    defaults.extend(target.default_flags.iter().map(OsString::from));
    for name in UNSUPPORTED_CONVENTIONS {
        for spelling in [name.to_owned(), format!("__{name}__")] {
            defaults.push(format!("-D{spelling}={name}_is_unsupported_by_lfi").into());
        }
    }
    defaults.push("-D__regcall=__attribute__((regcall))".into());
    defaults.push(format!("--target={}", target.triple()).into());
    defaults.push(with_path("--sysroot=", &sysroot));
    defaults.push(with_path("-resource-dir=", &sysroot.join("clang")));
    // The libraries that libunwind itself needs are built before it.
    let has_unwinder = sysroot.join("usr/lib/libunwind.a").exists();
    let unwinder = if has_unwinder { "libunwind" } else { "none" };
    defaults.push(format!("-unwindlib={unwinder}").into());
    if !request.has(&["-nostdinc", "-nostdlibinc"]) {
        // Clang would prefer a libc++ that is installed beside itself.
        let headers = sysroot.join("usr/include/c++/v1");
        defaults.push(with_path("-stdlib++-isystem", &headers));
    }
    let mut overrides = Vec::from(CODE_FLAGS.map(OsString::from));
    let tools = request.installation.target_file("tools");
    overrides.push(with_path("--ld-path=", &tools.join("ld")));
    if request.sandboxed {
        defaults.push(with_path("-B", &tools));
        // With an assembler of its own, Clang takes -O2 and the like for a `.s` file in silence.
        defaults.push("-Wno-unused-command-line-argument".into());
        overrides.extend(SANDBOX_FLAGS.map(OsString::from));
        overrides.extend((target.guard_flags)().into_iter().map(OsString::from));
        if let Some(flag) = &request.level_flag {
            overrides.extend(["-Xassembler".into(), flag.into()]);
        }
    }

    let mut clang = Command::new(CLANG);
    if request.language == Language::Cxx {
        clang.arg("--driver-mode=g++");
    }
    add_quietly(&mut clang, defaults);
    for argument in &request.arguments {
        match (target.with_guards)(&argument.flag()).filter(|_| request.sandboxed) {
            Some(replacement) => clang.arg(replacement),
            None => clang.args(argument.words()),
        };
    }
    add_quietly(&mut clang, overrides);
    request.run(&mut clang)
}
