//! Runs a function in a forked child, within limits on time and memory.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{fs, ptr};

/// Ends a whole answer, and is in no UTF-8. The exit status would be lost if SIGCHLD is ignored.
const END: u8 = 0xff;

pub struct Limits {
    pub cpu_seconds: u64,
    pub wall_time: Duration,
    /// Beyond what the child inherits, which may be a whole sandbox.
    pub more_memory: u64,
}

/// What `work` returns, or `None` after any failure.
pub fn run(limits: &Limits, work: impl FnOnce() -> String) -> Option<String> {
    let deadline = Instant::now() + limits.wall_time;
    let (from_child, to_parent) = UnixStream::pair().ok()?;
    // SAFETY: the child never returns. Should it wait for another thread's lock, the deadline ends it.
    let child = unsafe { libc::fork() };
    if child == 0 {
        drop(from_child);
        _ = catch_unwind(AssertUnwindSafe(|| answer(limits, work, to_parent)));
        // SAFETY: this runs none of the parent's exit handlers, and flushes none of its buffers.
        unsafe { libc::_exit(0) }
    }
    if child < 0 {
        return None;
    }
    drop(to_parent);
    let received = read_until(deadline, from_child);
    // SAFETY: `child` is ours, and these take no memory.
    unsafe {
        if received.is_none() {
            libc::kill(child, libc::SIGKILL);
        }
        libc::waitpid(child, ptr::null_mut(), 0);
    }
    let mut received = received?;
    received.pop_if(|last| *last == END)?;
    String::from_utf8(received).ok()
}

fn answer(limits: &Limits, work: impl FnOnce() -> String, mut to_parent: UnixStream) -> Option<()> {
    let memory = data_size()? + limits.more_memory;
    // SAFETY: each pointer is to a live value, and Rust allows for a closed standard error.
    unsafe {
        // A crash leaves neither a message nor a core file.
        libc::close(libc::STDERR_FILENO);
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
        for (resource, value) in [
            (libc::RLIMIT_CORE, 0),
            (libc::RLIMIT_CPU, limits.cpu_seconds),
            (libc::RLIMIT_DATA, memory),
        ] {
            let (rlim_cur, rlim_max) = (value, value);
            // This fails only if the limit is lower already.
            libc::setrlimit(resource, &libc::rlimit { rlim_cur, rlim_max });
        }
    }
    to_parent.write_all(work().as_bytes()).ok()?;
    to_parent.write_all(&[END]).ok()
}

/// The bytes that count towards `RLIMIT_DATA`.
fn data_size() -> Option<u64> {
    let status = fs::read("/proc/self/status").ok()?;
    let status = String::from_utf8_lossy(&status); // it has the program's name
    let (_, rest) = status.split_once("\nVmData:")?;
    Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// All that the stream has, if it ends in time.
fn read_until(deadline: Instant, mut stream: UnixStream) -> Option<Vec<u8>> {
    let (mut received, mut piece) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        let time_left = deadline.checked_duration_since(Instant::now())?;
        stream.set_read_timeout(Some(time_left)).ok()?;
        match stream.read(&mut piece) {
            Ok(0) => return Some(received),
            Ok(size) => {
                received.try_reserve(size).ok()?;
                received.extend(&piece[..size]);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(_) => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Limits, run};
    use std::hint::black_box;
    use std::thread::sleep;
    use std::time::Duration;

    // One test, since a child would hold another test's socket open.
    #[test]
    fn a_child_answers_only_within_its_limits() {
        let mut limits = Limits {
            cpu_seconds: 10,
            wall_time: Duration::from_secs(600),
            more_memory: 64 << 20,
        };
        let allocate = |size: usize| black_box(vec![0u8; size]).len().to_string();
        let _inherited = black_box(vec![0u8; 256 << 20]);
        assert_eq!(run(&limits, || allocate(1 << 20)).unwrap(), "1048576");
        assert_eq!(run(&limits, || allocate(256 << 20)), None);
        assert_eq!(run(&limits, || panic!()), None);

        limits.wall_time = Duration::from_millis(50);
        let stall = || {
            sleep(Duration::MAX);
            String::new()
        };
        assert_eq!(run(&limits, stall), None);
    }
}
