fn main() {
    println!("cargo::rerun-if-changed=src/c_host.c");
    println!("cargo::rerun-if-changed=../../runtime/include/lfi.h");
    cc::Build::new()
        .file("src/c_host.c")
        .include("../../runtime/include")
        .compile("c_host");
}
