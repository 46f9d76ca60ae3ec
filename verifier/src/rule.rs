//! The rules, with the words that explain a rejection. `docs/rules*.md` have a section for each.

macro_rules! rules {
    ($($variant:ident $name:literal $why:literal $hint:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $(#[doc = $why] $variant,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            /// The short name that messages and the manual use.
            pub fn name(self) -> &'static str {
                match self { $(Rule::$variant => $name,)* }
            }

            /// What is wrong with a program that breaks the rule.
            pub fn why(self) -> &'static str {
                match self { $(Rule::$variant => $why,)* }
            }

            /// What to do about it.
            pub fn hint(self) -> &'static str {
                match self { $(Rule::$variant => $hint,)* }
            }
        }
    };
}

pub(crate) fn require(condition: bool, rule: Rule) -> Result<(), Rule> {
    if condition { Ok(()) } else { Err(rule) }
}

const RELINK: &str = "link it with lfi-clang, and without a linker script of your own";
const RECOMPILE: &str = "was this code built with lfi-clang?";

rules! {
    Note "note" "this file has no LFI note, so it was not built with lfi-clang"
        "compile and link all of it with lfi-clang",
    NoteFormat "note-format" "there must be exactly one LFI note, of three words" RELINK,
    AbiVersion "abi-version" "the program needs a version of the sandbox ABI other than 1"
        "rebuild it with this release of lfi-clang",
    Mode "mode" "the program claims an unknown kind of sandbox"
        "rebuild it with this release of lfi-clang",
    StoresOnly "stores-only" "the program's loads are not confined, so it could read all of its host"
        "build it without -flfi-sandbox=stores, or allow that with --sandbox stores",
    StaticExecutable "static-executable" "this is not a static executable at a fixed address, free of relocations"
        "link it with lfi-clang, without -shared, -pie, -r or indirect functions",
    SegmentCount "segment-count" "there are more than 16 loadable segments" RELINK,
    SegmentBounds "segment-bounds" "a segment does not lie between the edges of the 4 GiB slot"
        "is there too much static data?",
    SegmentOrder "segment-order" "segments are out of order or share a page" RELINK,
    WritableText "writable-text" "a segment is both writable and executable" RELINK,
    TextSegment "text-segment" "there must be one executable segment, page-aligned and all in the file" RELINK,
    TargetMap "target-map" "the target map is misaligned, too far away, in an edge or over a segment" RELINK,
    MapDistance "map-distance" "the note declares a target map, which ARM64 does not have" RELINK,
    EntryPoint "entry-point" "the entry point is not a valid branch target in the text" RELINK,

    Instruction "instruction" "instruction is not on the allowlist"
        "was this code built with lfi-clang, and is there no data among it?",
    Prefix "prefix" "instruction has a prefix that is repeated, or has no meaning on it"
        "remove the prefix",
    TextEnd "text-end" "instruction runs past the end of the text" "is there data among the code?",
    Memory "memory" "memory access is not confined to the sandbox" RECOMPILE,
    StackOffset "stack-offset" "access is more than 512 KiB from the stack pointer" RECOMPILE,
    RipOffset "rip-offset" "%rip-relative address is outside the sandbox" RECOMPILE,
    BitOffset "bit-offset" "bit offset in a 32-bit or 64-bit register can reach outside the sandbox" RECOMPILE,
    ThreadBlock "thread-block" "use of the thread block is not one of its forms" RECOMPILE,
    StackPointer "stack-pointer" "write could move the stack pointer out of the sandbox" RECOMPILE,
    StackProbe "stack-probe" "an earlier adjustment of the stack pointer has had no probe" RECOMPILE,
    BranchTarget "branch-target" "branch leads outside the text, or into an instruction or a guard" RECOMPILE,
    IndirectBranch "indirect-branch" "target of an indirect branch is not guarded" RECOMPILE,
    String "string" "pointers of a string instruction are not guarded" RECOMPILE,
    Scalable "sve" "SVE and SME instructions are not supported"
        "compile with +nosve+nosme after -march or -mcpu; or is there data among the code?",
    Unpredictable "unpredictable" "instruction names a register twice, so its result is unpredictable"
        "use different registers",
    BaseRegister "base-register" "write to the register that holds the sandbox's base" RECOMPILE,
    AddressRegister "address-register" "an earlier write to an address register has had no guard" RECOMPILE,

    Exclusives "exclusives" "load-exclusive and store-exclusive are denied"
        "compile and link with -march=armv8.1-a or later, which has atomic instructions",
    Timers "timers" "reading the processor's clock is denied" "call clock_gettime instead",
    Cpuid "cpuid" "asking the processor about itself is denied"
        "choose its features at compile time, with -march",
    Random "random" "the processor's random numbers are denied" "call getrandom instead",
    Cache "cache" "flushing the cache is denied" "remove the instruction, which changes no result",
    Gathers "gathers" "gathers and scatters are denied"
        "compile with -mno-gather -mno-scatter, and without their intrinsics",
}
