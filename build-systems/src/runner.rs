//! The `lfi-run` command line that starts a build's sandboxed programs, with all that it grants.

use crate::private_directory;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// exec.c reads this: the path of lfi-run and its options, each ended by the separator.
const VARIABLE: &str = "LFI_ENV_RUNNER";
const SEPARATOR: u8 = 0x1f;

pub struct Runner {
    words: Vec<OsString>,
    /// Only the outermost lfi-env has one.
    temporary: Option<TempDir>,
}

/// The names of the current directory: its real one, then the shell's if that passes through links.
fn current_directory() -> Result<(PathBuf, Option<PathBuf>), String> {
    let real = env::current_dir();
    let real = real.map_err(|error| format!("cannot find the current directory: {error}"))?;
    let alias = (env::var_os("PWD").map(PathBuf::from))
        .filter(|name| name.is_absolute() && *name != real && leads_to(name, &real));
    if [Some(&real), alias.as_ref()]
        .iter()
        .flatten()
        .any(|name| holds(name.as_os_str(), ":/"))
    {
        return Err(format!(
            "{real:?} cannot be granted: lfi-run would split it at the colon"
        ));
    }
    Ok((real, alias))
}

fn leads_to(name: &Path, real: &Path) -> bool {
    name.canonicalize().is_ok_and(|target| target == real)
}

fn holds(text: &OsStr, part: &str) -> bool {
    text.to_string_lossy().contains(part)
}

fn is_too_wide(directory: &Path) -> bool {
    let shared = env::home_dir().into_iter().chain(["/tmp".into()]);
    (shared.filter_map(|path| path.canonicalize().ok())).any(|path| path.starts_with(directory))
}

fn names(grant: &OsStr, directory: &Path) -> bool {
    let grant = grant.as_bytes();
    let path = grant.strip_suffix(b":ro").unwrap_or(grant);
    leads_to(Path::new(OsStr::from_bytes(path)), directory)
}

fn grant_at(host: &Path, guest: &Path) -> OsString {
    // The final slash keeps a name such as "a:ro" in one piece.
    [host.as_os_str(), guest.join("").as_os_str()].join(OsStr::new(":"))
}

fn is_guests_tmp(grant: &OsString) -> bool {
    let grant = grant.to_string_lossy();
    let path = grant.trim_end_matches(":ro").trim_end_matches(['/', '.']);
    path == "/tmp" || path.ends_with(":/tmp")
}

impl Runner {
    /// Takes over the grants of an enclosing lfi-env, or else starts from the usual ones. Then
    /// adds `directories`.
    pub fn new(prefix: &Path, directories: &[OsString]) -> Result<Self, String> {
        let (here, alias) = current_directory()?;
        let lacks_host = |grant: &&OsString| matches!(grant.as_bytes(), [] | [b':', ..]);
        if let Some(grant) = directories.iter().find(lacks_host) {
            return Err(format!("--dir {grant:?}: the host directory is missing"));
        }
        // The build changes directory as it goes.
        let absolute = |directory| here.join(directory).into_os_string();
        let mut grants: Vec<OsString> = directories.iter().map(absolute).collect();
        let mut runner = Self::inherited();
        if runner.words.is_empty() {
            if !is_too_wide(&here) && !grants.iter().any(|grant| names(grant, &here)) {
                grants.push(grant_at(&here, &here));
                grants.extend(alias.map(|alias| grant_at(&here, &alias)));
            } else if grants.is_empty() {
                let advice = "start in the project's directory, or choose the grants with --dir";
                return Err(format!("{here:?} is too much to grant unasked; {advice}"));
            }
            let temporary = private_directory(&env::temp_dir())
                .map_err(|error| format!("cannot make a temporary directory: {error}"))?;
            if !grants.iter().any(is_guests_tmp) {
                grants.push(grant_at(temporary.path(), Path::new("/tmp")));
            }
            grants.extend([temporary.path().into(), "/dev:ro".into()]);
            runner.words = vec![prefix.join("bin/lfi-run").into(), "--inherit-env".into()];
            runner.temporary = Some(temporary);
        }
        (runner.words).extend(grants.into_iter().flat_map(|grant| ["--dir".into(), grant]));
        runner.check()?;
        Ok(runner)
    }

    fn inherited() -> Self {
        let value = env::var_os(VARIABLE).unwrap_or_default().into_vec();
        let words = value
            .split(|&byte| byte == SEPARATOR)
            .filter(|word| !word.is_empty());
        Runner {
            words: words.map(|word| OsStr::from_bytes(word).into()).collect(),
            temporary: None,
        }
    }

    /// A mistake in a grant would otherwise show as wrong answers to a build's checks.
    fn check(&self) -> Result<(), String> {
        if let Some(word) = (self.words.iter()).find(|word| word.as_bytes().contains(&SEPARATOR)) {
            return Err(format!("{word:?} holds a control character"));
        }
        let mut lfi_run = Command::new(&self.words[0]);
        lfi_run.args(&self.words[1..]).arg("--version");
        match lfi_run.stdout(Stdio::null()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(_) => Err("lfi-run refused the grants".into()),
            Err(error) => Err(format!("cannot run {:?}: {error}", self.words[0])),
        }
    }

    pub fn is_nested(&self) -> bool {
        self.temporary.is_none()
    }

    /// Makes `command`, and all that it starts, run sandboxed programs this way.
    pub fn preload_into(&self, command: &mut Command, library: &Path) {
        let ended = |word: &OsString| [word.as_bytes(), &[SEPARATOR]].concat();
        let value = self.words.iter().flat_map(ended).collect();
        command.env(VARIABLE, OsString::from_vec(value));
        if let Some(temporary) = &self.temporary {
            let others = env::var_os("LD_PRELOAD");
            let libraries: Vec<_> = others.into_iter().chain([library.into()]).collect();
            command.env("LD_PRELOAD", libraries.join(OsStr::new(":")));
            command.env("TMPDIR", temporary.path());
        }
    }
}
