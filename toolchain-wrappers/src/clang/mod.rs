//! The Clang role: adds our flags to the user's, and runs Clang.

mod one_source;
mod sources;

pub use sources::assemble;

use crate::argument::Argument;
use crate::generated::RECORDS;
use crate::request::{Language, Request};
use crate::tool::{CLANG, Failure, with_path};
use lfi_rewriter::Architecture;
use std::ffi::OsString;
use std::process::Command;

/// Flags with guards and without, so that the baseline differs by the guards alone. They come after the
/// user's, and so override `-fPIC`: a program is one static executable.
const CODE_FLAGS: [&str; 4] = ["-fno-pic", "-fno-pie", "-static", "-no-pie"];
/// A stores-only program has real addresses, so these follow. The linker role does the rest.
const STORES_ONLY_FLAGS: [&str; 2] = ["-fPIE", "-fdirect-access-external-data"];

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

const SANDBOX_FLAGS: [&str; 5] = [
    // This part of -fsanitize=undefined puts data among the code.
    "-fno-sanitize=function",
    "-fno-integrated-as",
    // The assembler is really llvm-mc, so Clang need not hold back newer directives.
    "-fbinutils-version=none",
    "-fdwarf-directory-asm",
    // Its comments tell the rewriter where file-scope assembly starts and ends.
    "-fverbose-asm",
];

/// Our flags for one request.
struct Clang<'a> {
    request: &'a Request,
    /// These come before the user's.
    defaults: Vec<OsString>,
    /// These come after the user's.
    overrides: Vec<OsString>,
}

impl<'a> Clang<'a> {
    fn new(request: &'a Request) -> Result<Self, Failure> {
        let mut clang = Clang {
            request,
            defaults: DEFAULT_FLAGS.map(OsString::from).into(),
            overrides: CODE_FLAGS.map(OsString::from).into(),
        };
        clang.choose_target();
        clang.choose_libraries()?;
        if request.is_sandboxed() {
            clang.prepare_for_guards();
        }
        Ok(clang)
    }

    fn choose_target(&mut self) {
        let (target, defaults) = (self.request.target(), &mut self.defaults);
        defaults.push(format!("--target={}", target.triple()).into());
        defaults.extend(target.default_flags.iter().map(OsString::from));
        for name in UNSUPPORTED_CONVENTIONS {
            for spelling in [name.to_owned(), format!("__{name}__")] {
                defaults.push(format!("-D{spelling}={name}_is_unsupported_by_lfi").into());
            }
        }
        defaults.push("-D__regcall=__attribute__((regcall))".into());
        let linker = self.request.installation.target_file("tools/ld");
        self.overrides.push(with_path("--ld-path=", &linker));
    }

    fn choose_libraries(&mut self) -> Result<(), Failure> {
        let (sysroot, defaults) = (self.request.sysroot()?, &mut self.defaults);
        defaults.push(with_path("--sysroot=", &sysroot));
        defaults.push(with_path("-resource-dir=", &sysroot.join("clang")));
        // The libraries that libunwind itself needs are built before it.
        let has_unwinder = sysroot.join("usr/lib/libunwind.a").exists();
        let unwinder = if has_unwinder { "libunwind" } else { "none" };
        defaults.push(format!("-unwindlib={unwinder}").into());
        if !self.request.has(&["-nostdinc", "-nostdlibinc"]) {
            // Clang would prefer a libc++ that is installed beside itself.
            let headers = sysroot.join("usr/include/c++/v1");
            defaults.push(with_path("-stdlib++-isystem", &headers));
            self.overrides.extend(self.request.late_include_flags());
        }
        if let Some(prefix) = self.request.local_prefix() {
            self.overrides.push(with_path("-L", &prefix.join("lib")));
        }
        Ok(())
    }

    fn prepare_for_guards(&mut self) {
        let (request, overrides) = (self.request, &mut self.overrides);
        let tools = request.installation.target_file("tools");
        self.defaults.push(with_path("-B", &tools));
        if sources::of(request).any(|source| source.kind == sources::Kind::Assembly) {
            // With an assembler of its own, Clang takes more flags for a `.s` file in silence.
            (self.defaults).push("-Wno-unused-command-line-argument".into());
        }
        let target = request.target();
        overrides.extend(SANDBOX_FLAGS.map(OsString::from));
        overrides.extend((target.guard_flags)().into_iter().map(OsString::from));
        let fixes_register =
            |it: &Argument| it.starts_with_any(&["-ffixed-x"]) && it.flag() != "-ffixed-x18";
        if request.arguments.iter().any(fixes_register) {
            // It may hold a global variable across calls. The rewriter assumes no convention in a file
            // without Clang's `.ident`, and LTO would merge this file with some that have one.
            overrides.extend(["-fno-ident", "-fno-lto"].map(OsString::from));
        }
        for flag in target.code_generator_flags {
            overrides.extend(["-mllvm", flag].map(OsString::from));
        }
        if request.is_stores_only() {
            overrides.extend(STORES_ONLY_FLAGS.map(OsString::from));
        }
        for flag in &request.rewriter_flags {
            overrides.extend(["-Xassembler", flag].map(OsString::from));
        }
    }

    fn replacement_for(&self, flag: &str) -> Option<String> {
        let is_x86 = self.request.target().architecture == Architecture::X86_64;
        match flag {
            _ if !self.request.is_sandboxed() => None,
            // Clang cannot read its own Intel syntax back, so only inline assembly may be in that.
            "-masm=intel" | "-masm=att" if is_x86 && !self.request.has(&["-S"]) => {
                Some(flag.replace("-masm", "-Xclang=-inline-asm"))
            }
            _ => (self.request.target().with_guards)(flag),
        }
    }

    /// Clang with our flags around `arguments`.
    fn command<'b>(&self, arguments: impl IntoIterator<Item = &'b Argument>) -> Command {
        let request = self.request;
        let mut command = Command::new(CLANG);
        if request.language == Language::Cxx {
            command.arg("--driver-mode=g++");
        }
        add_quietly(&mut command, &self.defaults);
        for argument in arguments {
            match self.replacement_for(&argument.flag()) {
                Some(replacement) => command.arg(replacement),
                None => command.args(argument.words()),
            };
        }
        add_quietly(&mut command, &self.overrides);
        command
    }
}

/// Flags that draw no warning when Clang has no use for them, as linker flags with `-c`.
fn add_quietly(command: &mut Command, flags: &[OsString]) {
    command.arg("--start-no-unused-arguments").args(flags);
    command.arg("--end-no-unused-arguments");
}

pub fn run(request: &Request) -> Result<(), Failure> {
    let clang = Clang::new(request)?;
    if request.is_sandboxed() {
        sources::record(&clang)?;
        if let Some(job) = one_source::Job::of(request) {
            return job.run(&clang);
        }
    }
    let mut command = clang.command(&request.arguments);
    request.run(command.env(RECORDS, request.scratch.path()))
}
