//! Runs the command as a child, so that temporary files can be removed however it ends.

use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, kill, signal};
use nix::unistd::Pid;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

const STATUS_SIGNAL_BASE: i32 = 128;

/// Returns the status that a shell would report.
pub fn run(command: &mut Command) -> io::Result<u8> {
    use Signal::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    // SAFETY: this installs no handler. If our parent ignored SIGCHLD, it would never come.
    unsafe { signal(SIGCHLD, SigHandler::SigDfl) }?;
    let awaited = SigSet::from_iter([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
    let mask = awaited.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    // SAFETY: setting the signal mask is async-signal-safe.
    unsafe { command.pre_exec(move || Ok(mask.thread_set_mask()?)) };
    let mut child = command.spawn()?;
    loop {
        match awaited.wait()? {
            SIGCHLD => {}
            // A terminal sends these to the child too.
            SIGINT | SIGQUIT => {}
            other => kill(Pid::from_raw(child.id() as i32), other)?,
        }
        if let Some(status) = child.try_wait()? {
            let by_signal = STATUS_SIGNAL_BASE + status.signal().unwrap_or_default();
            return Ok(status.code().unwrap_or(by_signal) as u8);
        }
    }
}
