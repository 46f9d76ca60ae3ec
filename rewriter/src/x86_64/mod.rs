//! The x86-64 rewriter. docs/abi.md lists the forms that it may produce.
//!
//! `%gs` holds the slot's base, and so does the upper half of `%rsp`. Every other pointer is an
//! offset with a zero upper half. No register is reserved: a guard takes one that is dead, or parks
//! one in the thread block.
//!
//! ```text
//! movq 8(%rax,%rbx,4), %rcx     movq %gs:8(%eax,%ebx,4), %rcx
//! leaq 8(%rsp), %rdi            leal 8(%rsp), %edi
//! movq %rbp, %rsp               movl %ebp, %r11d; xorl %esp, %r11d; xorq %r11, %rsp
//! ret                           popq %r11; movb %gs:MAP(%r11d), %r11b
//!                               xorl %esp, %r11d; xorq %rsp, %r11; pushq %r11; ret
//! syscall                       movl $1f, %ecx; jmpq *%fs:ENTRY; 1:
//! ```
//!
//! In stores-only mode pointers are real addresses, so nothing is narrowed, and most loads stay as they
//! are. Guards keep only a pointer's low half, so they work on either kind.

mod effects;
mod guards;
mod machine;
mod probes;
mod syntax;

use crate::source::{self, Body, Printer, Role};
use crate::{Error, Options, flow, normalise};
use guards::Site;

pub fn rewrite(assembly: &[u8], options: Options) -> Result<String, Error> {
    let statements = syntax::join_prefixes(normalise::read(assembly, options)?);
    let liveness = flow::liveness(&statements);
    let mut printer = Printer::new(options.line_markers);
    let mut in_frame = false;
    let mut probe = None;

    for (index, (statement, &live)) in statements.iter().zip(&liveness).enumerate() {
        // A probe can fault, so the unwind tables must describe the adjustment before it.
        if statement.role() != Some(Role::Frame) {
            probe
                .take()
                .into_iter()
                .for_each(|probe| printer.statement(probe));
        }
        printer.locate(&statement.location);
        match &statement.body {
            Body::Label(name) => printer.label(name),
            Body::Directive(directive) => {
                match directive.role {
                    Role::FrameStart => in_frame = true,
                    Role::FrameEnd => in_frame = false,
                    _ => {}
                }
                printer.body(&statement.body);
            }
            Body::Instruction(instruction) if probes::is_adjustment(instruction) => {
                printer.statement(instruction);
                let following = &statements[index + 1..];
                probe = probes::needed_before(following, live.after, statement.author);
            }
            Body::Instruction(instruction) => {
                let site = Site::new(&mut printer, instruction, live, in_frame, options.mode);
                site.guard(instruction.clone())
                    .map_err(|problem| source::error_at(&statements, index, problem))?;
            }
        }
    }
    probe.into_iter().for_each(|probe| printer.statement(probe));
    Ok(printer.finish())
}
