//! Workloads in which each request has a clean instance.

use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use anyhow::{Context, Result};

use crate::measure::{Batch, repeated, time, timed};
use crate::runtime::Snapshot;
use crate::tenant::{Job, Tenant};

const TENANTS: usize = 1000;

pub fn cores() -> u32 {
    thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

pub fn fresh<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let tenant = Tenant::<S>::load(engine, job)?;
    Ok(repeated(move |i| tenant.serve(i)))
}

pub fn reset<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let tenant = Tenant::<S>::load(engine, job)?;
    let mut kept = Some(tenant.snapshot.instantiate()?);
    Ok(repeated(move |i| {
        let mut instance = kept.take().context("an earlier request failed")?;
        tenant.serve_in(&mut instance, i)?;
        kept = Some(tenant.snapshot.reset(instance)?);
        Ok(())
    }))
}

/// Loading the guest, and unloading it, are not timed.
pub fn first<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let load = Tenant::<S>::loader(engine, job)?;
    Ok(Box::new(move |count| {
        let tenants = (0..count).map(|_| load()).collect::<Result<Vec<_>>>()?;
        time(|| tenants.iter().try_for_each(|tenant| tenant.serve(0)))
    }))
}

pub fn in_turn<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let load = Tenant::<S>::loader(engine, job)?;
    let tenants = (0..TENANTS).map(|_| load()).collect::<Result<Vec<_>>>()?;
    for tenant in tenants.iter().chain(&tenants) {
        tenant.serve(0)?;
    }
    let mut turn = 0;
    Ok(repeated(move |i| {
        turn = (turn + 1) % TENANTS;
        tenants[turn].serve(i)
    }))
}

/// Shares `count` operations among one thread for each worker, so that all finish together.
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
        let spawn = |worker| scope.spawn(|| work(worker));
        let threads: Vec<_> = workers.iter_mut().map(spawn).collect();
        let mut results = threads.into_iter().map(|thread| thread.join());
        results.try_for_each(|result| result.expect("a panic aborts"))
    })
}

pub fn on_all_cores<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let tenant = Tenant::<S>::load(engine, job)?;
    let mut workers = vec![(); cores() as usize];
    Ok(timed(move |count| {
        share(&mut workers, count, |(), i| tenant.serve(i))
    }))
}
