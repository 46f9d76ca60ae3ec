//! Encodings that Intel and AMD read differently are refused.

use super::heads::{self, CONFINING, Tail};
use super::{hex, iced, parse_code};
use crate::findings::Failures;
use lfi_verifier::x86_64::length;

/// Besides what iced-x86 knows of. A memory operand is `(%rsp)`, so that it is no reason to refuse.
#[rustfmt::skip]
const DIFFERENCES: &[(&str, &str)] = &[
    ("66e8 66e9 660f84 66eb 6674 66e2 66e3 66ffd0 66ffe0 66c3 66c2",
     "AMD gives a near branch a 16-bit offset and target, and Intel ignores the prefix"),
    ("48ff1c24 48ff2c24 480fb22424 480fb42424 480fb52424",
     "Intel reads a far pointer with a 64-bit offset, and AMD ignores REX.W"),
    ("66630424", "for a 16-bit movsxd, Intel reads two bytes and AMD four"),
    ("0fffc0", "ud0 has a ModRM byte only on some of Intel's"),
    ("0f34 0f35", "AMD has no sysenter or sysexit in 64-bit mode"),
    ("f00f20c0 f00f22c0", "on AMD, lock turns %cr0 into %cr8"),
    ("0f0dc0", "a prefetch of a register is undefined on AMD, and a no-op on Intel"),
    ("0f0e 0f0fc09e 8fe878c0c000 8fe97880c0 c4e37968c000", "only AMD has had 3DNow, XOP and FMA4"),
    ("660fc8", "the result of a 16-bit bswap is undefined"),
    ("d500 62f47c0801c0 62f97c0810c0 62f1780810c0", "APX gives a meaning to what was undefined"),
];

/// Returns how many such encodings were tried.
pub fn check(failures: &mut Failures) -> u64 {
    let mut count = 0;
    let mut require_refused = |bytes: &[u8], why: &str| {
        count += 1;
        if let Ok(length) = length(bytes) {
            failures.add(format_args!(
                "{} is decoded, but {why}",
                hex(&bytes[..length])
            ));
        }
    };
    for (encodings, why) in DIFFERENCES {
        for text in encodings.split(' ') {
            require_refused(&parse_code(text).expect("the table is in hexadecimal"), why);
        }
    }
    // These are all in the first two maps. The sweeps put all that is accepted to both readings.
    let escapes = heads::escapes().into_iter();
    let first_maps = escapes.filter(|head| head.legacy_part().is_some_and(|(size, _)| size < 2));
    for head in first_maps.flat_map(|escape| escape.with_each_opcode()) {
        for modrm in (0..8).flat_map(|digit| [digit << 3, digit << 3 | 0xc0]) {
            let tail = Tail {
                modrm,
                ..Tail::default()
            };
            let bytes = head.encode(if modrm < 0xc0 { CONFINING } else { &[] }, 0, tail);
            let [intel, amd] = [iced::INTEL, iced::AMD].map(|vendor| iced::decode(&bytes, vendor));
            if !intel.eq_all_bits(&amd) {
                require_refused(&bytes, "iced-x86 reads it differently for Intel and AMD");
            }
        }
    }
    count
}
