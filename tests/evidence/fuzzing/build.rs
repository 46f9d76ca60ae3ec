//! The tool shares the verifier's tests' assembler, which keeps objects where Cargo tells only tests.

fn main() {
    let directory = std::env::var("OUT_DIR").unwrap();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=CARGO_TARGET_TMPDIR={directory}");
}
