//! Has another process demangle the C++ names in a message. `runtime/demangle/` says why.

use std::io::Write;
use std::process::{Command, Stdio};

/// `None` leaves the message as it is.
pub fn demangle(message: &str) -> Option<String> {
    message.find("_Z")?;
    let program = std::env::current_exe().ok()?;
    let mut demangler = Command::new(program.parent()?.with_file_name("lib/lfi/demangle"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let sent = demangler.stdin.take()?.write_all(message.as_bytes());
    let output = demangler.wait_with_output().ok()?;
    let text = String::from_utf8(output.stdout).ok();
    text.filter(|_| sent.is_ok() && output.status.success())
}
