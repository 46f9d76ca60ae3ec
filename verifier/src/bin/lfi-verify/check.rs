//! Gets the library's verdict on one file, and then has each violation described.

use crate::budget::Budget;
use crate::describe::{self, Disassembler};
use crate::input::{Image, Input, changed};
use crate::report::{Finding, Report};
use lfi_verifier::{
    Elf, Error, HEADER_SIZE, Layout, Policy, check_header, read_layout, violations,
};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Detail {
    Verdict,
    /// At most this many for each file.
    Violations(usize),
}

pub struct Checker {
    pub policy: Policy,
    pub budget: Budget,
    pub detail: Detail,
}

impl Checker {
    pub fn check(&self, path: &Path) -> Report {
        let mut report = Report::new(path);
        match self.fill(&mut report) {
            Ok(()) => {}
            Err(Error::Unusable(why)) => report.unusable = Some(why),
            Err(Error::Rejected { rule, address }) => {
                report.findings.push(Finding::new(rule, address));
            }
        }
        report
    }

    fn fill(&self, report: &mut Report) -> Result<(), Error> {
        let input = Input::open(&report.path, &self.budget)?;
        let start = input.peek(0, HEADER_SIZE)?;
        check_header(&start).map_err(|error| describe::name_foreign_format(error, &start))?;

        let structure = input.read_structure()?;
        let elf = Elf::parse(&structure.bytes)?;
        report.machine = Some(elf.machine);
        report.kind = describe::unloadable_kind(&elf);
        let (mut image, layout) = add_text(structure)?;

        let (most, sought) = match self.detail {
            Detail::Verdict => (1, 1),
            Detail::Violations(most) => (most, most.saturating_add(1)),
        };
        let disassembler = Disassembler::new(layout.machine());
        let length_of = |code: &[u8]| disassembler.length_of(code);
        let found = violations(&mut image.bytes, self.policy, sought, length_of)?;
        report.has_more = found.len() > most;
        let listed = found.iter().take(most);
        report.findings = listed.map(|it| Finding::new(it.rule, it.address)).collect();

        if !found.is_empty() && matches!(self.detail, Detail::Violations(_)) {
            let (text, start) = (layout.text_in(&image.bytes), layout.text().address);
            disassembler.add_instructions(text, start, &mut report.findings);
            drop(image);
            describe::add_functions(&input, &mut report.findings);
            describe::add_sources(&input, &mut report.findings);
        }
        Ok(())
    }
}

/// Only a file whose structure is sound has its text read.
fn add_text(structure: Image) -> Result<(Image, Layout), Error> {
    let planned = read_layout(&structure.bytes)?;
    let image = structure.with(&[planned.text_range()], planned.map_size())?;

    // The headers were read again. Had they changed, the verdict could be about bytes never read.
    let layout = read_layout(&image.bytes)?;
    let mut needed = Elf::parse(&image.bytes)?.structure_ranges();
    needed.push(layout.text_range());
    if !needed.iter().all(|range| image.holds(range)) {
        return Err(changed());
    }
    Ok((image, layout))
}
