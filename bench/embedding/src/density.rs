//! How many instances can be alive in a process, and what each costs when idle.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result};

use crate::runtime::Snapshot;
use crate::tenant::{Job, Tenant};

const GOAL: u32 = 30_000;
/// A failure this close to `vm.max_map_count` is put down to it.
const SPARE_MAPPINGS: f64 = 100.0;

/// A line of a file in /proc/self, in bytes.
fn kibibytes(file: &str, key: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/self/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(key));
    let value = line.and_then(|line| line.split_whitespace().next());
    Ok(value
        .with_context(|| format!("{file} lacks {key}"))?
        .parse::<f64>()?
        * 1024.0)
}

/// Bytes that no other mapping shares, bytes of page tables, and mappings.
fn usage() -> Result<[f64; 3]> {
    let maps = BufReader::new(File::open("/proc/self/maps")?);
    Ok([
        kibibytes("smaps_rollup", "Private_Dirty:")?,
        kibibytes("status", "VmPTE:")?,
        maps.split(b'\n').count() as f64,
    ])
}

pub fn report<S: Snapshot>(engine: &S::Engine) -> Result<()> {
    let tenant = Tenant::<S>::load(engine, Job::Work("tiny"))?;
    let mut instances = Vec::with_capacity(GOAL as usize);
    let max_map_count = fs::read_to_string("/proc/sys/vm/max_map_count")?;
    let max_map_count: f64 = max_map_count.trim().parse()?;
    let before = usage()?;
    // With every mapping in use, malloc cannot grow the heap either.
    let elbow_room = black_box(Vec::<u8>::with_capacity(100_000));
    let outcome: Result<()> = (0..GOAL).try_for_each(|number| {
        let mut instance = tenant.snapshot.instantiate()?;
        tenant.serve_in(&mut instance, number)?;
        instances.push(instance);
        Ok(())
    });
    drop(elbow_room);
    let live = instances.len();
    let after = usage()?;
    let [private, tables, mappings] = [0, 1, 2].map(|i| (after[i] - before[i]) / live as f64);
    println!("live\t{live}\nprivate\t{private}\ntables\t{tables}\nmappings\t{mappings}");
    println!("goal\t{GOAL}\nother mappings\t{}", before[2]);
    match outcome {
        Err(error) if after[2] + SPARE_MAPPINGS < max_map_count => Err(error),
        _ => Ok(()),
    }
}
