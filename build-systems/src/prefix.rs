//! The installed tree. This program is its bin/lfi-env.

use crate::private_directory;
use std::io;
use std::path::PathBuf;
use tempfile::TempDir;

pub struct Prefix {
    pub path: PathBuf,
    /// Holds a link to the tree, if the tree's own path cannot go in a list.
    alias: Option<TempDir>,
}

const LINK: &str = "prefix";

impl Prefix {
    pub fn find() -> Result<Self, String> {
        Self::try_find().map_err(|error| format!("cannot find the toolchain: {error}"))
    }

    fn try_find() -> io::Result<Self> {
        let mut path = std::env::current_exe()?;
        path.pop();
        path.pop();
        let mut alias = None;
        if path.to_string_lossy().contains(char::is_whitespace) {
            // Not in TMPDIR, which may have the same fault.
            let directory = alias.insert(private_directory("/tmp".as_ref())?);
            std::os::unix::fs::symlink(&path, directory.path().join(LINK))?;
        }
        Ok(Prefix { path, alias })
    }

    /// A file's path for a variable that is split at spaces, and has no quoting. It is
    /// good only while this program runs.
    pub fn in_list(&self, file: &str) -> PathBuf {
        match &self.alias {
            Some(directory) => directory.path().join(LINK).join(file),
            None => self.path.join(file),
        }
    }
}
