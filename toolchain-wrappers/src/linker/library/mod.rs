//! `-flfi-library`: an executable whose functions a host can call.
//!
//! Which symbols are exported, and which imports are used, depends on archives, visibility, version
//! scripts and garbage collection. So a trial link lets LLD work that out, as it would for a program
//! with dynamic symbols. The real link then takes a table that is made from the trial's symbols.

mod glue;
mod symbols;

use super::command_line::Item;
use super::input::{self, Kind};
use super::{Link, lto};
use crate::library_options::is_symbol_name;
use crate::tool::{self, Failure, Report};
use glue::{Glue, RESEED_HOOK};
use object::SymbolKind;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use symbols::{Definition, Inputs};

/// What messages call our object.
const GLUE: &str = "<library stubs>";
const ALWAYS_EXPORTED: [&str; 2] = ["malloc", "free"];
const MANGLED_RESEED_HOOK: &str = "_Z10lfi_reseedmm";
/// The start files define these, but cannot be excluded as an archive can.
const OF_START_FILES: [&str; 4] = ["_init", "_fini", "_start", "_start_c"];
/// Options that would take symbols from the trial's output, or describe that to the user.
const NOT_FOR_TRIAL: [&str; 5] = ["s", "strip-all", "retain-symbols-file", "oformat", "Map"];

pub fn check(link: &Link) -> Result<(), Failure> {
    let conflict = if link.is_shared() {
        "-shared, which makes an archive for other links"
    } else if !link.makes_program() {
        "-r, which makes an object for other links"
    } else if !link.is_sandboxed() {
        "-flfi-sandbox=none, since a library runs only in a sandbox"
    } else {
        return Ok(());
    };
    Err(format!("-flfi-library cannot be used with {conflict}").into())
}

/// Turns the link of a program into that of a library.
pub fn prepare(link: &mut Link) -> Result<(), Failure> {
    let installation = link.installation;
    if link.is_stores_only() {
        link.items.push(Item::option("wrap=main"));
    } else {
        link.items.retain(|item| {
            !matches!(item, Item::File { path, .. } if installation.holds(path) && path.ends_with("crt1.o"))
        });
    }
    let mut exports = link.library.exports.clone();
    exports.extend(ALWAYS_EXPORTED.map(String::from));
    let roots = exports.iter().map(String::as_str).chain([RESEED_HOOK]);
    link.items.extend(roots.map(|name| Item::Option {
        name: "undefined".into(),
        words: vec![undefined(name)],
    }));
    if link.generates_code() {
        // The optimiser must not hide that the library defines one of these.
        let checked = link.library.imports.iter().map(String::as_str);
        let checked = checked.chain([MANGLED_RESEED_HOOK]).map(undefined);
        lto::replace_bitcode(link, &[export_flags(link), checked.collect()].concat())?;
    }

    let mut inputs = Inputs::default();
    link.user_files().try_for_each(|path| inputs.add(path))?;
    if inputs.defined.contains_key(MANGLED_RESEED_HOOK) {
        let advice = "include <lfi_guest.h> before its definition";
        return Err(format!("{RESEED_HOOK} has C++ linkage, and would never run; {advice}").into());
    }
    let candidates = possible_imports(link, &inputs)?;
    let linked = symbols::definitions(&trial_link(link, &candidates, &["--gc-sections"])?)?;
    let is_thread_local = |name: &&String| {
        let definition = linked.get(*name);
        definition.is_some_and(|it| it.kind == SymbolKind::Tls)
    };
    if let Some(name) = exports.iter().find(is_thread_local) {
        return Err(format!("cannot export {name}: it is thread-local").into());
    }
    exports.extend(default_exports(&linked, &inputs).cloned());
    if exports.len() == ALWAYS_EXPORTED.len() {
        let advice = "name functions with -flfi-export=NAME,..., or take all of an archive with \
            -Wl,--whole-archive";
        let message = format!("the library exports only malloc and free; {advice}");
        tool::say("warning", &message);
    }
    let is_used = |name: &String| linked.contains_key(&glue::marker(name));
    let (imports, unused_imports) = candidates.into_iter().partition(is_used);
    let glue = Glue {
        exports,
        imports,
        unused_imports,
        has_stdout: linked.contains_key("__stdout_FILE"),
        has_canary: linked.contains_key("__stack_chk_guard"),
        has_reseed_hook: linked.contains_key(RESEED_HOOK),
        is_stores_only: link.is_stores_only(),
    };
    if glue.imports.len() > glue::MAX_IMPORTS {
        let (count, limit) = (glue.imports.len(), glue::MAX_IMPORTS);
        return Err(format!("the library has {count} imports, and the limit is {limit}").into());
    }
    let files = assemble(link, &glue)?;
    link.items.splice(..0, files);
    Ok(())
}

