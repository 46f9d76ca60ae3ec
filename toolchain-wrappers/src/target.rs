//! What the driver does differently for each architecture, and how a triple picks one.

use crate::tool::Failure;
use crate::{arm64, x86_64};
use lfi_rewriter::Architecture;

pub struct Target {
    pub architecture: Architecture,
    /// What triples call the architecture. The first is also the name of its directory.
    pub names: &'static [&'static str],
    /// For Clang in both modes, before the user's flags.
    pub default_flags: &'static [&'static str],
    /// For Clang with guards, after the user's flags.
    pub guard_flags: fn() -> Vec<String>,
    /// For LLVM's code generator with guards, in Clang or in LLD.
    pub code_generator_flags: &'static [&'static str],
    /// Respells guarded assembly so that llvm-mc makes the same object sooner.
    pub for_llvm_mc: fn(assembly: String) -> String,
    /// For LLD with guards.
    pub linker_flags: &'static [&'static str],
    /// Why a flag cannot work with guards, if it would otherwise fail late or make a wrong program.
    pub conflict_with_guards: fn(flag: &str) -> Option<&'static str>,
    /// What takes the place of one of the user's flags when there are guards, if anything does.
    pub with_guards: fn(flag: &str) -> Option<String>,
    /// A second build of the libraries: what it adds to the sysroot's name, and the macro that
    /// Clang defines for processors that can run it.
    pub library_variant: Option<(&'static str, &'static str)>,
    pub library_code: LibraryCode,
}

/// The bodies of the functions that `-flfi-library` adds, as assembly without guards.
pub struct LibraryCode {
    /// The entry point. It starts the C library, with `__lfi_started` in place of `main`.
    pub start: &'static str,
    /// Allocates and frees, so that a snapshot has a heap. Then makes the return call.
    pub started: &'static str,
    /// The call stub.
    pub call: &'static str,
    /// The stub of an import or a callback, which makes the runtime call `number`.
    pub host_function: fn(number: usize) -> String,
    pub trap: &'static str,
    /// `setvbuf(stdout, NULL, _IONBF, 0)`
    pub unbuffer_stdout: &'static str,
    /// Has musl make the stack protector's canary from the first argument.
    pub reseed_canary: &'static str,
    /// Gives both arguments to `lfi_reseed`. The canary then comes from `getrandom`, so that the
    /// library's random output says nothing about it.
    pub reseed_both: &'static str,
}

const TARGETS: [&Target; 2] = [&x86_64::TARGET, &arm64::TARGET];

impl Target {
    pub fn named(name: &str) -> Option<&'static Target> {
        (TARGETS.into_iter()).find(|target| target.names.contains(&name))
    }

    pub fn host() -> Result<&'static Target, Failure> {
        Target::from_triple(&format!("{}-linux", std::env::consts::ARCH))
    }

    /// Takes `ARCH[-VENDOR]-linux[-musl|-gnu]`. The C library is musl whichever it names.
    pub fn from_triple(triple: &str) -> Result<&'static Target, Failure> {
        let target = match triple.split('-').collect::<Vec<_>>()[..] {
            [name, .., "linux"] | [name, .., "linux", "musl" | "gnu"] => Target::named(name),
            _ => None,
        };
        target.ok_or_else(|| {
            let known = TARGETS.map(Target::triple).join(" and ");
            format!("cannot build for {triple}; the targets are {known}").into()
        })
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    pub fn triple(&self) -> String {
        format!("{}-unknown-linux-musl", self.name())
    }

    pub fn is_host(&self) -> bool {
        self.name() == std::env::consts::ARCH
    }
}
