//! Where the parts of the toolchain are, relative to this program.
//!
//! ```text
//! bin/lfi-clang, bin/lfi-verify
//! lib/lfi/ARCH/tools/             as, ld, ar and their kin: links to lfi-clang
//! lib/lfi/ARCH/sandbox.ld
//! lib/lfi/ARCH/include/           lfi_guest.h
//! lib/lfi/ARCH/{full,none}/       a sysroot for each -flfi-sandbox mode
//! lib/lfi/ARCH/{full,none}-lse/   the same for ARM64 processors with LSE atomics
//! ```

use crate::target::Target;
use crate::tool::Failure;
use std::path::{Path, PathBuf};

pub struct Installation {
    prefix: PathBuf,
    pub target: &'static Target,
}

impl Installation {
    pub fn find(target: &'static Target) -> Result<Self, Failure> {
        let program = std::env::current_exe();
        let mut prefix = program.map_err(|error| format!("cannot find myself: {error}"))?;
        prefix.pop();
        prefix.pop();
        Ok(Installation { prefix, target })
    }

    /// The installation for the target that `tool`, the path of `as` or `ld`, belongs to.
    pub fn of_tool(tool: &Path) -> Result<Self, Failure> {
        let directory = tool.iter().nth_back(2).and_then(|name| name.to_str());
        let target = directory.and_then(Target::named);
        Self::find(target.ok_or(format!("{} is not in lib/lfi/ARCH/tools", tool.display()))?)
    }

    pub fn verifier(&self) -> PathBuf {
        self.prefix.join("bin/lfi-verify")
    }

    /// Whether `path` is one of the libraries or start files that we ship.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.target_file(""))
    }

    /// A file or directory that belongs to the target architecture.
    pub fn target_file(&self, name: &str) -> PathBuf {
        (self.prefix.join("lib/lfi"))
            .join(self.target.name())
            .join(name)
    }
}
