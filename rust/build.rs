//! Finds liblfi.a, and links it into the executable.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// The directory that holds bin/, include/ and lib/, and what to do if liblfi is not there.
fn find_prefix() -> Result<(PathBuf, &'static str), String> {
    println!("cargo::rerun-if-env-changed=LFI_PREFIX");
    if let Some(prefix) = env::var_os("LFI_PREFIX").filter(|prefix| !prefix.is_empty()) {
        if Path::new(&prefix).is_relative() {
            return Err(format!("LFI_PREFIX is {prefix:?}: make it absolute"));
        }
        return Ok((prefix.into(), "set LFI_PREFIX to where LFI is installed"));
    }
    let tree = Path::new(&variable("CARGO_MANIFEST_DIR")).with_file_name("build");
    let advice = "run `make` in LFI's source tree, or `make arm64` to cross-compile";
    if tree.join("lib/liblfi.a").is_file() {
        return Ok((tree, advice));
    }
    println!("cargo::rerun-if-env-changed=PATH");
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter_map(|directory| directory.join("lfi-clang").canonicalize().ok())
        .find_map(|program| Some(program.parent()?.parent()?.to_owned()))
        .map(|prefix| (prefix, "install LFI with this target, or set LFI_PREFIX"))
        .ok_or_else(|| {
            format!(
                "cannot find liblfi.a: {advice}, or put an installed lfi-clang on the PATH, \
                 or set LFI_PREFIX to where LFI is installed"
            )
        })
}

/// The declarations in src/sys hold for one release of the header.
fn check_version(directory: &Path) -> Result<(), String> {
    let description = fs::read_to_string(directory.join("pkgconfig/lfi.pc")).unwrap_or_default();
    let wanted = variable("CARGO_PKG_VERSION");
    match description
        .lines()
        .find_map(|line| line.strip_prefix("Version: "))
    {
        Some(found) if found != wanted => Err(format!(
            "the liblfi in {directory:?} is version {found}, but this crate needs {wanted}"
        )),
        _ => Ok(()),
    }
}

fn link() -> Result<(), String> {
    let target = variable("TARGET");
    let arch = variable("CARGO_CFG_TARGET_ARCH");
    if !["x86_64", "aarch64"].contains(&&*arch) || !target.ends_with("-linux-gnu") {
        return Err(format!(
            "liblfi needs Linux with glibc on x86-64 or ARM64, not {target}"
        ));
    }
    let (prefix, advice) = find_prefix()?;
    let directory = if arch == env::consts::ARCH {
        prefix.join("lib")
    } else {
        prefix.join("lib/lfi").join(arch)
    };
    let archive = directory.join("liblfi.a");
    if !archive.is_file() {
        return Err(format!("cannot find {archive:?}: {advice}"));
    }
    check_version(&directory)?;
    println!("cargo::rerun-if-changed={}", archive.display());
    println!("cargo::rustc-link-search=native={}", directory.display());
    println!("cargo::rustc-link-lib=static=lfi");
    // For this crate's tests, and as DEP_LFI_PREFIX for build scripts that compile guests.
    println!("cargo::rustc-env=LFI_FOUND_PREFIX={}", prefix.display());
    println!("cargo::metadata=prefix={}", prefix.display());
    Ok(())
}

fn main() {
    if let Err(message) = link() {
        println!("cargo::error={message}");
    }
}
