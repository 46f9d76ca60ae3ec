//! Work on every core at once.

use std::sync::atomic::{AtomicU32, Ordering};
use std::{io, mem, thread};

use anyhow::{Context, Result, ensure};

pub fn count() -> u32 {
    thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

/// Keeps this thread to one of the cores that it may use, counting from zero.
pub fn pin(index: usize) -> Result<()> {
    // SAFETY: a set is plain bits, and each call is given its size or an index within it.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        let status = libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        ensure!(status == 0, io::Error::last_os_error());
        let mut allowed = (0..libc::CPU_SETSIZE as usize).filter(|&i| libc::CPU_ISSET(i, &set));
        let core = allowed.nth(index).context("there are too few cores")?;
        libc::CPU_ZERO(&mut set);
        libc::CPU_SET(core, &mut set);
        let status = libc::sched_setaffinity(0, size_of_val(&set), &set);
        ensure!(status == 0, io::Error::last_os_error());
    }
    Ok(())
}

/// Shares `count` operations among the workers, each on its own core, so that all finish together.
pub fn share<W: Send>(
    workers: &mut [W],
    count: u32,
    operation: impl Fn(&mut W, u32) -> Result<()> + Sync,
) -> Result<()> {
    // Taking them one by one would make the counter the bottleneck.
    let step = (count / workers.len() as u32 / 64).max(1);
    let next = AtomicU32::new(0);
    let work = |worker: &mut W| loop {
        let start = next.fetch_add(step, Ordering::Relaxed);
        if start >= count {
            return Ok(());
        }
        (start..count.min(start + step)).try_for_each(|i| operation(worker, i))?;
    };
    thread::scope(|scope| {
        let work = &work;
        let spawn = |(core, worker)| scope.spawn(move || pin(core).and_then(|()| work(worker)));
        let threads: Vec<_> = workers.iter_mut().enumerate().map(spawn).collect();
        let mut results = threads.into_iter().map(|thread| thread.join());
        results.try_for_each(|result| result.expect("a panic aborts"))
    })
}
