//! The headers as the guest sees them. lfi-clang preprocesses them, so that it alone knows the
//! guest's search path and macros. libclang, which is loaded at run time, parses the result.

use crate::Options;
use clang::diagnostic::Severity;
use clang::{Clang, Entity, Index, Unsaved};
use std::collections::HashSet;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub struct Source {
    text: String,
    standard: String,
    /// Holds the C library's headers, and Clang's.
    sysroots: PathBuf,
    pub architecture: &'static str,
    pub macros: HashSet<String>,
    /// What `#include` calls each header in a host that has the same `-I` options.
    pub includes: Vec<String>,
}

fn run_preprocessor(compiler: &Path, options: &Options) -> io::Result<Output> {
    let mut input = tempfile::tempfile()?;
    for header in &options.headers {
        writeln!(input, "#include \"{header}\"")?;
    }
    input.rewind()?;
    let mut command = Command::new(compiler);
    command.args(["-E", "-dD", "-w", &format!("-std={}", options.std)]);
    command.args(options.target.iter().map(|name| format!("--target={name}")));
    for directory in &options.directories {
        command.arg("-I").arg(directory);
    }
    for definition in &options.definitions {
        command.arg("-D").arg(definition);
    }
    command.args(["-x", "c", "-"]).stdin(input);
    command.stderr(Stdio::inherit()).output()
}

fn include_name(header: &str, directories: &[PathBuf]) -> String {
    let Ok(path) = std::path::absolute(header) else {
        return header.into();
    };
    if !path.exists() {
        return header.into();
    }
    let within = |directory| path.strip_prefix(std::path::absolute(directory).ok()?).ok();
    let name = (directories.iter().filter_map(within))
        .min_by_key(|name| name.as_os_str().len())
        .or(path.file_name().map(Path::new));
    name.map_or(header.into(), |name| name.to_string_lossy().into())
}

impl Source {
    pub fn preprocess(options: &Options) -> Result<Self, String> {
        let program = std::env::current_exe();
        let mut prefix = program.map_err(|error| format!("cannot find myself: {error}"))?;
        prefix.pop();
        prefix.pop();
        let compiler = prefix.join("bin/lfi-clang");
        let output = run_preprocessor(&compiler, options)
            .map_err(|error| format!("cannot run {compiler:?}: {error}"))?;
        if !output.status.success() {
            return Err("cannot preprocess the headers".into());
        }

        // Definitions give their names, and then go, or they would be expanded a second time.
        let mut text = String::new();
        let mut macros = HashSet::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match line.strip_prefix("#define ") {
                Some(definition) => {
                    macros.extend(definition.split([' ', '(']).take(1).map(Into::into))
                }
                None => text.push_str(&line.replace('\0', " ")),
            }
            text.push('\n');
        }
        let include = |header: &String| include_name(header, &options.directories);
        Ok(Source {
            text,
            standard: options.std.clone(),
            sysroots: prefix.join("lib/lfi"),
            architecture: (["x86_64", "aarch64"].into_iter())
                .find(|name| macros.contains(&format!("__{name}__")))
                .ok_or("the target is neither x86_64 nor aarch64")?,
            macros,
            includes: options.headers.iter().map(include).collect(),
        })
    }

    /// Gives `read` the declarations at file scope.
    pub fn parse<T>(&self, read: impl FnOnce(&[Entity]) -> Result<T, String>) -> Result<T, String> {
        const NAME: &str = "headers.c";
        let clang = Clang::new().map_err(|error| {
            format!("cannot load libclang, which is in the package libclang1-19: {error}")
        })?;
        let index = Index::new(&clang, false, false);
        let target = format!("--target={}-unknown-linux-musl", self.architecture);
        let unit = (index.parser(NAME))
            .arguments(&[&target, &format!("-std={}", self.standard), "-undef", "-w"])
            .unsaved(&[Unsaved::new(NAME, &self.text)])
            .parse()
            .map_err(|error| format!("libclang cannot parse the headers: {error}"))?;
        let diagnostics = unit.get_diagnostics();
        if let Some(error) = (diagnostics.iter()).find(|it| it.get_severity() >= Severity::Error) {
            let (file, line, _) = error.get_location().get_presumed_location();
            return Err(format!(
                "{}:{line}: {}",
                file.escape_debug(),
                error.get_text()
            ));
        }
        read(&unit.get_entity().get_children())
    }

    /// Whether the C library or the compiler declares it. The host's may declare it otherwise.
    pub fn is_from_toolchain(&self, declaration: Entity) -> bool {
        declaration.get_location().is_none_or(|location| {
            let (file, _, _) = location.get_presumed_location();
            file.is_empty() || Path::new(&file).starts_with(&self.sysroots)
        })
    }
}
