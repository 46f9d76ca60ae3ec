//! Shares numbered batches of work among threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

const SECONDS_BETWEEN_LINES: u64 = 60;

#[derive(Clone, Copy, clap::Args)]
pub struct Workers {
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true)]
    pub threads: Option<NonZero<usize>>,
    /// Start no more work after the first failure
    #[arg(long, global = true)]
    pub stop: bool,
}

impl Workers {
    #[cfg(test)]
    pub const FOR_TESTS: Self = Self {
        threads: NonZero::new(1),
        stop: true,
    };

    /// Each thread calls `work` once. That takes batches from the function that it is given, and
    /// tells it each time whether it has met a failure.
    pub fn share<R: Send>(
        self,
        batches: u64,
        work: impl Fn(&dyn Fn(bool) -> Option<u64>) -> R + Sync,
    ) -> Vec<R> {
        let (next, lines, started) = (AtomicU64::new(0), AtomicU64::new(0), Instant::now());
        let take = |has_failed| {
            if has_failed && self.stop {
                next.store(batches, Relaxed);
            }
            let batch = next.fetch_add(1, Relaxed);
            let seconds = started.elapsed().as_secs();
            let due = seconds / SECONDS_BETWEEN_LINES;
            if lines.fetch_max(due, Relaxed) < due {
                eprintln!("batch {batch} of {batches} after {seconds} s");
            }
            (batch < batches).then_some(batch)
        };
        let count = self.threads.or(thread::available_parallelism().ok());
        thread::scope(|scope| {
            let threads: Vec<_> = (0..count.map_or(1, NonZero::get))
                .map(|_| scope.spawn(|| work(&take)))
                .collect();
            let results = threads.into_iter().map(|thread| thread.join());
            results
                .map(|result| result.expect("a thread panicked"))
                .collect()
        })
    }
}
