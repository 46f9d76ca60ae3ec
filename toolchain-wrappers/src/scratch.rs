//! A private directory for the temporary files of one command, and of all the tools that it starts.

use crate::tool::{Failure, about, with_path};
use crate::{interrupt, response_file};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Linux lets a command line be at least twice this long.
const LONGEST_COMMAND_LINE: usize = 64 << 10;

/// Goes with all that it holds when it is dropped. Signals wait for that.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self, Failure> {
        interrupt::defer();
        let inside = |parent: &Path| tempfile::Builder::new().prefix("lfi-").tempdir_in(parent);
        let parent = std::env::temp_dir();
        // Plain Clang would compile whatever TMPDIR says.
        let directory = inside(&parent).or_else(|error| inside("/tmp".as_ref()).or(Err(error)));
        let failure = |error| format!("cannot make a temporary directory: {error}").into();
        directory.map(Scratch).map_err(failure)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: &[u8]) -> Result<PathBuf, Failure> {
        let path = self.file(name);
        std::fs::write(&path, contents).map_err(about(&path))?;
        Ok(path)
    }

    /// The program, arguments and variables of `command`, with its temporary files in this
    /// directory. So are its arguments, if they are too long for the kernel.
    pub fn adopt(&self, command: &Command) -> Result<Command, Failure> {
        let mut adopted = Command::new(command.get_program());
        let variables = command.get_envs();
        adopted.envs(variables.filter_map(|(name, value)| Some((name, value?))));
        adopted.env("TMPDIR", self.path());
        let size = |word: &OsStr| word.len() + 1 + size_of::<usize>();
        if command.get_args().map(size).sum::<usize>() > LONGEST_COMMAND_LINE {
            let file = self.write("arguments", &response_file::join(command.get_args()))?;
            adopted.arg(with_path("@", &file));
        } else {
            adopted.args(command.get_args());
        }
        Ok(adopted)
    }
}

impl Drop for Scratch {
    /// When Clang crashes, it leaves a script and sources here, and asks for them in a bug report.
    fn drop(&mut self) {
        let mut files = self.path().read_dir().into_iter().flatten().flatten();
        let crashed = files.any(|file| file.path().extension() == Some("sh".as_ref()));
        self.0.disable_cleanup(crashed);
    }
}
