//! The linker role: runs LLD with the sandbox's layout, then verifies the result.

mod blame;
mod command_line;
mod dependencies;
mod input;
mod library;
mod lto;
mod shared;
mod stores_only;

use crate::assembler::STORES_ONLY_FLAG;
use crate::installation::Installation;
use crate::library_options::LibraryOptions;
use crate::scratch::Scratch;
use crate::tool::{self, Failure, LLD, Report, about};
use crate::{generated, refusals, response_file};
use command_line::{Item, last_value};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The variable through which the compiler role says what to make, and its values.
pub const PRODUCT: &str = "LFI_CLANG_PRODUCT";
pub const VERIFIED: &str = "verified";
pub const UNVERIFIED: &str = "unverified";
pub const BASELINE: &str = "baseline";
/// The variable that holds the user's level and mode, for code that is generated at link time.
pub const REWRITER_FLAGS: &str = "LFI_CLANG_REWRITER_FLAGS";

/// Unused code would be verified at every start. The user's flags come later, and so win.
const DEFAULT_FLAGS: [&str; 3] = ["--gc-sections", "-z", "nostart-stop-gc"];
/// Flags that would give a static program a dynamic section.
const DYNAMIC_OPTIONS: [&str; 6] = [
    "E",
    "export-dynamic",
    "pie",
    "pic-executable",
    "dynamic-linker",
    "dynamic-list",
];

struct Link<'a> {
    installation: &'a Installation,
    scratch: Scratch,
    product: OsString,
    rewriter_flags: String,
    library: LibraryOptions,
    items: Vec<Item>,
    /// What the user calls each temporary file that stands in for one of theirs.
    names: Vec<(PathBuf, String)>,
}

