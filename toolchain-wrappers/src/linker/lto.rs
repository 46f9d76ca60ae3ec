//! Link-time optimisation, with guards in the code that it generates.
//!
//! A first run of LLD resolves symbols and optimises as always, but stops at assembly. That is
//! rewritten, and its objects take the place of the bitcode in the real link.
//!
//! LLD writes ThinLTO's assembly beside each input, and cannot leave out some members of an archive.
//! So bitcode, and each archive that holds some, is first unpacked into the scratch directory.

use super::Link;
use super::command_line::Item;
use super::input::{self, Kind};
use crate::library_options::is_symbol_name;
use crate::tool::{self, Failure, about, with_path};
use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

/// The extension of the bitcode that we unpack.
const BITCODE: &str = "lfi-bitcode";
/// What messages call the result.
const GENERATED: &str = "<code made at link time>";

/// `flags` are for the first run alone.
pub fn replace_bitcode(link: &mut Link, flags: &[OsString]) -> Result<(), Failure> {
    link.items.retain(|item| !needs_objects(item));
    let first = unpack(link)?;
    let assembly = generate_assembly(link, flags)?;
    let objects = assemble_all(link, &assembly)?;
    let names = objects.iter().map(|path| (path.clone(), GENERATED.into()));
    link.names.extend(names);
    (link.items).splice(first..first, objects.into_iter().map(Item::file));
    link.items
        .retain(|item| !matches!(item, Item::File { path, .. } if is_bitcode(path)));
    Ok(())
}

/// Whether `item` works only when LLD generates objects. Without these the result is as good.
fn needs_objects(item: &Item) -> bool {
    let value = item.value().unwrap_or_default().to_string_lossy();
    item.name() == "thinlto-cache-dir"
        || (item.name() == "plugin-opt" && value.starts_with("dwo_dir="))
}

/// Whether `path` is bitcode that we unpacked.
fn is_bitcode(path: &Path) -> bool {
    path.extension() == Some(BITCODE.as_ref())
}

/// Returns the index of the item before which the generated code belongs.
fn unpack(link: &mut Link) -> Result<usize, Failure> {
    let (mut first, mut open_library) = (None, None);
    for item in std::mem::take(&mut link.items) {
        match item.name() {
            "start-lib" => open_library = Some(link.items.len()),
            "end-lib" => open_library = None,
            _ => {}
        }
        match &item {
            Item::File { path, whole }
                if !link.installation.holds(path) && input::holds_bitcode(path) =>
            {
                first = first.or(open_library).or(Some(link.items.len()));
                if input::kind_of(path) == Kind::Bitcode {
                    let contents = std::fs::read(path).map_err(about(path))?;
                    add_copy(link, path.display().to_string(), &contents)?;
                } else {
                    add_members(link, path, !whole && open_library.is_none())?;
                }
            }
            _ => link.items.push(item),
        }
    }
    Ok(first.unwrap_or_default())
}

fn add_members(link: &mut Link, archive: &Path, on_demand: bool) -> Result<(), Failure> {
    link.items
        .extend(on_demand.then(|| Item::option("start-lib")));
    for member in input::members(archive)? {
        let name = format!("{}({})", archive.display(), member.name.display());
        // LLD passes over a member that is no object, but would take such a file for a script.
        if member.contents.starts_with(b"\x7fELF")
            || input::kind_of_contents(&member.contents) == Kind::Bitcode
        {
            add_copy(link, name, &member.contents)?;
        }
    }
    link.items
        .extend(on_demand.then(|| Item::option("end-lib")));
    Ok(())
}

fn add_copy(link: &mut Link, name: String, contents: &[u8]) -> Result<(), Failure> {
    let is_bitcode = input::kind_of_contents(contents) == Kind::Bitcode;
    let extension = if is_bitcode { BITCODE } else { "o" };
    // The names sort in the order of the command line, and so will those of their assembly.
    let path = (link.scratch).write(format!("{:08}.{extension}", link.names.len()), contents)?;
    link.names.push((path.clone(), name));
    link.items.push(Item::file(path));
    Ok(())
}

