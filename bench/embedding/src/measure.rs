//! Times batches of operations, in short rounds that take turns.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

/// How long a batch took. Processor time is the whole process's, so a helper thread hides nothing.
#[derive(Clone, Copy, Default)]
pub struct Elapsed {
    pub cpu: Duration,
    pub wall: Duration,
}

/// Does an operation so many times.
pub type Batch = Box<dyn FnMut(u32) -> Result<Elapsed>>;

const BATCH_TIME: Duration = Duration::from_millis(8);
const TRIAL_ROUNDS: usize = 7;

fn cpu_time() -> Duration {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is a timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

pub fn time(work: impl FnOnce() -> Result<()>) -> Result<Elapsed> {
    let (cpu, wall) = (cpu_time(), Instant::now());
    work()?;
    Ok(Elapsed {
        wall: wall.elapsed(),
        cpu: cpu_time() - cpu,
    })
}

pub fn timed(mut work: impl FnMut(u32) -> Result<()> + 'static) -> Batch {
    Box::new(move |count| time(|| work(count)))
}

/// A batch of `operation(0)`, `operation(1)` and so on.
pub fn repeated(mut operation: impl FnMut(u32) -> Result<()> + 'static) -> Batch {
    timed(move |count| (0..count).try_for_each(&mut operation))
}

#[inline]
pub fn check<T: PartialEq + Debug>(result: T, expected: T) -> Result<()> {
    #[cold]
    fn wrong(result: impl Debug, expected: impl Debug) -> anyhow::Error {
        anyhow!("the guest gave {result:?}, not {expected:?}")
    }
    if result == expected {
        Ok(())
    } else {
        Err(wrong(result, expected))
    }
}

/// Which time counts, and so how long a batch is.
#[derive(Clone, Copy)]
pub enum Pace {
    /// Processor time, in batches of `BATCH_TIME`.
    Cpu,
    /// The same, for operations whose untimed preparation is slow.
    Single,
    /// Wall-clock time, in batches long enough to make up for starting threads.
    Wall { cores: u32 },
    /// The same batches, by processor time divided among the cores.
    SharedCpu { cores: u32 },
}

/// A batch, with the number of operations that makes it last long enough.
pub struct Contender {
    batch: Batch,
    count: u32,
    pace: Pace,
}

impl Contender {
    /// Finding the number also warms the batch up.
    pub fn new(mut batch: Batch, pace: Pace) -> Result<Self> {
        let target = match pace {
            Pace::Cpu => BATCH_TIME,
            Pace::Single => Duration::ZERO,
            Pace::Wall { cores } | Pace::SharedCpu { cores } => BATCH_TIME * 3 * cores,
        };
        let mut count = 1;
        // The first operations may be slower than the rest, so one long batch proves nothing.
        while batch(count)?.cpu < target || batch(count)?.cpu < target {
            count += count.div_ceil(2);
        }
        Ok(Self { batch, count, pace })
    }

    /// The seconds that one operation takes.
    pub fn sample(&mut self) -> Result<f64> {
        let elapsed = (self.batch)(self.count)?;
        let duration = match self.pace {
            Pace::Cpu | Pace::Single => elapsed.cpu,
            Pace::Wall { .. } => elapsed.wall,
            Pace::SharedCpu { cores } => elapsed.cpu / cores,
        };
        Ok(duration.as_secs_f64() / f64::from(self.count))
    }
}

/// Each contender's samples, by round. They take turns to go first.
pub fn race(contenders: &mut [Contender], rounds: usize) -> Result<Vec<Vec<f64>>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let which = (round + turn) % contenders.len();
            samples[which].push(contenders[which].sample()?);
        }
    }
    Ok(samples)
}

/// The index of the one with the best round, since noise only ever adds time. These rounds are not
/// reported: the winner's include its luck.
pub fn fastest(contenders: &mut [Contender]) -> Result<usize> {
    let least = |samples: Vec<f64>| samples.into_iter().fold(f64::INFINITY, f64::min);
    let times = race(contenders, TRIAL_ROUNDS)?.into_iter().map(least);
    let best = times.enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.context("there is nothing to choose from")?.0)
}