impl Link<'_> {
    fn has(&self, names: &[&str]) -> bool {
        self.items.iter().any(|item| names.contains(&item.name()))
    }

    fn is_sandboxed(&self) -> bool {
        self.product != BASELINE
    }

    fn is_stores_only(&self) -> bool {
        self.rewriter_flags.contains(STORES_ONLY_FLAG)
    }

    fn makes_program(&self) -> bool {
        !self.has(&["r", "relocatable"])
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter_map(|item| match item {
            Item::File { path, .. } => Some(&**path),
            Item::Option { .. } => None,
        })
    }

    /// The input files that we do not ship.
    fn user_files(&self) -> impl Iterator<Item = &Path> {
        self.files().filter(|path| !self.installation.holds(path))
    }

    /// Runs LLD on the items, and then `more`.
    fn lld(&self, output: &Path, more: &[OsString]) -> Result<Report, Failure> {
        let report = Report::of(&mut self.lld_command(&self.items, output, more)?)?;
        Ok(self.with_users_names_in(report))
    }

    fn lld_command(
        &self,
        items: &[Item],
        output: &Path,
        more: &[OsString],
    ) -> Result<Command, Failure> {
        let mut lld = Command::new(LLD);
        if io::stderr().is_terminal() {
            lld.arg("--color-diagnostics");
        }
        if self.makes_program() {
            lld.args(DEFAULT_FLAGS);
        }
        lld.args(items.iter().flat_map(Item::words));
        if self.makes_program() && self.is_sandboxed() {
            // Only a dynamic linker acts on RELRO, and its segment would share a page with the data.
            lld.args(["-z", "norelro", "--default-script"]);
            lld.arg(self.installation.target_file("sandbox.ld"));
            lld.args(self.installation.target.linker_flags);
        }
        if self.makes_program() && self.is_stores_only() {
            lld.args(stores_only::LINKER_FLAGS);
        }
        lld.args(more).arg("-o").arg(output);
        self.scratch.adopt(&lld)
    }

    /// Rewrites and assembles code that is made at link time. Messages call it `name`.
    fn assemble(&self, source: &Path, object: &Path, name: &str) -> Result<(), Failure> {
        let mut arguments = Vec::from_iter(self.rewriter_flags.split_whitespace().map(Into::into));
        arguments.extend(["-o".into(), object.into(), source.into()]);
        generated::assemble(self.installation, &arguments, source, name)?.show()
    }

    fn with_users_names_in(&self, mut report: Report) -> Report {
        report.messages = self.with_users_names(report.messages);
        report
    }

    fn with_users_names(&self, text: String) -> String {
        let replace = |text: String, (path, name): &(PathBuf, String)| {
            text.replace(&*path.to_string_lossy(), &lfi_rewriter::printable(name))
        };
        self.names.iter().fold(text, replace)
    }

    fn is_shared(&self) -> bool {
        self.has(&["shared", "Bshareable"])
    }

    fn generates_code(&self) -> bool {
        self.is_sandboxed() && self.user_files().any(input::holds_bitcode)
    }

    fn verify(&self, program: &Path) -> Result<Report, Failure> {
        Report::of(
            Command::new(self.installation.verifier())
                .args(self.is_stores_only().then_some("--sandbox=stores"))
                .arg("--")
                .arg(program),
        )
    }

    fn check_inputs(&self) -> Result<(), Failure> {
        for path in self.files() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("libclang_rt.") && name.contains("san") && !path.exists() {
                return Err(
                    format!("cannot link {name}: {}", refusals::NO_SANITIZER_LIBRARY).into(),
                );
            }
            if input::kind_of(path) == input::Kind::SharedObject {
                let why = "a sandbox cannot load a shared library; build it with lfi-clang";
                return Err(about(path)(why));
            }
        }
        if self.is_stores_only() {
            self.user_files().try_for_each(stores_only::check_input)?;
        }
        Ok(())
    }

    /// Makes a program, a library, or an object for `-r`.
    fn make(&mut self, output: &Path) -> Result<(), Failure> {
        if self.library.is_library {
            library::prepare(self)?;
        } else if self.generates_code() {
            lto::replace_bitcode(self, &[])?;
        }
        let report = self.lld(output, &[])?;
        let advice = library::advice(self, &report.messages);
        let outcome = report.show();
        if let Some(advice) = advice {
            tool::say("note", advice);
        }
        if self.product != VERIFIED || !self.makes_program() {
            return outcome;
        }
        let outcome = outcome.and_then(|()| {
            let report = self.with_users_names_in(self.verify(output)?);
            report.show().or(Err(Failure::AlreadyReported))
        });
        outcome.inspect_err(|_| blame::name_unguarded_object(self))
    }

    fn make_any(&mut self, output: &Path) -> Result<(), Failure> {
        self.check_inputs()?;
        if self.library.is_library {
            library::check(self)?;
        }
        if self.is_shared() {
            shared::make_archive(self, output)
        } else {
            self.make(output)
        }
    }

    /// For an output such as `/dev/null`, which could not be read back.
    fn make_and_send(&mut self, device: &Path) -> Result<(), Failure> {
        let file = self.scratch.file("output");
        self.names
            .push((file.clone(), device.display().to_string()));
        self.make_any(&file)?;
        let mut file = File::open(&file).map_err(about(&file))?;
        let sent = if device.as_os_str() == "-" {
            io::copy(&mut file, &mut io::stdout())
        } else {
            File::create(device).and_then(|mut device| io::copy(&mut file, &mut device))
        };
        sent.map(drop).map_err(about(device))
    }
}

pub fn run(installation: &Installation, arguments: Vec<OsString>) -> Result<(), Failure> {
    let mut link = Link {
        installation,
        scratch: Scratch::new()?,
        product: std::env::var_os(PRODUCT).unwrap_or(VERIFIED.into()),
        rewriter_flags: std::env::var(REWRITER_FLAGS).unwrap_or_default(),
        library: LibraryOptions::receive()?,
        items: command_line::parse(response_file::expand(arguments.iter().cloned())?),
        names: Vec::new(),
    };
    if link.has(&["version", "help"]) || !link.has(&["", "data", "library", "T", "script"]) {
        return tool::run(Command::new(LLD).args(arguments));
    }
    link.items
        .retain(|item| !DYNAMIC_OPTIONS.contains(&item.name()));
    if link.is_sandboxed() {
        // Such an object holds guarded code as well as bitcode.
        link.items.retain(|item| item.name() != "fat-lto-objects");
    }
    let output = PathBuf::from(last_value(&link.items, "output").unwrap_or("a.out".as_ref()));
    let is_device = output
        .metadata()
        .is_ok_and(|it| !it.is_file() && !it.is_dir());
    if is_device || output.as_os_str() == "-" {
        return link.make_and_send(&output);
    }
    let dependencies = dependencies::Rule::take_from(&mut link, &output);
    let outcome = link.make_any(&output);
    let outcome = outcome.and_then(|()| dependencies.map_or(Ok(()), |rule| rule.write()));
    outcome.inspect_err(|_| tool::remove_output(&output))
}
