//! What the user asks of a compiler: our own options, and the rest, checked against the sandbox.

use crate::argument::{self, Argument};
use crate::assembler::{LEVEL_OPTION, STORES_ONLY_FLAG, parse_level};
use crate::installation::Installation;
use crate::library_options::LibraryOptions;
use crate::scratch::Scratch;
use crate::target::Target;
use crate::tool::{self, CLANG, Failure};
use crate::{linker, refusals, response_file};
use lfi_rewriter::Mode;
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
    /// None for `-flfi-sandbox=none`.
    mode: Option<Mode>,
    verify: bool,
    library: LibraryOptions,
    /// For the assembler role.
    pub rewriter_flags: Vec<String>,
    /// For the compiler, with response files expanded and our own options taken out.
    pub arguments: Vec<Argument>,
    pub scratch: Scratch,
}

impl Request {
    /// `target` holds unless the command line names another.
    pub fn parse(
        mut target: &'static Target,
        language: Language,
        words: Vec<OsString>,
    ) -> Result<Self, Failure> {
        let (mut mode, mut verify, mut level_flag) = (Some(Mode::Full), true, None);
        let mut library = LibraryOptions::default();
        let mut arguments = Vec::new();
        for argument in argument::split(response_file::expand(words)?)? {
            let flag = argument.flag();
            match (&argument, &*flag) {
                (Argument::Pair("-target", triple), _) => {
                    target = Target::from_triple(&triple.to_string_lossy())?;
                }
                (_, "-flfi-sandbox=full") => mode = Some(Mode::Full),
                (_, STORES_ONLY_FLAG) => mode = Some(Mode::Stores),
                (_, "-flfi-sandbox=none") => mode = None,
                (_, "-flfi-no-verify") => verify = false,
                _ if flag.starts_with("--target=") => {
                    target = Target::from_triple(&flag["--target=".len()..])?;
                }
                _ if flag.starts_with(LEVEL_OPTION) => {
                    parse_level(&flag)?;
                    level_flag = Some(flag.into_owned());
                }
                _ if library.take(&flag)? => {}
                _ if flag.starts_with("-flfi") => {
                    let known = "-flfi-sandbox=full|stores|none, -flfi-level=0|1|2|3, \
                        -flfi-no-verify, -flfi-library, -flfi-export=NAME,... and \
                        -flfi-import=NAME,...";
                    return Err(format!("unknown option {flag}; the options are {known}").into());
                }
                _ => arguments.push(argument),
            }
        }
        if !target.is_host() {
            // The host's processor says nothing about one of another architecture.
            arguments.retain(|argument| processor_named_by(&argument.flag()) != Some("native"));
        }
        let mode_flag = (mode == Some(Mode::Stores)).then(|| STORES_ONLY_FLAG.into());
        let mut request = Request {
            scratch: Scratch::new()?,
            installation: Installation::find(target)?,
            language,
            mode,
            verify,
            library,
            rewriter_flags: level_flag.into_iter().chain(mode_flag).collect(),
            arguments,
        };
        request.check()?;
        if request.links() {
            request.library.check_for_link()?;
            // A program is always static, with no dynamic symbols. The mode decides where it goes.
            request.arguments.retain(|argument| {
                let flag = argument.flag();
                !chooses_linker(&flag)
                    && !matches!(
                        &*flag,
                        "-pie" | "-static-pie" | "-rdynamic" | "-static-libgcc" | "-shared-libgcc"
                    )
            });
        }
        Ok(request)
    }

    fn check(&self) -> Result<(), Failure> {
        let flags = self.arguments.iter().map(|argument| match argument {
            Argument::Pair("-mllvm", value) => value.to_string_lossy(),
            _ => argument.flag(),
        });
        let flags: Vec<_> = flags.collect();
        for (index, flag) in flags.iter().enumerate() {
            let conflict =
                (self.target().conflict_with_guards)(flag).filter(|_| self.is_sandboxed());
            if let Some(reason) = conflict.or_else(|| refusals::reason(flag, &flags[index..])) {
                return Err(format!("{flag} is not supported: {reason}").into());
            }
        }
        let linker = flags.iter().rfind(|flag| chooses_linker(flag));
        if let Some(flag) = linker.filter(|flag| self.links() && !flag.contains("lld")) {
            tool::say(
                "warning",
                &format!("{flag} is ignored: the linker is always LLD"),
            );
        }
        Ok(())
    }

    pub fn is_sandboxed(&self) -> bool {
        self.mode.is_some()
    }

    pub fn is_stores_only(&self) -> bool {
        self.mode == Some(Mode::Stores)
    }

    pub fn links(&self) -> bool {
        !self.has(&["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"])
    }

    /// The flags for the directories that come after the system's headers.
    pub fn late_include_flags(&self) -> impl Iterator<Item = OsString> {
        let ours = self.installation.target_file("include");
        let local = self.local_prefix().map(|prefix| prefix.join("include"));
        ([ours].into_iter().chain(local)).map(|path| tool::with_path("-idirafter", &path))
    }

    /// Where the user installs libraries for the guest, as in /usr/local.
    pub fn local_prefix(&self) -> Option<PathBuf> {
        let home =
            std::env::var_os("LFI_HOME").filter(|home| self.is_sandboxed() && !home.is_empty());
        let suffix = if self.is_stores_only() { "-stores" } else { "" };
        home.map(|home| PathBuf::from(home).join(format!("{}{suffix}", self.target().name())))
    }

    pub fn target(&self) -> &'static Target {
        self.installation.target
    }

    /// Whether any of `flags` is on the command line, and not as the value of another.
    pub fn has(&self, flags: &[&str]) -> bool {
        (self.arguments.iter()).any(|argument| flags.contains(&&*argument.flag()))
    }

    /// Whether this is a link for a processor for which Clang defines the macro `name`.
    fn links_for_processor_with(&self, name: &str) -> Result<bool, Failure> {
        let flags = self.arguments.iter().map(Argument::flag);
        let choices: Vec<_> = (flags.filter(|flag| processor_named_by(flag).is_some())).collect();
        if choices.is_empty() || !self.links() {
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
        let mode = match self.mode {
            None => "none",
            Some(Mode::Full) => "full",
            Some(Mode::Stores) => "stores",
        };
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
        let product = match (self.is_sandboxed(), self.verify) {
            (false, _) => linker::BASELINE,
            (true, false) => linker::UNVERIFIED,
            (true, true) => linker::VERIFIED,
        };
        compiler.env(linker::PRODUCT, product);
        compiler.env(linker::REWRITER_FLAGS, self.rewriter_flags.join(" "));
        self.library.send(compiler, &self.scratch)?;
        tool::run(&mut self.scratch.adopt(compiler)?)
    }
}

fn processor_named_by(flag: &str) -> Option<&str> {
    let (name, processor) = flag.split_once('=')?;
    matches!(name, "-march" | "-mcpu" | "-mtune").then_some(processor)
}

fn chooses_linker(flag: &str) -> bool {
    flag.starts_with("-fuse-ld=") || flag.starts_with("--ld-path=")
}
