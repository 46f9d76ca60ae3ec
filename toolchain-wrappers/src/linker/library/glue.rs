//! The assembly that a library has and a program lacks: start code, stubs, the table and its note.
//! docs/abi.md gives their format.

use crate::target::LibraryCode;
use std::collections::BTreeSet;

const TABLE_VERSION: u32 = 1;
const NOTE_TYPE: u32 = 2;
const FIRST_HOST_FUNCTION: usize = 0x20000;
const CALLBACKS: usize = 256;
pub const MAX_IMPORTS: usize = 0x10000 - CALLBACKS;
pub const WRAPPED_MAIN: &str = "__wrap_main";
pub const RESEED_HOOK: &str = "lfi_reseed";

/// With this the rewriter takes the code to keep the C convention, and so uses its fastest guards.
const CONVENTION: &str = ".ident \"LFI library stubs, with the convention of clang version 19\"\n";

/// A set of `String`s is in the order of `strcmp`.
#[derive(Default)]
pub struct Glue {
    pub exports: BTreeSet<String>,
    pub imports: BTreeSet<String>,
    /// Imports that only dead code may call. Each is a trap, and has a `marker`.
    pub unused_imports: BTreeSet<String>,
    pub has_stdout: bool,
    pub has_canary: bool,
    pub has_reseed_hook: bool,
    /// The C library's start file then runs first, to relocate, and has [`WRAPPED_MAIN`] for `main`.
    pub is_stores_only: bool,
}

/// A symbol that is in a link if `import` is. The import's own name might be a static function's.
pub fn marker(import: &str) -> String {
    format!("__lfi_import.{import}")
}

fn label(name: &str) -> String {
    format!(".globl \"{name}\"\n.hidden \"{name}\"\n\"{name}\":\n")
}

/// It has a section of its own, which the linker drops if nothing uses it.
fn function(name: &str, body: &str) -> String {
    function_in(name, name, body)
}

fn function_in(section: &str, name: &str, body: &str) -> String {
    let label = label(name);
    format!(
        ".section \".text.{section}\", \"ax\", %progbits\n.p2align 4\n.type \"{name}\", %function\n\
        {label}.cfi_startproc\n{body}\n.cfi_endproc\n.size \"{name}\", . - \"{name}\"\n"
    )
}

fn callbacks() -> impl Iterator<Item = String> {
    (0..CALLBACKS).map(|index| format!("__lfi_callback_{index}"))
}

impl Glue {
    /// The assembly, and a linker script that goes with it.
    pub fn files(&self, code: &LibraryCode) -> (String, String) {
        let (reseed, reseed_code) = self.reseed(code);
        let mut script = String::new();
        // In a position-independent link, only an absolute symbol's value fits in 32 bits.
        let offset_of = |name: &str| {
            if !self.is_stores_only {
                return format!("\"{name}\"");
            }
            script += &format!("HIDDEN(\"__lfi_offset.{name}\" = ABSOLUTE(\"{name}\"));\n");
            format!("\"__lfi_offset.{name}\"")
        };
        let table = self.table(reseed, offset_of);
        let parts = [
            CONVENTION.into(),
            self.start(code),
            self.stubs(code),
            reseed_code,
            table,
        ];
        (parts.concat(), script)
    }

    fn start(&self, code: &LibraryCode) -> String {
        let mut text = if self.is_stores_only {
            function(WRAPPED_MAIN, code.started)
        } else {
            function("_start", code.start) + &function("__lfi_started", code.started)
        };
        if self.has_stdout {
            text += &function("__lfi_unbuffer_stdout", code.unbuffer_stdout);
            // The first constructor of all.
            text += ".section .init_array.0, \"aw\", %init_array\n.p2align 3\n";
            text += ".quad __lfi_unbuffer_stdout\n";
        }
        text
    }

    fn stubs(&self, code: &LibraryCode) -> String {
        let mut text = function("__lfi_call", code.call);
        let host_functions = self.imports.iter().cloned().chain(callbacks());
        for (number, name) in (FIRST_HOST_FUNCTION..).zip(host_functions) {
            // In one section they stay in order, whatever the linker is told to sort.
            text += &function_in("__lfi_stubs", &name, &(code.host_function)(number));
        }
        for name in &self.unused_imports {
            text += &function(name, &(label(&marker(name)) + code.trap));
        }
        text
    }

    /// The function for the table, and the code for it.
    fn reseed(&self, code: &LibraryCode) -> (Option<&'static str>, String) {
        const CANARY: &str = "__lfi_reseed_canary";
        const BOTH: &str = "__lfi_reseed_both";
        let canary = function(CANARY, code.reseed_canary);
        match (self.has_canary, self.has_reseed_hook) {
            (false, false) => (None, String::new()),
            (false, true) => (Some(RESEED_HOOK), String::new()),
            (true, false) => (Some(CANARY), canary),
            (true, true) => (Some(BOTH), canary + &function(BOTH, code.reseed_both)),
        }
    }

    fn table(&self, reseed: Option<&str>, mut offset_of: impl FnMut(&str) -> String) -> String {
        let [call, malloc, free, table] =
            ["__lfi_call", "malloc", "free", "__lfi_table"].map(&mut offset_of);
        let reseed = reseed.map_or("0".into(), &mut offset_of);
        let (exports, imports) = (self.exports.len(), self.imports.len());
        let mut words = format!(
            ".long {TABLE_VERSION}, {call}, {reseed}, {malloc}, {free}\n\
            .long {exports}, {imports}, {CALLBACKS}\n"
        );
        let mut names = String::new();
        let mut offset = 4 * (8 + 2 * exports + imports + CALLBACKS);
        for (index, name) in self.exports.iter().chain(&self.imports).enumerate() {
            words += &format!(".long {offset}\n");
            if index < exports {
                words += &format!(".long {}\n", offset_of(name));
            }
            names += &format!(".asciz \"{name}\"\n");
            offset += name.len() + 1;
        }
        words.extend(callbacks().map(|name| format!(".long {}\n", offset_of(&name))));
        let label = label("__lfi_table");
        format!(
            ".section .rodata.lfi.library, \"a\", %progbits\n.p2align 2\n{label}{words}{names}\
            .section .note.lfi.library, \"a\", %note\n.p2align 2\n\
            .long 4, 8, {NOTE_TYPE}\n.asciz \"LFI\"\n.long {table}, {offset}\n"
        )
    }
}
