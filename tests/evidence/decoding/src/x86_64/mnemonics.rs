//! What each mnemonic does with its operands, in LLVM's spelling. Nothing here comes from iced-x86.

use super::effects::Operation::{self, *};
use lfi_verifier::Class;
use lfi_verifier::x86_64::state::{AVX, DIRECTION, MXCSR, X87, X87_CONTROL, X87_RAW};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Mnemonic {
    pub operation: Operation,
    /// Bit n says that it writes operand n, counting from the right.
    pub writes: u8,
    /// In bytes, by its suffix.
    pub width: u8,
    pub state: u8,
    pub classes: &'static [Class],
}

const NONE: u8 = 0;
const LAST: u8 = 1;
const LAST_TWO: u8 = 3;
pub const MMX: u8 = X87 | X87_CONTROL | X87_RAW;

/// Any mnemonic that is not listed, and that has a vector, MMX or mask operand.
pub const VECTOR_COMPUTE: Mnemonic = Mnemonic {
    operation: Other,
    writes: LAST,
    width: 0,
    state: 0,
    classes: &[],
};
/// Those that would pass for that, but store through `%rdi`.
pub const HIDDEN_STORES: [&str; 3] = ["maskmovq", "maskmovdqu", "vmaskmovdqu"];

const CONDITIONS: &str = "o no b ae e ne be a s ns p np l ge le g";
const SIZES: &str = "b w l q";
const fn string(rsi: bool, rdi: bool) -> Operation {
    Operation::String { rsi, rdi }
}

/// The stems, where `?` is any condition, then the suffixes that each may have, then what they do.
#[rustfmt::skip]
const FAMILIES: &[(&str, &str, Operation, u8)] = &[
    ("mov movabs", SIZES, Move, LAST),
    ("test", SIZES, Test, NONE),
    ("add sub", SIZES, Adjust, LAST),
    ("and", SIZES, And, LAST),
    ("xor", SIZES, Xor, LAST),
    ("bt", SIZES, BitTest, NONE),
    ("bts btr btc", SIZES, BitTest, LAST),
    ("lea", SIZES, Lea, LAST),
    ("push pushf", SIZES, Push, NONE),
    ("pop", SIZES, Pop, LAST),
    ("nop ud1", SIZES, Idle, NONE),
    ("jmp", "q", Jump, NONE),
    ("j? jecxz jrcxz loop loope loopne", "", Jump, NONE),
    ("call", "q", Call, NONE),
    ("movs cmps", SIZES, string(true, true), NONE),
    ("stos scas", SIZES, string(false, true), NONE),
    ("lods", SIZES, string(true, false), LAST),

    ("or adc sbb not neg inc dec imul adcx adox crc32 rol ror rcl rcr shl shr sar shld shrd \
      bsf bsr popcnt tzcnt lzcnt bswap andn blsr blsmsk blsi bzhi pext pdep bextr shlx sarx shrx rorx \
      movzb movzw movsb movsw movsl movbe movnti movdiri cmov? set? cmpxchg rdpid rdrand rdseed \
      cvtss2si cvtsd2si cvttss2si cvttsd2si vcvtss2si vcvtsd2si vcvtsh2si vcvttss2si vcvttsd2si \
      vcvttsh2si vcvtss2usi vcvtsd2usi vcvtsh2usi vcvttss2usi vcvttsd2usi vcvttsh2usi",
     SIZES, Other, LAST),
    ("xchg xadd mulx", SIZES, Other, LAST_TWO),
    ("cmp?xadd cmpnbxadd cmpzxadd cmpnzxadd cmpnbexadd cmpnlxadd cmpnlexadd", "", Other, LAST_TWO),
    ("cmpxchg8b cmpxchg16b stmxcsr vstmxcsr", "", Other, LAST),
    ("cmp mul div idiv", SIZES, Other, NONE),
    ("cbtw cwtl cltq cwtd cltd cqto sahf lahf cmc clc stc cld std \
      prefetch prefetchw prefetchnta prefetcht0 prefetcht1 prefetcht2 prefetchit0 prefetchit1 \
      cldemote clflush clflushopt clwb lfence mfence sfence serialize cpuid xgetbv rdtsc rdtscp \
      pause endbr64 int3 hlt ud2 ldmxcsr vldmxcsr vzeroupper vzeroall",
     "", Other, NONE),
];

/// Those that write an operand which is not a register of the x87 stack, then the rest.
const X87_STORES: &str = "fst fstp fisttp fist fistp fbstp fnstenv fnstcw fnsave fnstsw";
const X87_OTHERS: &str = "fadd fiadd fmul fimul fcom ficom fcomp ficomp fsub fisub fsubr fisubr fdiv \
    fidiv fdivr fidivr fld fild fbld fldenv fldcw frstor fxch fcmovb fcmove fcmovbe fcmovu fcmovnb \
    fcmovne fcmovnbe fcmovnu fucomi fucompi fcomi fcompi ffree fucom fnop fchs fabs ftst fxam fld1 \
    fldl2t fldl2e fldpi fldlg2 fldln2 fldz f2xm1 fyl2x fptan fpatan fxtract fprem1 fdecstp fincstp \
    fprem fyl2xp1 fsqrt fsincos frndint fscale fsin fcos fucompp fnclex fninit wait emms";
const X87_SUFFIXES: &str = "s l ll t p";

/// What is not plain from the operands.
const STATES: &[(&str, u8)] = &[
    ("fnstsw fnstenv fnsave fldenv frstor", MMX),
    ("fldcw fninit fnclex", X87 | X87_CONTROL),
    ("ldmxcsr stmxcsr vldmxcsr vstmxcsr", MXCSR),
    ("vzeroupper vzeroall", AVX),
    ("std", DIRECTION),
];

const CLASSES: &[(&str, &[Class])] = &[
    ("rdtsc", &[Class::Timers]),
    ("rdtscp", &[Class::Timers, Class::Cpuid]),
    ("cpuid xgetbv rdpid", &[Class::Cpuid]),
    ("rdrand rdseed", &[Class::Random]),
    ("clflush clflushopt clwb cldemote", &[Class::Cache]),
];

fn listed<T: Copy>(table: &[(&str, T)], stem: &str) -> Option<T> {
    let has_stem = |names: &str| names.split(' ').any(|name| name == stem);
    table.iter().find(|row| has_stem(row.0)).map(|row| row.1)
}

pub fn all() -> HashMap<std::string::String, Mnemonic> {
    let mut all = HashMap::new();
    let x87 = [(X87_STORES, LAST), (X87_OTHERS, NONE)]
        .map(|(stems, writes)| ((stems, X87_SUFFIXES, Other, writes), X87));
    let families = FAMILIES.iter().map(|family| (*family, 0)).chain(x87);
    for ((stems, suffixes, operation, writes), state) in families {
        for stem in stems.split_whitespace() {
            for suffix in suffixes.split_whitespace().chain([""]) {
                let size = SIZES.split(' ').position(|size| size == suffix);
                let mnemonic = Mnemonic {
                    operation,
                    writes,
                    width: (size.filter(|_| operation.is_sized())).map_or(0, |size| 1 << size),
                    state: listed(STATES, stem).unwrap_or(state),
                    classes: listed(CLASSES, stem).unwrap_or_default(),
                };
                // The first wins: `movsb` alone is a string instruction.
                for condition in CONDITIONS.split(' ') {
                    let name = stem.replace('?', condition) + suffix;
                    all.entry(name).or_insert(mnemonic);
                }
            }
        }
    }
    all
}
