//! Looks inside the linker's input files.

use crate::tool::{Failure, about};
use object::read::archive::ArchiveFile;
use object::{ReadCache, ReadRef};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Archive,
    Bitcode,
    SharedObject,
    /// An ordinary object, a script, or something for LLD to complain of.
    Other,
}

/// The magic number and, in ELF, the type.
const START_SIZE: u64 = 18;

pub fn kind_of_contents(start: &[u8]) -> Kind {
    match start {
        [b'B', b'C', 0xc0, 0xde, ..] => Kind::Bitcode,
        [0x7f, b'E', b'L', b'F', ..] if start.get(16..18) == Some(&[3, 0]) => Kind::SharedObject,
        _ if start.starts_with(b"!<arch>\n") || start.starts_with(b"!<thin>\n") => Kind::Archive,
        _ => Kind::Other,
    }
}

pub fn kind_of(path: &Path) -> Kind {
    let mut start = Vec::new();
    // Reading a pipe would take its contents from LLD.
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(START_SIZE).read_to_end(&mut start));
    }
    kind_of_contents(&start)
}

pub struct Member {
    pub name: PathBuf,
    pub contents: Vec<u8>,
}

/// The members of `archive`, each cut short at `limit` bytes.
fn read_members(archive: &Path, limit: u64) -> Result<Vec<Member>, Failure> {
    let file = ReadCache::new(File::open(archive).map_err(about(archive))?);
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&file).map_err(about(archive))?.members() {
        let member = member.map_err(about(archive))?;
        let name = PathBuf::from(OsStr::from_bytes(member.name()));
        let mut contents = Vec::new();
        if member.is_thin() {
            let path = archive.parent().unwrap_or(archive).join(&name);
            let read = File::open(&path).and_then(|it| it.take(limit).read_to_end(&mut contents));
            read.map_err(about(&path))?;
        } else {
            let (offset, size) = member.file_range();
            let bytes = (&file).read_bytes_at(offset, size.min(limit));
            contents.extend(
                bytes
                    .or(Err("the archive is cut short"))
                    .map_err(about(archive))?,
            );
        }
        members.push(Member { name, contents });
    }
    Ok(members)
}

pub fn members(archive: &Path) -> Result<Vec<Member>, Failure> {
    read_members(archive, u64::MAX)
}

/// Whether `path` is bitcode, or an archive with some in it. A damaged archive is for LLD to report.
pub fn holds_bitcode(path: &Path) -> bool {
    let is_bitcode = |member: &Member| kind_of_contents(&member.contents) == Kind::Bitcode;
    match kind_of(path) {
        Kind::Archive => read_members(path, START_SIZE).is_ok_and(|it| it.iter().any(is_bitcode)),
        kind => kind == Kind::Bitcode,
    }
}