/// What to add to the errors of a failed link.
pub fn advice(link: &Link, messages: &str) -> Option<&'static str> {
    if link.library.is_library {
        messages.contains("undefined symbol: ").then_some(
            "for a function that the host provides, declare it with LFI_IMPORT from \
            <lfi_guest.h>, or link with -flfi-import=NAME",
        )
    } else {
        (messages.contains("undefined protected symbol: "))
            .then_some("a function that LFI_IMPORT declares needs a link with -flfi-library")
    }
}

fn undefined(name: &str) -> OsString {
    format!("--undefined={name}").into()
}

/// Tells LLD to keep every visible symbol, but for those of the libraries that we ship.
fn export_flags(link: &Link) -> Vec<OsString> {
    let ours = link.files().filter(|path| link.installation.holds(path));
    let names = ours.filter_map(|path| path.file_name());
    let flags = names.map(|name| tool::with_path("--exclude-libs=", name.as_ref()));
    flags.chain(["--export-dynamic".into()]).collect()
}

fn possible_imports(link: &mut Link, inputs: &Inputs) -> Result<BTreeSet<String>, Failure> {
    for name in &link.library.imports {
        if let Some(file) = inputs.defined.get(name) {
            let file = link.with_users_names(file.clone());
            return Err(format!("cannot import {name}: {file} defines it").into());
        }
    }
    let marked = inputs.marked.iter();
    let marked = marked.filter(|name| !inputs.defined.contains_key(*name) && is_symbol_name(name));
    let mut marked: BTreeSet<_> = marked.cloned().collect();
    let flagged = link.library.imports.clone();
    if !marked.is_empty() && may_leave_out_objects(link) {
        // A mark counts only if the link takes its object. With no stub to hide it, the mark then
        // shows in the output. Members' names could not tell us: an archive may repeat them.
        let output = trial_link(link, &flagged, &["--no-gc-sections", "--no-warnings"])?;
        marked = &marked & &symbols::with_visibility(&output)?;
    }
    Ok(&marked | &flagged)
}

fn may_leave_out_objects(link: &Link) -> bool {
    link.items.iter().any(|item| item.name() == "start-lib")
        || (link.user_files()).any(|path| input::kind_of(path) == Kind::Archive)
}

fn trial_link(
    link: &mut Link,
    imports: &BTreeSet<String>,
    more: &[&str],
) -> Result<PathBuf, Failure> {
    let glue = Glue {
        unused_imports: imports.clone(),
        is_stores_only: link.is_stores_only(),
        ..Glue::default()
    };
    // Being first, an import wins over a function of the C library's.
    let mut items = Vec::from(assemble(link, &glue)?);
    items.extend_from_slice(&link.items);
    items.retain(|item| !NOT_FOR_TRIAL.contains(&item.name()));
    let mut flags = export_flags(link);
    // The real link will report what is wrong.
    flags.extend(["--noinhibit-exec", "--no-fatal-warnings", "--strip-debug"].map(OsString::from));
    flags.extend(more.iter().map(OsString::from));
    let output = link.scratch.file("trial");
    let mut lld = link.lld_command(&items, &output, &flags)?;
    let report = link.with_users_names_in(Report::of(lld.stdout(Stdio::null()))?);
    if report.outcome.is_err() {
        report.show()?;
    }
    Ok(output)
}

fn default_exports<'a>(
    linked: &'a HashMap<String, Definition>,
    inputs: &Inputs,
) -> impl Iterator<Item = &'a String> {
    let is_export = |name: &str, definition: &Definition| {
        let is_the_users = match definition.kind {
            SymbolKind::Text | SymbolKind::Data => !OF_START_FILES.contains(&name),
            // The linker's own symbols have no type, but so may those of assembly.
            SymbolKind::Unknown => inputs.defined.contains_key(name),
            _ => false,
        };
        is_the_users && definition.is_global && !definition.is_absolute && is_symbol_name(name)
    };
    (linked.iter()).filter_map(move |(name, it)| is_export(name, it).then_some(name))
}

fn assemble(link: &mut Link, glue: &Glue) -> Result<[Item; 2], Failure> {
    let (assembly, script) = glue.files(&link.installation.target.library_code);
    let source = link.scratch.write("stubs.s", assembly.as_bytes())?;
    let object = source.with_extension("o");
    link.assemble(&source, &object, GLUE)?;
    link.names.push((object.clone(), GLUE.into()));
    let script = link.scratch.write("stubs.ld", script.as_bytes())?;
    Ok([object, script].map(Item::file))
}
