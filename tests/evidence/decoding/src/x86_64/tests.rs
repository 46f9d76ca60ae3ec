use super::agreement::SecondDecoder;
use super::effects::Effects;
use super::judge::{Judge, REAL, Verifier};
use super::processor::{Processor, Testimony};
use super::{Part, iced, parse_code, run};
use crate::workers::Workers;
use iced_x86::InstructionInfoFactory;
use lfi_verifier::x86_64::{Context, Judgement, judge, length};
use lfi_verifier::{Class, Mode, Policy, Rule};
use std::num::NonZero;

#[test]
fn every_row_and_a_sample_obey_the_rules() {
    let part = Part {
        seed: 1,
        every: NonZero::new(1024).unwrap(),
        code: None,
    };
    let failures = run(&part, Workers::FOR_TESTS);
    println!("{failures}");
    assert_eq!(failures.count, 0);
}

const HARMLESS: Judgement = Judgement {
    starts: 1,
    state: 0,
    awaiting_probe: false,
    branch_target: None,
};

#[track_caller]
fn catches(verifier: Verifier, code: &str, expected: &str) {
    let [real, faulty] = [REAL, verifier].map(|verifier| {
        let mut judge = Judge::new(verifier);
        judge.judge(&parse_code(code).unwrap());
        judge.report.failures.shown.concat()
    });
    assert!(
        real.is_empty() && faulty.contains(expected),
        "{code}: {real}{faulty}"
    );
}

#[test]
fn a_faulty_decoder_is_caught() {
    let short = Verifier {
        length: |code| length(code).map(|length| length - 1),
        ..REAL
    };
    catches(short, "48b80000000000000000", "has 9 bytes to the verifier");
    let lax = Verifier {
        length: |code| Ok(iced::decode(code, iced::LENIENT).len()),
        judge: |_, context| {
            Ok(Judgement {
                awaiting_probe: context.awaiting_probe,
                ..HARMLESS
            })
        },
    };
    for (code, expected) in [
        ("0f05", "leaves the checked code"),
        ("8ee8", "names a system register"),
        ("f3480faed8", "is not known to be harmless"),
        ("9d", "has a hidden address"),
        ("c9", "has a hidden address"),
        ("660ff7c1", "has a hidden address"),
        ("67aa", "has a hidden address"),
        ("0fae0c24", "reaches too far"),
        ("f001c0", "is no instruction"),
        ("8b00", "not None"),
        ("c5f97ec4", "not None"),
        ("480fa30424", "not None"),
    ] {
        catches(lax, code, expected);
    }
}

#[test]
fn faulty_rules_are_caught() {
    let with = |judge| Verifier { judge, ..REAL };
    catches(
        with(|code, context| judge(code, context).map(|it| Judgement { state: 0, ..it })),
        "62f17c4810c1",
        "state: 0",
    );
    catches(
        with(|code, context| {
            judge(code, context).map(|it| Judgement {
                awaiting_probe: false,
                ..it
            })
        }),
        "0f180424",
        "awaiting_probe: true",
    );
    catches(
        with(|code, context| {
            judge(code, context).map(|it| Judgement {
                starts: it.starts | 4,
                ..it
            })
        }),
        "aa",
        "starts: 205",
    );
    let always_free = with(|code, context| {
        let policy = context.policy.accepting(Mode::StoresOnly);
        judge(code, Context { policy, ..context })
    });
    catches(always_free, "8b00", "mode: Full");
    let misplaced = with(|code, context| {
        let address = context.address + 1;
        judge(code, Context { address, ..context })
    });
    catches(misplaced, "eb10", "branch_target");
    catches(misplaced, "8b0500000090", "not None");
    catches(
        with(|code, context| {
            judge(
                code,
                Context {
                    policy: Policy::default(),
                    ..context
                },
            )
        }),
        "0f31",
        "is not in just the classes [Timers]",
    );
    catches(
        with(
            |code, context| match context.policy == Policy::denying(Class::ALL) {
                true => Err(Rule::Cache),
                false => judge(code, context),
            },
        ),
        "0faee8",
        "is not in just the classes []",
    );
}

/// As if iced-x86 and the allowlist had the same mistake.
#[test]
fn llvm_contradicts_a_wrong_account() {
    let mut second = SecondDecoder::new();
    type Mistake = fn(&mut Effects);
    let mistakes: [(&str, Mistake); 6] = [
        ("62f57d087ec4", |effects| effects.written = 0),
        ("c5f9104010", |effects| effects.memory = None),
        ("62f27e483100", |effects| effects.stores = false),
        ("c5f892c8", |effects| effects.state = 0),
        // LLVM is excused on these, but not for this.
        ("656667480f3a160001", |effects| effects.named = 1),
        ("6567a100000000", |effects| effects.written = 0),
    ];
    for (code, mistake) in mistakes {
        let bytes = parse_code(code).unwrap();
        let instruction = iced::decode(&bytes, iced::INTEL);
        let mut factory = InstructionInfoFactory::new();
        let mut effects = iced::effects(&instruction, factory.info(&instruction)).unwrap();
        assert!(
            second
                .confirm(&bytes, &instruction, &effects, false)
                .is_ok(),
            "{code}"
        );
        mistake(&mut effects);
        assert!(
            second
                .confirm(&bytes, &instruction, &effects, false)
                .is_err(),
            "{code}"
        );
    }
}

#[test]
fn the_processor_tells_lengths_apart() {
    let Some(mut processor) = Processor::new() else {
        return;
    };
    assert_eq!(processor.measure(&[0x83, 0xc0, 1]), Testimony::Same);
    assert_eq!(processor.measure(&[0x81, 0xc0, 1]), Testimony::Longer);
    assert_eq!(processor.measure(&[0x01, 0xc0, 1]), Testimony::Shorter);
    assert_eq!(processor.measure(&[0x0f, 0x0b]), Testimony::Undefined);
}
