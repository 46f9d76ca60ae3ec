//! What the x86-64 rewriter refuses, and the cases that make no good sample.

mod common;

use lfi_rewriter::{Architecture, Error, Level, Problem};

fn rewrite_x86_64(assembly: &[u8]) -> Result<String, Error> {
    common::rewrite(Architecture::X86_64, Level::default(), assembly)
}

#[test]
fn errors_say_where_what_and_why() {
    let cases: &[(&[u8], &str)] = &[
        (b"nop\nint $0x80", "in.s:2: int $0x80: the only way"),
        (
            b"/*\n*/ wrgsbase %rax",
            "in.s:2: wrgsbase %rax: the segment",
        ),
        (b"nop\r\nmov %ax, %fs", "in.s:2: mov %ax, %fs: the segment"),
        (b"# 40 \"a.S\" 1\n\npopfq", "a.S:41: popfq: it could set"),
        (
            b".type f,@function\nf: xlatb",
            "in.s:2: in f: xlatb: its implied",
        ),
        (b".file \"a.c\"\nlretq", "in.s:2: in a.c: lretq: far"),
        (
            b".file 1 \"/d\" \"a.c\"\n.loc 1 7\nxbegin 1f",
            "in.s:3: in a.c:7: xbegin",
        ),
        (
            b"movl %gs:(%eax), %eax",
            "in.s:1: movl %gs:(%eax), %eax: %gs belongs",
        ),
        (
            b"leaq x@TLSGD(%rip), %rdi",
            "in.s:1: leaq x@TLSGD(%rip), %rdi: a sandbox has no dynamic",
        ),
        (
            b"fs; movl (%rax), %eax",
            "in.s:1: fs movl (%rax), %eax: write the segment",
        ),
        (
            b"movsb %fs:(%rsi), (%rdi)",
            "in.s:1: movsb %fs:(%rsi), (%rdi): a string",
        ),
        (
            b"cmpsb (%rdi), %gs:(%rsi)",
            "in.s:1: cmpsb (%rdi), %gs:(%rsi): %gs belongs",
        ),
        (b"lodsb (%esi)", "in.s:1: lodsb (%esi): a string"),
        (b"addr32 stosb", "in.s:1: addr32 stosb: a string"),
        (
            b"btl %esi, %fs:(%rdi,%bh)",
            "in.s:1: btl %esi, %fs:(%rdi,%bh): a high byte",
        ),
        (b"ret $8", "in.s:1: ret $8: a return cannot"),
        (b"pushw %ax", "in.s:1: pushw %ax: 16-bit"),
        (b".code32", "in.s:1: .code32: a sandbox runs only"),
        (
            b"movq %cr3, %rax",
            "in.s:1: movq %cr3, %rax: %cr3 is not a register",
        ),
        (b"movq %rax,", "in.s:1: movq %rax,: an operand is missing"),
        (b"jmp", "in.s:1: jmp: a branch takes one"),
        (
            b"nop\n.ascii \"a\n",
            "in.s:2: .ascii \": a quote is never closed",
        ),
        (b"nop\n/* a", "in.s:2: a comment is never closed"),
        (
            b"# caf\xe9\n.ascii \"\xe9\"",
            "in.s:2: .ascii \"\u{fffd}\": this is not UTF-8",
        ),
        (
            b"pushq \0%rax",
            "in.s:1: pushq \\u{0}%rax: this holds a zero",
        ),
        (b"jne .+6", "in.s:1: jne .+6: guards change the distances"),
        (
            b"call 1f - 2",
            "in.s:1: call 1f - 2: guards change the distances",
        ),
        (
            b"leaq 7(%rip), %rax",
            "in.s:1: leaq 7(%rip), %rax: guards change the distances",
        ),
        (
            b"fxsave (%rax)",
            "in.s:1: fxsave (%rax): it reaches the host's",
        ),
        (
            b".globl f\nf: loop: leaq 1f(%rip), %rax\naddq %rcx, %rax\njmp *%rax\n1: ret",
            "in.s:3: in f: addq %rcx, %rax: guards change the distances",
        ),
        (
            b"f: call 1f\n.asciz \"text\"\n1: popq %rsi",
            "in.s:2: in f: .asciz \"text\": control reaches these bytes",
        ),
        (
            b"# 9 \"a.c\" 1\nnop\n# 0 \"\" 2\nsysenter",
            "in.s:4: sysenter",
        ),
        (b"\x1b[2J", "in.s:1: \\u{1b}[2J: expected an instruction"),
    ];
    for (assembly, start) in cases {
        let message = rewrite_x86_64(assembly).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message:?} is not {start:?}");
    }
}

#[test]
fn what_hides_instructions_must_be_expanded_first() {
    for assembly in [
        ".macro m",
        ".REPT 2",
        ".ifdef A",
        ".intel_syntax",
        "r = %rax",
        "nop; .byte 0xf3, 0xc3",
    ] {
        let error = rewrite_x86_64(assembly.as_bytes()).unwrap_err();
        assert_eq!(error.problem, Problem::NeedsExpansion, "{assembly}");
    }
}

#[test]
fn r11_survives_where_a_compiler_departs_from_the_calling_convention() {
    let keeps_r11 = |assembly: &str, compiler: &str| {
        let assembly = format!("{assembly}\n.ident \"{compiler}\"");
        let rewritten = rewrite_x86_64(assembly.as_bytes()).unwrap();
        rewritten.contains("movq %r11, %fs:32")
    };
    assert!(keeps_r11("ret", "GCC: (Debian 12.2.0-14) 12.2.0"));
    let record = r#".section .GCC.command.line; .ascii "GNU C17 -fno-i"; .string "pa-ra"; .text"#;
    assert!(!keeps_r11(&format!("{record}; ret"), "GCC"));
    assert!(!keeps_r11("ret", "clang version 19"));
    assert!(keeps_r11(
        "leave; jmp __llvm_retpoline_r11",
        "clang version 19"
    ));
    assert!(!keeps_r11("leave; jmp other", "clang version 19"));
}

/// An edge from every jump to every entry would need 20 GB.
#[test]
fn many_jumps_can_share_a_large_table() {
    let each = |line: fn(u32) -> String| (0..50_000).map(line).collect::<String>();
    let jumps = each(|number| format!(".L{number}: jmp *table(,%rax,8)\n"));
    let entries = each(|number| format!(".quad .L{number}\n"));
    let assembly = format!("{jumps}.section .rodata\ntable:\n{entries}.ident \"clang version 19\"");
    let rewritten = rewrite_x86_64(assembly.as_bytes()).unwrap();
    assert_eq!(rewritten.matches("jmpq *%rcx").count(), 50_000);
}
