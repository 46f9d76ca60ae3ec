//! The flags that cannot work on any target, with or without guards.

const NO_PROFILES: &str = "the guest has no library for coverage or profiles";
pub const NO_SANITIZER_LIBRARY: &str = "the guest has no sanitizer libraries; \
    -fsanitize=undefined works with -fsanitize-trap=all";

/// Why `flag` cannot work, unless one of the flags that come `later` turns it off.
pub fn reason(flag: &str, later: &[impl AsRef<str>]) -> Option<&'static str> {
    let mut later = later.iter().map(AsRef::as_ref);
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let reason = match name {
        "-fsanitize" => {
            let lists = later.filter_map(|flag| flag.strip_prefix("-fno-sanitize="));
            let off: Vec<_> = lists.flat_map(|list| list.split(',')).collect();
            let mut on = (value.split(',')).filter(|it| !off.contains(it) && !off.contains(&"all"));
            return on.find_map(reason_for_sanitizer);
        }
        "-m32" | "-mx32" | "-m16" => "sandboxed programs are 64-bit",
        "-pg" | "-p" => "the C library, musl, does not support gprof",
        "--coverage" | "-coverage" | "-fprofile-arcs" | "-fprofile-generate" => NO_PROFILES,
        "-fprofile-instr-generate" | "-fcs-profile-generate" | "-fmemory-profile" => NO_PROFILES,
        "-fopenmp" => "the guest has no OpenMP library; -fopenmp-simd needs none",
        "-fxray-instrument" => "a sandbox cannot patch its code",
        "-fsplit-stack" => "the guest has no library for split stacks",
        "-stdlib" if value == "libstdc++" => "the guest's C++ library is libc++",
        _ => return None,
    };
    let negation = name.strip_prefix("-f").map(|rest| format!("-fno-{rest}"));
    (!later.any(|flag| Some(flag) == negation.as_deref())).then_some(reason)
}

/// The checks of `undefined` can trap instead of calling a library, so those are left to the link.
fn reason_for_sanitizer(name: &str) -> Option<&'static str> {
    match name {
        "address" | "dataflow" | "fuzzer" | "hwaddress" | "leak" | "memory" | "numerical"
        | "safe-stack" | "scudo" | "thread" => Some(NO_SANITIZER_LIBRARY),
        _ if name.starts_with("cfi") => Some("guards change the distances in its jump tables"),
        _ => None,
    }
}
