//! What the ARM64 rewriter refuses, and the cases that make no good sample.

mod common;

use lfi_rewriter::{Architecture, Error, Level, Problem};

fn rewrite(assembly: &str) -> Result<String, Error> {
    common::rewrite(Architecture::Arm64, Level::default(), assembly.as_bytes())
}

#[test]
fn errors_say_where_what_and_why() {
    let cases = [
        ("ptrue p0.b", "SVE is not"),
        ("cntd x0", "SVE is not"),
        ("ldr z0, [x0, #1, mul vl]", "SVE is not"),
        ("ld1d {z0.d}, p0/z, [x0, z1.d, lsl #3]", "SVE is not"),
        ("smstart", "SME is not"),
        ("zero {za}", "SME is not"),
        ("cpyfp [x0]!, [x1]!, x2!", "the memory copy and set"),
        ("setm [x0]!, x1!, x2", "the memory copy and set"),
        (".ascii \"text\"", "control reaches these bytes"),
        ("hvc #0", "it is a privileged"),
        ("dc civac, x0", "a sandbox cannot control the caches"),
        ("rprfm pldkeep, x0, [x1]", "a range prefetch"),
        ("blraa x0, x1", "a guard would erase"),
        ("casp w18, w19, w0, w1, [x2]", "x18 is reserved"),
        ("casp x0, x1, x30, xzr, [x2]", "x30 is reserved"),
        ("ldp w0, w0, [x1, #8]!", "loading a pair into one register"),
        ("adrp x0, :tlsgd:v", "a sandbox has no __tls_get_addr"),
        ("b .+8", "guards change the distances"),
        ("cbz x0, 1f+4", "guards change the distances"),
        ("adr x0, #12", "guards change the distances"),
        ("br w0", "this branch takes a 64-bit register"),
        ("bl x15, f", "it takes no register"),
        ("b.xx f", "unknown condition"),
        ("ldr x0, [w1]", "this is not an address"),
        ("ldr x0, [x1, #8], #8", "this is not an address"),
        ("add x0,, x1", "an operand is missing"),
        ("bl", "an operand is missing"),
    ];
    for (statement, reason) in cases {
        let error = rewrite(&format!(".type f, @function\nf:\n{statement}")).unwrap_err();
        let start = format!("in.s:3: in f: {statement}: {reason}");
        assert!(
            error.to_string().starts_with(&start),
            "{error} is not {start}"
        );
    }
}

#[test]
fn a_name_for_a_register_must_be_expanded_first() {
    let error = rewrite("pointer .req x15").unwrap_err();
    assert_eq!(error.problem, Problem::NeedsExpansion);
}

#[test]
fn a_jump_cannot_count_bytes_from_a_label() {
    let jump = |sum: &str, code: &str| rewrite(&format!("adr x0, 1f\n{sum}\nbr x0\n1: {code}"));
    for (sum, code) in [
        ("add x0, x0, x1, lsl #2", "ldp x2, x3, [x4]; ret"),
        ("add x0, x0, x1, lsl #3", "bti j; b f; bti j; b g"),
        ("add x0, x1, x0", "b f; nop; b g; nop"),
        ("sub x2, x0, x1, lsl #2; mov x0, x2", "b f"),
        ("madd x0, x1, x2, x0", "ret"),
        ("add x0, x0, #8; cbz x1, f", "nop; nop; ret"),
        ("ldr x0, =1f+4", "nop; ret"),
        ("adr x30, 1f+4", "nop; ret"),
        ("b 3f; 2: br x2; 3: add x2, x0, #8; b 2b", "nop; nop; ret"),
        ("add x2, x0, #8; str x2, [sp]", "nop; nop; ret"),
        ("mov x19, x0; bl f; add x0, x19, #8", "nop; nop; ret"),
        ("bl f; add x0, x30, #8", "nop; nop; ret"),
        (".pushsection .data; .quad 1f + 4; .popsection", "nop; ret"),
    ] {
        let error = jump(sum, code).unwrap_err();
        assert_eq!(error.line, 2, "{error}");
        assert!(error.to_string().contains("guards change the distances"));
    }
    for (sum, code) in [
        ("add x0, x0, x1, lsl #2", "b f; ret"),
        ("add x0, x0, x1", "b f; b g"),
        ("add x0, x0, x1, lsl #2", "nop; 2: ret; .byte (2b - 1b) / 4"),
        ("ldrsw x1, [x0, x1]; add x0, x0, x1", ".word f - ."),
        ("adr x1, 2f; sub x1, x1, x0; add x0, x0, x1", "nop; 2: ret"),
        ("add x2, x0, #8", "ret"),
        ("sub x2, x1, x0; str x2, [sp]", "ret"),
    ] {
        jump(sum, code).unwrap();
    }
}

#[test]
fn only_a_branch_that_may_be_out_of_range_is_lengthened() {
    let branches = |accesses: usize| {
        let body = "ldp x0, x1, [x0]\n".repeat(accesses);
        let rewritten = rewrite(&format!("tbz x2, #0, 1f\n{body}1: ret")).unwrap();
        rewritten.contains("tbnz")
    };
    assert!(!branches(4000));
    assert!(branches(4096));
}
