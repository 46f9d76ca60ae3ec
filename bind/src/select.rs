//! Picks the functions and variables to bind.

use crate::Options;
use crate::model::{Export, ExportKind, Library, Reason};
use crate::names::Names;
use crate::source::Source;
use crate::types::Types;
use clang::{Entity, EntityKind, Linkage, TypeKind};
use glob::Pattern;
use std::collections::{BTreeMap, HashSet};

/// The declarations of each function and variable, by name.
type Candidates<'tu> = BTreeMap<String, Vec<Entity<'tu>>>;

fn candidates<'tu>(declarations: &[Entity<'tu>]) -> Candidates<'tu> {
    let mut found = Candidates::new();
    for &declaration in declarations {
        if let EntityKind::FunctionDecl | EntityKind::VarDecl = declaration.get_kind()
            && let Some(name) = declaration.get_name()
        {
            found.entry(name).or_default().push(declaration);
        }
    }
    found
}

fn is_named(patterns: &[Pattern], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.as_str() == name)
}

fn choose<'tu>(
    options: &Options,
    source: &Source,
    mut found: Candidates<'tu>,
) -> Result<Candidates<'tu>, String> {
    // Only its exact name picks a function of the C library.
    found.retain(|name, declarations| {
        is_named(&options.only, name)
            || declarations.iter().any(|&it| !source.is_from_toolchain(it))
    });
    let mut patterns = options.only.iter().chain(&options.except);
    if let Some(pattern) = patterns.find(|it| !found.keys().any(|name| it.matches(name))) {
        let name = pattern.as_str();
        return Err(if source.macros.contains(name) {
            format!("{name} is a macro: name the function that it stands for")
        } else {
            format!("the headers have no function or variable that matches {name:?}")
        });
    }
    let matches = |patterns: &[Pattern], name: &str| patterns.iter().any(|it| it.matches(name));
    found.retain(|name, _| {
        (options.only.is_empty() || matches(&options.only, name)) && !matches(&options.except, name)
    });
    Ok(found)
}

fn export<'tu>(
    types: &mut Types<'_, 'tu>,
    name: &str,
    stub: Option<String>,
    declarations: &[Entity<'tu>],
) -> Result<Export, Reason> {
    // Each declaration inherits from those before it.
    let last = declarations[declarations.len() - 1];
    let first = last.get_canonical_entity();
    if last.get_linkage() != Some(Linkage::External) {
        return Err("it is static, so no library exports it");
    }
    if declarations
        .iter()
        .any(|it| it.get_canonical_entity() != first)
    {
        return Err("it is overloaded");
    }
    let stub = stub.ok_or("the name of its stub is in use: try another --prefix")?;
    let declared = last.get_type().ok_or("it has no type")?;
    let kind = match declared.get_canonical_type().get_kind() {
        TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype => {
            ExportKind::Function(types.signature(declared, name, Some(last))?)
        }
        _ if last.get_tls_kind().is_some() => return Err("it is thread-local"),
        _ => ExportKind::Variable(types.pointer_to_object(declared, name)),
    };
    Ok(Export {
        name: name.into(),
        symbol: last.get_mangled_name().unwrap_or(name.into()),
        stub,
        kind,
    })
}

fn declared_names(declarations: &[Entity]) -> HashSet<String> {
    let enums = declarations
        .iter()
        .filter(|it| it.get_kind() == EntityKind::EnumDecl);
    let constants = enums.flat_map(Entity::get_children);
    let all = declarations.iter().copied().chain(constants);
    all.filter_map(|it| it.get_name()).collect()
}

pub fn library(
    options: &Options,
    source: &Source,
    declarations: &[Entity],
) -> Result<Library, String> {
    let chosen = choose(options, source, candidates(declarations))?;
    let macros = source.macros.iter().cloned();
    let mut names = Names::new(&options.prefix, macros.chain(declared_names(declarations)));
    // Stubs have the first pick of names.
    let stubs: Vec<_> = chosen.keys().map(|name| names.stub(name)).collect();

    let mut types = Types::new(source, names, declarations);
    let mut exports = Vec::new();
    let mut unbound = Vec::new();
    for ((name, declarations), stub) in chosen.into_iter().zip(stubs) {
        match export(&mut types, &name, stub, &declarations) {
            Ok(export) => exports.push(export),
            Err(reason) if is_named(&options.only, &name) => {
                return Err(format!("cannot bind {name}: {reason}"));
            }
            Err(reason) => unbound.push((name, reason)),
        }
    }
    if exports.is_empty() {
        let list = unbound
            .iter()
            .map(|(name, why)| format!("\n  {name}: {why}"));
        return Err(format!(
            "there is no function or variable to bind{}",
            String::from_iter(list)
        ));
    }
    let mut library = types.finish();
    unbound.append(&mut library.unbound);
    Ok(Library {
        prefix: options.prefix.clone(),
        architecture: source.architecture,
        includes: source.includes.clone(),
        exports,
        unbound,
        ..library
    })
}
