//! Compiles the guests, once for each run.

use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use lfi::{Engine, Guest, Imports, Module, Result, Sandbox};

pub static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::new().unwrap());
pub static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| compile("library", &["-flfi-library"]));

pub fn compile(name: &str, flags: &[&str]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let output = directory.path().join(name);
    let status = Command::new(concat!(env!("LFI_FOUND_PREFIX"), "/bin/lfi-clang"))
        .arg(format!("--target={}-linux-musl", env::consts::ARCH))
        .args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(&output)
        .args(flags)
        .arg(format!(
            "{}/tests/guests/{name}.c",
            env!("CARGO_MANIFEST_DIR")
        ))
        .status();
    assert!(status.unwrap().success());
    fs::read(output).unwrap()
}

/// The library, with this as its import `host_hook`.
pub fn library_with<T: 'static>(
    hook: impl Fn(&mut Guest<T>, i32) -> Result<i32> + Send + Sync + 'static,
) -> Module<T> {
    let module = Module::from_bytes(&ENGINE, &LIBRARY).unwrap();
    let module = module.link(Imports::new().define("host_hook", hook));
    module.unwrap()
}

/// The library with a hook that returns its argument, and a sandbox of it.
pub fn library() -> (Module, Sandbox) {
    let module = library_with(|_, x| Ok(x));
    let sandbox = Sandbox::new(&module, ()).unwrap();
    (module, sandbox)
}
