//! Works on several items at once, and delivers the results in order.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

/// This bounds the results that pile up behind a slow item.
const ITEMS_AHEAD_PER_JOB: usize = 64;

/// `jobs` defaults to the number of cores. `deliver` runs on the calling thread.
pub fn map_in_order<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
    mut deliver: impl FnMut(R),
) {
    let cores = || thread::available_parallelism().ok();
    let threads = match items.len() {
        // Every link checks one file, and should pay neither for a thread nor for counting cores.
        0 | 1 => 0,
        count => count.min(jobs.or_else(cores).map_or(1, usize::from)),
    };
    let (to_workers, tasks) = mpsc::channel::<(&T, SyncSender<R>)>();
    let tasks = Mutex::new(tasks);
    let next_task = || tasks.lock().unwrap().recv();
    let serve = || {
        while let Ok((item, reply)) = next_task() {
            _ = reply.send(work(item));
        }
    };
    thread::scope(|scope| {
        let started = (0..threads)
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, serve).ok())
            .count();
        if started == 0 {
            return items.iter().map(&work).for_each(deliver);
        }
        let mut receive = |reply: Receiver<R>| deliver(reply.recv().expect("a worker replies"));
        let mut replies = VecDeque::new();
        for item in items {
            if replies.len() == started * ITEMS_AHEAD_PER_JOB {
                replies.drain(..1).for_each(&mut receive);
            }
            let (sender, receiver) = mpsc::sync_channel(1);
            _ = to_workers.send((item, sender));
            replies.push_back(receiver);
        }
        drop(to_workers);
        replies.into_iter().for_each(receive);
    });
}
