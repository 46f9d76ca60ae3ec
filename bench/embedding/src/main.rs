//! Measures one row of the comparison between LFI and Wasmtime, and prints lines of tab-separated
//! fields. `__main__.py` runs it once for each row, so that no row inherits another's state.

mod c_host;
mod calls;
mod cores;
mod density;
mod http;
mod measure;
mod on_lfi;
mod on_wasmtime;
mod requests;
mod rows;
mod runtime;
mod tenant;

use std::env;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use measure::{Contender, Pace};
use on_lfi::Lfi;
use on_wasmtime::{Allocator, Wasmtime};
use rows::{Kind, Row};

const USAGE: &str = "usage: harness rows | time ROW ROUNDS wall|cpu | density lfi|wasmtime";

fn list_rows() {
    for (table, rows) in [("main", rows::MAIN), ("other", rows::OTHER)] {
        for row in rows {
            let unit = if row.kind == Kind::Rate {
                "rate"
            } else {
                "time"
            };
            println!("{}\t{table}\t{unit}\t{}", row.name, row.title);
        }
    }
}

fn best_wasmtime(row: &Row, pace: Pace) -> Result<Contender> {
    let prepare = |allocator: Allocator| {
        let engine = allocator.engine(row.kind == Kind::Deadline)?;
        Contender::new((row.wasmtime)(&engine)?, pace)
    };
    if let Kind::Call | Kind::Deadline = row.kind {
        return prepare(Allocator::Discard);
    }
    let allocators = Vec::from_iter(Allocator::ALL.into_iter().filter(|a| a.is_available()));
    let contenders = allocators.iter().map(|&allocator| prepare(allocator));
    let mut contenders = contenders.collect::<Result<Vec<_>>>()?;
    let best = measure::fastest(&mut contenders)?;
    println!("allocator\t{}", allocators[best].name());
    Ok(contenders.swap_remove(best))
}

fn time_row(name: &str, rounds: usize, by_wall_clock: bool) -> Result<()> {
    let mut rows = rows::MAIN.iter().chain(rows::OTHER);
    let row = rows.find(|row| row.name == name).context(USAGE)?;
    let cores = cores::count();
    let pace = match row.kind {
        Kind::First => Pace::Single,
        Kind::Rate if by_wall_clock => Pace::Wall { cores },
        Kind::Rate => Pace::SharedCpu { cores },
        _ => Pace::Cpu,
    };
    let wasmtime = best_wasmtime(row, pace).context("Wasmtime")?;
    let lfi = (row.lfi)(&Rc::new(lfi::Engine::new()?));
    let lfi = lfi.and_then(|batch| Contender::new(batch, pace));
    let samples = measure::race(&mut [lfi.context("LFI")?, wasmtime], rounds)?;
    for (side, seconds) in ["lfi", "wasmtime"].into_iter().zip(samples) {
        let seconds = Vec::from_iter(seconds.iter().map(f64::to_string));
        println!("{side}\t{}", seconds.join(" "));
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["rows"] => {
            list_rows();
            Ok(())
        }
        ["time", row, rounds, clock @ ("wall" | "cpu")] => {
            time_row(row, rounds.parse()?, clock == "wall")
        }
        ["density", "lfi"] => density::report::<Lfi>(&Rc::new(lfi::Engine::new()?)),
        // A pool is one reservation, and Linux has no gap for one of 30,000 slots.
        ["density", "wasmtime"] => density::report::<Wasmtime>(&Allocator::Map.engine(false)?),
        _ => bail!(USAGE),
    }
}
