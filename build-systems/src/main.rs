//! `lfi-env`: runs a build command so that it builds sandboxed programs, and can run them.

mod child;
mod prefix;
mod runner;
mod toolchain;

use clap::Parser;
use prefix::Prefix;
use runner::Runner;
use std::ffi::OsString;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use tempfile::TempDir;
use toolchain::Toolchain;

/// The same as for `env` and `lfi-run`.
const STATUS_FAILED: u8 = 125;

/// Runs a build command, such as ./configure, make, cmake or meson, with the LFI toolchain.
///
/// Each sandboxed program that COMMAND starts goes through lfi-run. It is granted the current
/// directory, a private temporary directory, /dev:ro and the environment. COMMAND itself is not
/// sandboxed.
#[derive(Parser)]
#[command(name = "lfi-env", version)]
struct Options {
    /// The architecture to build for [default: the host's]
    #[arg(long, value_parser = ["x86_64", "aarch64", "arm64"])]
    arch: Option<String>,

    /// Grant another directory, as lfi-run does
    #[arg(long = "dir", value_name = "HOST[:GUEST][:ro]")]
    directories: Vec<OsString>,

    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn private_directory(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o700));
    builder.prefix("lfi-env.").tempdir_in(parent)
}

fn run(options: Options) -> Result<u8, String> {
    let prefix = Prefix::find()?;
    let runner = Runner::new(&prefix.path, &options.directories)?;
    // The command may itself be a sandboxed program, so one that has the library must start it.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"exec "$@""#, "lfi-env"]);
    runner.preload_into(&mut command, &prefix.in_list("lib/lfi/liblfi-exec.so"));

    let mut arguments = options.command;
    // Inside another lfi-env, the build may have changed variables on purpose.
    if !runner.is_nested() || options.arch.is_some() {
        let toolchain = Toolchain::find(&prefix, options.arch.as_deref())?;
        toolchain.set_variables(&mut command)?;
        toolchain.add_meson_options(&mut arguments);
    }
    child::run(command.args(arguments)).map_err(|error| format!("cannot run /bin/sh: {error}"))
}

fn main() -> ExitCode {
    ExitCode::from(run(Options::parse()).unwrap_or_else(|message| {
        eprintln!("lfi-env: {message}");
        STATUS_FAILED
    }))
}
