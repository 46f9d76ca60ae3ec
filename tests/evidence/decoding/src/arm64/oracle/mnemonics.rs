//! What each mnemonic does with its operands, in the decoders' spelling.

use std::collections::HashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Touches nothing but its operands and the flags.
    Compute,
    Address,
    PageAddress,
    /// A load or store that the ABI counts as a probe. It is sure to touch its address.
    Plain,
    /// Another that is sure to.
    Certain,
    Exclusive,
    Prefetch,
    Jump,
    Call,
    IndirectJump,
    IndirectCall,
    ReadSystem,
    WriteSystem,
    DataCache,
}

#[derive(Clone)]
pub struct Mnemonic {
    pub kind: Kind,
    /// The operands that it writes.
    pub writes: Range<usize>,
}

/// Any mnemonic that is not listed, and that has a vector operand but none in memory.
pub const VECTOR_COMPUTE: Mnemonic = Mnemonic {
    kind: Kind::Compute,
    writes: 0..1,
};

const NONE: Range<usize> = 0..0;
const FIRST: Range<usize> = 0..1;
const SECOND: Range<usize> = 1..2;
const BOTH: Range<usize> = 0..2;

/// The stems, then the suffixes that each may have, then what they do.
#[rustfmt::skip]
const FAMILIES: &[(&str, &str, Kind, Range<usize>)] = &[
    ("add sub adc sbc neg ngc and bic", "s", Kind::Compute, FIRST),
    ("orr orn eor eon mvn mov movn movz movk lsl lsr asr ror extr \
      bfc bfi bfxil sbfiz sbfx ubfiz ubfx sxtb sxth sxtw uxtb uxth \
      csel csinc csinv csneg cset csetm cinc cinv cneg \
      udiv sdiv madd msub mul mneg smaddl smsubl smull smnegl smulh umaddl umsubl umull umnegl umulh \
      rbit rev rev16 rev32 clz cls", "", Kind::Compute, FIRST),
    ("crc32", "b h w x cb ch cw cx", Kind::Compute, FIRST),
    ("cmp cmn tst ccmp ccmn rmif setf8 setf16 cfinv axflag xaflag", "", Kind::Compute, NONE),
    ("nop yield wfe sev sevl csdb bti clrex dmb dsb isb sb ssbb pssbb brk udf", "", Kind::Compute, NONE),
    ("adr", "", Kind::Address, FIRST),
    ("adrp", "", Kind::PageAddress, FIRST),

    ("ldr ldur", "b h sb sh sw", Kind::Plain, FIRST),
    ("ldp", "sw", Kind::Plain, BOTH),
    ("str stur", "b h", Kind::Plain, NONE),
    ("stp", "", Kind::Plain, NONE),
    ("ldtr ldapur", "b h sb sh sw", Kind::Certain, FIRST),
    ("ldar ldlar ldapr", "b h", Kind::Certain, FIRST),
    ("sttr stlur stlr stllr", "b h", Kind::Certain, NONE),
    ("ldnp", "", Kind::Certain, BOTH),
    ("ld1 ld2 ld3 ld4", "r", Kind::Certain, FIRST),
    ("stnp st1 st2 st3 st4", "", Kind::Certain, NONE),
    ("ldadd ldclr ldeor ldset ldsmax ldsmin ldumax ldumin swp",
     "b h a ab ah l lb lh al alb alh", Kind::Certain, SECOND),
    ("stadd stclr steor stset stsmax stsmin stumax stumin", "b h l lb lh", Kind::Certain, NONE),
    ("cas", "b h a ab ah l lb lh al alb alh", Kind::Certain, FIRST),
    ("casp", "a l al", Kind::Certain, BOTH),
    ("ldxr ldaxr stxr stlxr", "b h", Kind::Exclusive, FIRST),
    ("stxp stlxp", "", Kind::Exclusive, FIRST),
    ("ldxp ldaxp", "", Kind::Exclusive, BOTH),
    ("prfm prfum", "", Kind::Prefetch, NONE),

    ("b", ".eq .ne .hs .lo .mi .pl .vs .vc .hi .ls .ge .lt .gt .le .al .nv", Kind::Jump, NONE),
    ("cbz cbnz tbz tbnz", "", Kind::Jump, NONE),
    ("bl", "", Kind::Call, NONE),
    ("br ret", "", Kind::IndirectJump, NONE),
    ("blr", "", Kind::IndirectCall, NONE),
    ("mrs", "", Kind::ReadSystem, FIRST),
    ("msr", "", Kind::WriteSystem, NONE),
    ("dc", "", Kind::DataCache, NONE),
];

pub fn all() -> HashMap<String, Mnemonic> {
    let mut all = HashMap::new();
    for (stems, suffixes, kind, writes) in FAMILIES {
        for stem in stems.split_whitespace() {
            for suffix in suffixes.split_whitespace().chain([""]) {
                let (kind, writes) = (*kind, writes.clone());
                all.insert(format!("{stem}{suffix}"), Mnemonic { kind, writes });
            }
        }
    }
    all
}
