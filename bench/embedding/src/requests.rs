//! Workloads in which each request has a clean instance.

use anyhow::{Context, Result};

use crate::cores;
use crate::measure::{Batch, repeated, time, timed};
use crate::runtime::Snapshot;
use crate::tenant::{Job, Tenant};

const TENANTS: usize = 1000;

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

pub fn on_all_cores<S: Snapshot>(engine: &S::Engine, job: Job) -> Result<Batch> {
    let tenant = Tenant::<S>::load(engine, job)?;
    let mut workers = vec![(); cores::count() as usize];
    Ok(timed(move |count| {
        cores::share(&mut workers, count, |(), i| tenant.serve(i))
    }))
}
