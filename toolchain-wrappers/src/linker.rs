//! The linker role: runs LLD with the sandbox's layout, then verifies the result.

use crate::installation::Installation;
use crate::response_file;
use crate::tool::{self, Failure, LLD};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The variable through which the compiler role says what to make, and its values.
pub const PRODUCT: &str = "LFI_CLANG_PRODUCT";
pub const VERIFIED: &str = "verified";
pub const UNVERIFIED: &str = "unverified";
pub const BASELINE: &str = "baseline";

pub fn run(installation: &Installation, arguments: &[OsString]) -> Result<(), Failure> {
    let product = std::env::var_os(PRODUCT).unwrap_or(VERIFIED.into());
    let mut lld = Command::new(LLD);
    let expanded = response_file::expand(arguments.iter().cloned())?;
    let makes_no_program = ["-r", "--relocatable", "--version", "--help"].map(OsString::from);
    if expanded.iter().any(|flag| makes_no_program.contains(flag)) {
        return tool::run(lld.args(arguments));
    }

    // Unused code would be verified at every start. The user's flags come later, and so win.
    lld.args(["--gc-sections", "-z", "nostart-stop-gc"]);
    lld.args(arguments);
    if product != BASELINE {
        // Only a dynamic linker acts on RELRO, and its segment would share a page with the data.
        lld.args(["-z", "norelro", "--default-script"]);
        lld.arg(installation.target_file("sandbox.ld"));
        lld.args(installation.target.linker_flags);
    }
    tool::run(&mut lld)?;

    let output = expanded.windows(2).rfind(|pair| pair[0] == "-o");
    let output = output.map_or(Path::new("a.out"), |pair| Path::new(&pair[1]));
    // Configure scripts link to /dev/null.
    if product != VERIFIED || !output.is_file() {
        return Ok(());
    }
    // Clang removes the output of a link that fails.
    let mut verify = Command::new(installation.verifier());
    tool::run(verify.arg("--").arg(output))
}
