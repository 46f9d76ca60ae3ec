//! Turns paths and sizes into text.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

/// A byte that is not UTF-8 becomes `\xNN`, so that two such paths can be told apart.
pub fn path_as_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text += chunk.valid();
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// Exact, whatever bytes the path has. It is relative if [`shortened`] is.
pub fn path_as_uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'-')
        .remove(b'.')
        .remove(b'_')
        .remove(b'~');
    let path = shortened(path);
    let scheme = if path.is_absolute() { "file://" } else { "" };
    let encoded = percent_encode(path.as_os_str().as_bytes(), ESCAPED);
    format!("{scheme}{encoded}")
}

/// Without `.` and `..`, and from the working directory if it lies under that. A hostile file
/// chooses its sources' paths, so this does not ask the file system.
pub fn shortened(path: &Path) -> PathBuf {
    static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let mut whole = PathBuf::new();
    for component in HERE.join(path).components() {
        if component != Component::ParentDir || !whole.pop() {
            whole.push(component);
        }
    }
    match whole.strip_prefix(&*HERE) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        Ok(rest) => rest.into(),
        Err(_) => whole,
    }
}

/// Rounded up.
pub fn size_in_units(size: usize) -> String {
    match size {
        0..0x400 => format!("{size} bytes"),
        0x400..0x10_0000 => format!("{} KiB", size.div_ceil(1 << 10)),
        _ => format!("{} MiB", size.div_ceil(1 << 20)),
    }
}
