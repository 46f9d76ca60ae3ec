//! lfi-verify's search of DWARF's line tables, on any section.

use crate::line_tables::search;
use crate::report::Finding;
use lfi_verifier::Rule;

/// Says whether any line was found. The section also serves as the table of strings.
pub fn check(section: &[u8]) -> bool {
    let addresses = [0, 0x20_0000, 0x20_0010, 0x20_0010, 0x20_0040, u32::MAX];
    let mut findings = addresses.map(|address| Finding::new(Rule::Memory, Some(address)));
    search(section, section, &mut findings);
    findings.iter().any(|finding| finding.source.is_some())
}
