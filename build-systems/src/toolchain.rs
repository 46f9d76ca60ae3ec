//! Tells each build system which tools to use, and where the guest's libraries are installed.

use crate::prefix::Prefix;
use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;

/// These take the architecture as a prefix.
const OWN_TOOLS: [(&str, &str); 3] = [
    ("CC", "lfi-clang"),
    ("CXX", "lfi-clang++"),
    ("PKG_CONFIG", "lfi-pkg-config"),
];

/// The host's binutils may not know the architecture, or bitcode.
const LLVM_TOOLS: [(&str, &str); 6] = [
    ("AR", "llvm-ar-19"),
    ("RANLIB", "llvm-ranlib-19"),
    ("NM", "llvm-nm-19"),
    ("STRIP", "llvm-strip-19"),
    ("OBJCOPY", "llvm-objcopy-19"),
    ("OBJDUMP", "llvm-objdump-19"),
];

/// What the user's shell sets in these is meant for the host's programs.
const HOST_SEARCH_PATHS: [&str; 7] = [
    "PKG_CONFIG_PATH",
    "PKG_CONFIG_SYSROOT_DIR",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CMAKE_PREFIX_PATH",
];

pub struct Toolchain<'a> {
    prefix: &'a Prefix,
    arch: &'a str,
    /// Holds, for each architecture, the guest's counterpart of /usr/local.
    home: PathBuf,
}

fn find_home() -> Option<PathBuf> {
    let chosen = env::var_os("LFI_HOME").and_then(|home| path::absolute(home).ok());
    chosen.or_else(|| Some(env::home_dir()?.join(".lfi")))
}

impl<'a> Toolchain<'a> {
    pub fn find(prefix: &'a Prefix, arch: Option<&'a str>) -> Result<Self, String> {
        let arch = match arch.unwrap_or(env::consts::ARCH) {
            "arm64" => "aarch64",
            name => name,
        };
        if !prefix.path.join(format!("lib/lfi/{arch}/full")).is_dir() {
            return Err(format!("{:?} has no toolchain for {arch}", prefix.path));
        }
        let home = find_home().ok_or("there is no home directory, so set LFI_HOME")?;
        Ok(Toolchain { prefix, arch, home })
    }

    fn shared_file(&self, extension: &str) -> String {
        format!("share/lfi/{}.{extension}", self.arch)
    }

    pub fn set_variables(&self, command: &mut Command) -> Result<(), String> {
        let Toolchain { prefix, arch, home } = self;
        // The tools go by bare names, since build systems split CC at spaces.
        let ours =
            [format!("lib/lfi/{arch}/path"), "bin".into()].map(|name| prefix.path.join(name));
        let path = env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
        let path = env::join_paths(ours.into_iter().chain(env::split_paths(&path)))
            .map_err(|_| format!("{:?} holds a colon, so it cannot go in PATH", prefix.path))?;
        command
            .env("PATH", path)
            .env("LFI_HOME", home)
            .envs(LLVM_TOOLS);
        command.envs(OWN_TOOLS.map(|(variable, tool)| (variable, format!("{arch}-{tool}"))));
        command.env("CONFIG_SITE", prefix.in_list(&self.shared_file("site")));
        command.env(
            "CMAKE_TOOLCHAIN_FILE",
            prefix.path.join(self.shared_file("cmake")),
        );
        command.env("PKG_CONFIG_FOR_BUILD", "pkgconf");
        for variable in HOST_SEARCH_PATHS {
            command.env_remove(variable);
        }
        Ok(())
    }

    /// Meson takes neither a cross file nor a prefix from the environment.
    pub fn add_meson_options(&self, command: &mut Vec<OsString>) {
        let [program, verb, options @ ..] = &command[..] else {
            return;
        };
        if Path::new(program).file_stem() != Some("meson".as_ref()) || verb != "setup" {
            return;
        }
        // The user's own cross files come later, and so win.
        let cross_file = self.prefix.path.join(self.shared_file("ini"));
        let mut added = vec!["--cross-file".into(), cross_file.into()];
        let sets_prefix = |option: &OsString| {
            let option = option.to_string_lossy();
            matches!(
                option.split('=').next(),
                Some("--prefix" | "-Dprefix" | "prefix")
            )
        };
        if !options.iter().any(sets_prefix) {
            added.extend(["--prefix".into(), self.home.join(self.arch).into()]);
        }
        command.splice(2..2, added);
    }
}
