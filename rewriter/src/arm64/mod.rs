//! The ARM64 rewriter. docs/abi.md lists the forms that it may produce.
//!
//! `x15` holds the slot's base, `x12` the base plus 8, and `x14` the thread block. `x13`, `x18`, `x30` and
//! `sp` hold an address in the slot at every branch. Every other pointer is an offset with a zero upper half.
//!
//! ```text
//! ldr x0, [x1]              ldr x0, [x15, w1, uxtw]
//! ldr x0, [x1, x2, lsl #3]  add w0, w1, w2, lsl #3; ldr x0, [x15, w0, uxtw]
//! ldp x0, x2, [x1, #8]      add x18, x15, w1, uxtw; ldp x0, x2, [x18, #8]
//! add x0, sp, #8            add w0, wsp, #8
//! ldr x30, [sp], #16        ldr x30, [sp], #16; add x30, x15, w30, uxtw
//! blr x8                    add x18, x15, w8, uxtw; blr x18
//! svc #0                    ldr x30, [x14]; blr x30, with x30 saved around it
//! ```

mod addresses;
mod blocks;
mod code;
mod effects;
mod far_branches;
mod free_loads;
mod guards;
mod id_registers;
mod jump_tables;
mod linking;
mod machine;
mod optimise;
mod pointers;
mod refusals;
mod reserved;
mod stack;
mod syntax;
mod trace;

pub use syntax::RESERVED_NAMES;

use crate::source::{Author, Body, Printer};
use crate::{Error, Level, Mode, Options, flow, normalise};
use code::Code;

pub fn rewrite(assembly: &[u8], options: Options) -> Result<String, Error> {
    let mut code: Code = normalise::read(assembly, options)?;
    refusals::check(&code)?;
    distrust_outlined_code(&mut code);

    code = id_registers::emulate(code)?;
    code = linking::simplify(code);
    code = jump_tables::rewrite(code, options.mode);
    code = reserved::virtualize(code);
    code = flow::in_parts(code, |part, first| {
        guard(pointers::narrow(part, first, options.mode), options)
    });
    code = far_branches::extend(code);

    let mut printer = Printer::new(options.line_markers);
    for statement in &code {
        printer.locate(&statement.location);
        printer.body(&statement.body);
    }
    Ok(printer.finish())
}

fn guard(mut code: Code, Options { level, mode, .. }: Options) -> Code {
    if level == Level::Function {
        optimise::frame::address_from_stack_pointer(&mut code);
        code = optimise::epilogue::free_by_writeback(code);
    }
    if mode == Mode::Stores {
        free_loads::mark(&mut code);
    }
    if level == Level::Function {
        code = optimise::sums::share(code);
        optimise::indexes::fold(&mut code);
    }
    code = addresses::split(code);
    if level == Level::Function {
        optimise::copies::bypass(&mut code);
        code = optimise::loops::keep_pointers_guarded(code);
        code = optimise::chains::split_pairs(code);
        code = optimise::regroup::addresses_in_loops(code);
    }
    code = stack::guard_writes(code, level);
    code = guards::insert(code, level);
    if level == Level::Function {
        optimise::unused::remove(&mut code);
    }
    stack::finish(code)
}

/// At `-Oz`, Clang moves repeated code into functions that have no calling convention.
fn distrust_outlined_code(code: &mut Code) {
    let is_outlined = |body: &Body<_>| matches!(body, Body::Label(name) if name.starts_with("OUTLINED_FUNCTION_"));
    if code.iter().any(|statement| is_outlined(&statement.body)) {
        code.iter_mut()
            .for_each(|statement| statement.author = Author::Person);
    }
}