fn generate_assembly(link: &Link, more: &[OsString]) -> Result<Vec<PathBuf>, Failure> {
    // As when Clang compiles, inline assembly is for the rewriter to read.
    let llvm_flags = link
        .installation
        .target
        .code_generator_flags
        .iter()
        .chain(&["-no-integrated-as"]);
    let mut flags: Vec<OsString> = llvm_flags
        .flat_map(|flag| ["-mllvm".into(), flag.into()])
        .collect();
    flags.push("--lto-emit-asm".into());
    flags.extend_from_slice(more);
    let (output, reasons) = (link.scratch.file("code"), link.scratch.file("reasons"));
    let listing = [
        "--no-demangle".into(),
        with_path("--why-extract=", &reasons),
    ];
    let report = link.lld(&output, &[&flags[..], &listing].concat())?;
    if report.outcome.is_err() && report.messages.contains("_Z") {
        // Once more, for errors with names as the user wrote them.
        link.lld(&output, &flags)?.show()?;
    }
    report.show()?;

    let reasons = std::fs::read(&reasons).unwrap_or_default();
    let reasons = String::from_utf8_lossy(&reasons);
    let mut references = references_to_objects(&reasons);
    if link.library.is_library {
        references += &import_marks(&linked_bitcode(link, &reasons))?;
    }
    link.scratch.write("references.s", references.as_bytes())?;
    let directory = link.scratch.path();
    let files = directory.read_dir().map_err(about(directory))?;
    let files = files.map(|entry| entry.map(|it| it.path()).map_err(about(directory)));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    files.retain(|path| path.extension() == Some("s".as_ref()));
    files.sort();
    Ok(files)
}

/// Assembly that refers to each symbol for which bitcode drew an ordinary object out of an archive.
/// That object's constructors must run even if the optimiser has removed the reference.
fn references_to_objects(reasons: &str) -> String {
    let mut assembly = String::new();
    for line in reasons.lines() {
        if let [from, extracted, symbol] = line.split('\t').collect::<Vec<_>>()[..]
            && is_bitcode(from.as_ref())
            && !is_bitcode(extracted.as_ref())
            && !symbol.contains(['"', '\\'])
        {
            _ = writeln!(assembly, ".globl \"{symbol}\"");
        }
    }
    assembly
}

fn linked_bitcode<'a>(link: &'a Link, reasons: &str) -> Vec<&'a Path> {
    let extracted = reasons.lines().filter_map(|line| line.split('\t').nth(1));
    let extracted: HashSet<_> = extracted.map(Path::new).collect();
    let mut on_demand = false;
    let linked = link.items.iter().filter_map(|item| {
        on_demand = item.name() == "start-lib" || (on_demand && item.name() != "end-lib");
        let Item::File { path, .. } = item else {
            return None;
        };
        (is_bitcode(path) && (!on_demand || extracted.contains(&**path))).then_some(&**path)
    });
    linked.collect()
}

/// Assembly that repeats each `LFI_IMPORT`. Merging modules keeps only a name's first declaration,
/// which may be a plain one.
fn import_marks(bitcode: &[&Path]) -> Result<String, Failure> {
    const FILES_PER_COMMAND: usize = 500;
    let mut assembly = String::new();
    for files in bitcode.chunks(FILES_PER_COMMAND) {
        let mut dump = tool::binary_utility("lto2");
        dump.arg("dump-symtab").args(files).stdout(Stdio::piped());
        let (output, outcome) = tool::finish(&mut dump)?;
        outcome?;
        // A symbol's flags start with its visibility, and whether it is undefined.
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if let Some((_, name)) = line.strip_prefix("PU").and_then(|it| it.split_once(' '))
                && is_symbol_name(name)
            {
                _ = writeln!(assembly, ".globl \"{name}\"\n.protected \"{name}\"");
            }
        }
    }
    Ok(assembly)
}

fn assemble_all(link: &Link, files: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let objects: Vec<_> = files.iter().map(|file| file.with_extension("o")).collect();
    let queue = Mutex::new(files.iter().zip(&objects));
    let next = || queue.lock().ok()?.next();
    let work = || {
        std::iter::from_fn(next)
            .try_for_each(|(file, object)| link.assemble(file, object, GENERATED))
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(files.len()))
            .map(|_| scope.spawn(work))
            .collect();
        (workers.into_iter()).try_for_each(|it| it.join().unwrap_or(Err(Failure::AlreadyReported)))
    })?;
    Ok(objects)
}
