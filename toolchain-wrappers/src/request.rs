//! What the user asks of a compiler: our own options, and the rest, checked against the sandbox.

use crate::argument::{self, Argument};
use crate::assembler::{LEVEL_OPTION, parse_level};
use crate::installation::Installation;
use crate::target::Target;
use crate::tool::{self, CLANG, Failure};
use crate::{linker, response_file};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

pub struct Request {
    pub installation: Installation,
    pub language: Language,
    pub sandboxed: bool,
    verify: bool,
    /// For the assembler role.
    pub level_flag: Option<String>,
    /// For the compiler, with response files expanded and our own options taken out.
    pub arguments: Vec<Argument>,
}

impl Request {
    /// `target` holds unless the command line names another.
    pub fn parse(
        mut target: &'static Target,
        language: Language,
        words: Vec<OsString>,
    ) -> Result<Self, Failure> {
        let (mut sandboxed, mut verify, mut level_flag) = (true, true, None);
        let mut arguments = Vec::new();
        for argument in argument::split(response_file::expand(words)?)? {
            let flag = argument.flag();
            match (&argument, &*flag) {
                (Argument::Pair("-target", triple), _) => {
                    target = Target::from_triple(&triple.to_string_lossy())?;
                }
                (_, "-flfi-sandbox=full") => sandboxed = true,
                (_, "-flfi-sandbox=none") => sandboxed = false,
                (_, "-flfi-no-verify") => verify = false,
                _ if flag.starts_with("--target=") => {
                    target = Target::from_triple(&flag["--target=".len()..])?;
                }
                _ if flag.starts_with(LEVEL_OPTION) => {
                    parse_level(&flag)?;
                    level_flag = Some(flag.into_owned());
                }
                _ if flag.starts_with("-flfi") => {
                    let known = "-flfi-sandbox=full|none, -flfi-level=0|1|2|3 and -flfi-no-verify";
                    return Err(format!("unknown option {flag}; the options are {known}").into());
                }
                _ => arguments.push(argument),
            }
        }
        if !target.is_host() {
            // The host's processor says nothing about one of another architecture.
            arguments.retain(|argument| processor_named_by(&argument.flag()) != Some("native"));
        }
        let request = Request {
            installation: Installation::find(target)?,
            language,
            sandboxed,
            verify,
            level_flag,
            arguments,
        };
        request.check()?;
        Ok(request)
    }

    fn check(&self) -> Result<(), Failure> {
        for argument in &self.arguments {
            let flag = match argument {
                Argument::Pair("-mllvm", value) => value.to_string_lossy(),
                _ => argument.flag(),
            };
            let conflict = (self.target().conflict_with_guards)(&flag).filter(|_| self.sandboxed);
            let reason = match &*flag {
                "-m32" | "-mx32" | "-m16" => Some("sandboxed programs are 64-bit"),
                "-pg" => Some("the C library, musl, does not support gprof"),
                "-shared" | "-static-pie" => Some(
                    "a sandbox has no dynamic linker; \
                     build a static executable, or a static library with ar",
                ),
                _ => conflict,
            };
            if let Some(reason) = reason {
                return Err(format!("{flag} is not supported: {reason}").into());
            }
        }
        if self.uses_lto() && self.sandboxed {
            return Err(
                "-flto is not supported: code made by the linker would have no guards".into(),
            );
        }
        Ok(())
    }

    pub fn target(&self) -> &'static Target {
        self.installation.target
    }

    /// Whether any of `flags` is on the command line, and not as the value of another.
    pub fn has(&self, flags: &[&str]) -> bool {
        (self.arguments.iter()).any(|argument| flags.contains(&&*argument.flag()))
    }

    pub fn uses_lto(&self) -> bool {
        let mut flags = self.arguments.iter().map(Argument::flag);
        let last = flags.rfind(|it| it == "-flto" || it.starts_with("-flto=") || it == "-fno-lto");
        last.is_some_and(|flag| flag != "-fno-lto")
    }

    /// Whether this is a link for a processor for which Clang defines the macro `name`.
    fn links_for_processor_with(&self, name: &str) -> Result<bool, Failure> {
        let flags = self.arguments.iter().map(Argument::flag);
        let choices: Vec<_> = (flags.filter(|flag| processor_named_by(flag).is_some())).collect();
        if choices.is_empty() || self.has(&["-c", "-S", "-E"]) {
            return Ok(false);
        }
        let mut clang = Command::new(CLANG);
        clang.arg(format!("--target={}", self.target().triple()));
        clang.args(choices.iter().map(|flag| &**flag));
        clang.args(["-E", "-dM", "-xc", "/dev/null"]);
        // If Clang does not know the processor, the real run will say so.
        let macros = (clang.output()).map_err(|error| tool::cannot_run(&clang, error))?;
        Ok(String::from_utf8_lossy(&macros.stdout).contains(&format!("#define {name} ")))
    }

    pub fn sysroot(&self) -> Result<PathBuf, Failure> {
        let mode = if self.sandboxed { "full" } else { "none" };
        let sysroot = match self.target().library_variant {
            Some((variant, name)) if self.links_for_processor_with(name)? => {
                self.installation.target_file(&format!("{mode}-{variant}"))
            }
            _ => self.installation.target_file(mode),
        };
        if !sysroot.is_dir() {
            let sysroot = sysroot.display();
            return Err(format!("{sysroot} is missing; `make toolchain` builds it").into());
        }
        Ok(sysroot)
    }

    /// Runs a compiler that has been told to use our `as` and `ld`.
    pub fn run(&self, compiler: &mut Command) -> Result<(), Failure> {
        let product = match (self.sandboxed, self.verify) {
            (false, _) => linker::BASELINE,
            (true, false) => linker::UNVERIFIED,
            (true, true) => linker::VERIFIED,
        };
        tool::run(compiler.env(linker::PRODUCT, product))
    }
}

fn processor_named_by(flag: &str) -> Option<&str> {
    let (name, processor) = flag.split_once('=')?;
    matches!(name, "-march" | "-mcpu" | "-mtune").then_some(processor)
}
