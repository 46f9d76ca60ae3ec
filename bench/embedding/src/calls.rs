//! Workloads that cross into and out of an instance that already exists.

use std::time::Duration;

use anyhow::Result;

use crate::measure::{Batch, check, repeated, timed};
use crate::runtime::{Parameters, Return, Snapshot};

type Callable<S, P, R> = (<S as Snapshot>::Instance, <S as Snapshot>::Function<P, R>);

fn callable<S: Snapshot, P: Parameters, R: Return>(
    snapshot: &S,
    name: &str,
) -> Result<Callable<S, P, R>> {
    let mut instance = snapshot.instantiate()?;
    let function = S::bind(&mut instance, &snapshot.export(name)?)?;
    Ok((instance, function))
}

#[inline]
fn add<S: Snapshot>((instance, add): &mut Callable<S, (u32, u32), u32>, i: u32) -> Result<()> {
    check(S::call(instance, add, (i, 1))?, i + 1)
}

pub fn integers<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let mut adder = callable(&S::load(engine, guest)?, "add")?;
    Ok(repeated(move |i| add::<S>(&mut adder, i)))
}

pub fn doubles<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let (mut instance, add) = callable(&S::load(engine, guest)?, "add_doubles")?;
    Ok(repeated(move |i| {
        let x = f64::from(i);
        check(S::call(&mut instance, &add, (x, 0.5))?, x + 0.5)
    }))
}

pub fn ten_arguments<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let (mut instance, add) = callable(&S::load(engine, guest)?, "add_ten")?;
    Ok(repeated(move |i| {
        let arguments = (1, 2, 3, 4, 5, 6, 7, 8, 9, i);
        check(S::call(&mut instance, &add, arguments)?, i + 45)
    }))
}

pub fn alternating<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let snapshot = S::load(engine, guest)?;
    let mut adders = [callable(&snapshot, "add")?, callable(&snapshot, "add")?];
    Ok(repeated(move |i| add::<S>(&mut adders[i as usize % 2], i)))
}

pub fn with_deadline<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let snapshot = S::load(engine, guest)?;
    let mut adder = callable(&snapshot, "add")?;
    S::set_time_limit(&mut adder.0, Duration::from_secs(10))?;
    Ok(repeated(move |i| {
        S::renew_deadline(&mut adder.0);
        add::<S>(&mut adder, i)
    }))
}

pub fn to_host<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    let (mut instance, call_host) = callable(&S::load(engine, guest)?, "call_host")?;
    Ok(timed(move |count| {
        let sum = u64::from(count) * (u64::from(count) + 1) / 2;
        check(S::call(&mut instance, &call_host, count)?, sum as u32)
    }))
}

pub fn copy_mebibyte<S: Snapshot>(engine: &S::Engine, guest: &str) -> Result<Batch> {
    const SIZE: usize = 1 << 20;
    let snapshot = S::load(engine, guest)?;
    let mut instance = snapshot.instantiate()?;
    let buffer = S::call_once(&mut instance, &snapshot.export("buffer")?, ())?;
    let (mut input, mut output) = (vec![1; SIZE], vec![0; SIZE]);
    Ok(repeated(move |i| {
        // Comparing every byte would take as long as a copy. This changes one, and checks it.
        let at = (i as usize).wrapping_mul(40_503) % SIZE;
        input[at] = u8::wrapping_add(input[at], 1);
        snapshot.write(&mut instance, buffer, &input)?;
        snapshot.read(&mut instance, buffer, &mut output)?;
        check(output[at], input[at])
    }))
}
