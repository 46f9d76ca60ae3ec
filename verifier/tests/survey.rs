//! The list of a file's violations.

use crate::assemble::{ARCHITECTURES, ARM64, X86_64};
use crate::rules::cases;
use lfi_verifier::{Error, Policy, Rule, read_layout, verify_under, violations};

/// Each with its offset in the text. An x86-64 instruction that is not allowed counts as two bytes.
fn found(file: &[u8], limit: usize) -> Vec<(u32, Rule)> {
    let start = read_layout(file).unwrap().text().address;
    let all = violations(&mut file.to_vec(), Policy::default(), limit, |_| Some(2)).unwrap();
    (all.iter()
        .map(|violation| (violation.address.unwrap() - start, violation.rule)))
    .collect()
}

#[test]
fn it_is_empty_only_for_an_accepted_file_and_has_the_verdict() {
    for case in ARCHITECTURES.iter().flat_map(cases) {
        for file in [case.refused, case.accepted] {
            let policy = Policy::default().accepting(case.mode);
            let mut copy = file.clone();
            let all = violations(&mut copy, policy, 100, |_| None).unwrap();
            match verify_under(&file, policy) {
                Ok(()) => assert_eq!(all, [], "{}", case.text),
                Err(error) => assert!(
                    all.into_iter().any(|one| Error::from(one) == error),
                    "{}",
                    case.text
                ),
            }
            assert!(copy == file, "{}", case.text);
        }
    }
}

#[test]
fn it_goes_on_after_each_x86_64_violation() {
    let file = X86_64.assemble(
        "jmp 1f+1
         1: movq (%rdi), %rax
         syscall
         jmp 1b
         subq $8, %rsp; jmp 1b
         jmp *%rax
         jmp 1b+2
         subq $8, %rsp",
    );
    let all = [
        (0, Rule::BranchTarget),
        (2, Rule::Memory),
        (5, Rule::Instruction),
        (13, Rule::StackProbe),
        (15, Rule::IndirectBranch),
        (17, Rule::BranchTarget),
        (19, Rule::StackProbe),
    ];
    assert_eq!(found(&file, 100), all);
    // A search that stops early cannot know the valid targets.
    assert_eq!(found(&file, 2), all[1..3]);
    assert_eq!(found(&file, 0), all[1..2]);
}

#[test]
fn it_goes_on_after_each_arm64_violation() {
    let file =
        ARM64.assemble("ldr x0, [x1]; svc #0; mov x18, x0; ret; ret; br x0; sub sp, sp, #16");
    let all = [
        (0, Rule::Memory),
        (4, Rule::Instruction),
        (12, Rule::AddressRegister),
        (20, Rule::IndirectBranch),
        (24, Rule::StackProbe),
    ];
    assert_eq!(found(&file, 100), all);
    assert_eq!(found(&file, 2), all[..2]);
}
