//! The formats of a report. Each prints a file's part as soon as it is known.

mod json;
mod json_stream;
mod lines;
mod sarif;

use crate::report::Report;
use std::io;

pub use json::Json;
pub use lines::Lines;
pub use sarif::Sarif;

pub trait Format {
    fn start(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn add(&mut self, report: &Report) -> io::Result<()>;

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Quiet;

impl Format for Quiet {
    fn add(&mut self, _: &Report) -> io::Result<()> {
        Ok(())
    }
}
