//! `-shared`. A sandbox has no dynamic linker, so the output is a static archive that links as a
//! shared library would.
//!
//! Its first member is all of the library's own code, which therefore comes into a program whole. The
//! others are the members of the libraries that it needs, which a program takes on demand.

use super::Link;
use super::command_line::Item;
use super::input::{self, Kind, Member};
use crate::tool::{self, Failure, about};
use std::collections::HashSet;
use std::path::Path;

/// The options that bear on the library's own code. The others are about dynamic linking or layout.
fn is_kept(name: &str) -> bool {
    let kept = [
        "m",
        "mllvm",
        "plugin-opt",
        "wrap",
        "defsym",
        "format",
        "data",
        "fatal-warnings",
    ];
    // A library that we did not find stays, for LLD to report.
    kept.contains(&name)
        || name == "library"
        || name.ends_with("whole-archive")
        || name.ends_with("-state")
        || name.starts_with("lto-")
        || name.starts_with("thinlto-")
}

pub fn make_archive(link: &mut Link, output: &Path) -> Result<(), Failure> {
    let mut needed = Vec::new();
    link.items.retain(|item| match item {
        Item::File { path, .. } if link.installation.holds(path) => false,
        Item::File { path, whole: false } if input::kind_of(path) == Kind::Archive => {
            needed.push(path.clone());
            false
        }
        Item::File { .. } => true,
        Item::Option { name, .. } => is_kept(name),
    });
    let mut members = Vec::new();
    if link.has(&["", "data", "library"]) {
        let name = Path::new(output.file_name().unwrap_or_default()).with_extension("o");
        members.push(Member {
            name,
            contents: own_code(link)?,
        });
    }
    for archive in needed {
        members.extend(input::members(&archive)?);
    }
    // Two needed libraries may both need a third.
    let mut seen = HashSet::new();
    let members = members
        .iter()
        .filter(|member| seen.insert(&member.contents));

    let archive = link.scratch.file("archive");
    let mut ar = tool::binary_utility("ar");
    ar.arg("qcsD").arg(&archive);
    for (index, member) in members.enumerate() {
        let directory = link.scratch.file(format!("member-{index}"));
        std::fs::create_dir(&directory).map_err(about(&directory))?;
        let name = member.name.file_name().unwrap_or("member.o".as_ref());
        ar.arg(link.scratch.write(directory.join(name), &member.contents)?);
    }
    tool::run(&mut link.scratch.adopt(&ar)?)?;
    replace(output, &archive).map_err(about(output))
}

fn own_code(link: &mut Link) -> Result<Vec<u8>, Failure> {
    // A group could lose to another file's copy, and take with it symbols that become local below.
    (link.items).extend(["relocatable", "force-group-allocation"].map(Item::option));
    let object = link.scratch.file("library");
    link.make(&object)?;
    // Hidden symbols are the library's alone, and a program may override the others.
    tool::run(
        tool::binary_utility("objcopy")
            .args(["--localize-hidden", "--weaken"])
            .arg(&object),
    )?;
    std::fs::read(&object).map_err(about(&object))
}

/// Copies `source` over `destination` whole, or not at all.
fn replace(destination: &Path, source: &Path) -> std::io::Result<()> {
    let copy = tempfile::NamedTempFile::new_in(destination.with_file_name("."))?;
    std::fs::copy(source, &copy)?;
    Ok(copy.into_temp_path().persist(destination)?)
}
