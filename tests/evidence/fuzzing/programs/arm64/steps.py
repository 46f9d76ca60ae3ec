"""The steps of ARM64 functions. ../function.py explains the names of registers.

`{g}` holds the page of `table0`. `{single}` is a load or a store of 2**`{s}` bytes, and `{index}`
computes a small `{t}`.
"""

CONDITIONS = ["eq", "ne", "hs", "lo", "mi", "pl", "hi", "ls", "ge", "lt", "gt", "le"]

SINGLES = [
    ("ldr {d}", 8),
    ("ldr {wd}", 4),
    ("ldrsw {d}", 4),
    ("ldrsh {d}", 2),
    ("ldrb {wd}", 1),
    ("ldrsb {wd}", 1),
    ("ldr q0", 16),
    ("ldr s1", 4),
    ("str {b}", 8),
    ("str {wa}", 4),
    ("strh {wa}", 2),
    ("strb {wb}", 1),
    ("str q1", 16),
    ("str d0", 8),
]

INDEXES = [
    "and {wt}, {wa}, #0xff",
    "and {t}, {a}, #0x3f",
    "and {t}, {i}, #0xff",
    "sxtb {t}, {wa}",
    "uxtb {wt}, {wa}",
    "sxth {t}, {wi}",
    "sxtw {t}, {wi}",
    "lsr {t}, {a}, #56",
    "lsr {wt}, {wa}, #25",
    "asr {t}, {a}, #57",
    "lsl {t}, {i}, #2",
    "ubfiz {t}, {a}, #1, #8",
    "sbfiz {t}, {i}, #1, #32",
    "ubfx {t}, {a}, #{n}, #6",
    "lsr {t}, {a}, #{n}; and {t}, {t}, #0x7c",
    "lsr {wt}, {wa}, #{n}; and {t}, {t}, #0xf0",
    "lsr {t}, {a}, #58; and {wt}, {wt}, #0x1fe",
    "mov {t}, {i}",
    "add {t}, {i}, #{n}",
    "sub {t}, {i}, #{n}",
    "neg {t}, {i}",
    "mov {t}, #3; mul {t}, {t}, {i}",
    "mov {wt}, #-3; smull {t}, {wi}, {wt}",
    "ldrb {wt}, [{q}, #{n}]",
]

ARITHMETIC = [
    "adds {d}, {a}, {b}",
    "eor {d}, {d}, {a}, ror #{n}",
    "sbcs {wd}, {wa}, {wb}",
    "csel {d}, {a}, {b}, {cc}",
    "ccmp {a}, {b}, #5, {cc}",
    "madd {d}, {a}, {b}, {d}",
    "movk {d}, #{n}, lsl #48",
    "bfi {d}, {a}, #{n}, #9",
    "mov {d}, {b}",
    "sub {d}, {p}, {q}",
    "mov v0.d[1], {a}; fmov {d}, d1",
    "mov {P}, {p}",
    "add {P}, {p}, #{n}",
    "sub {P}, {P}, #{n}",
    "csel {P}, {p}, {q}, {cc}",
    "and {I}, {a}, #0x3f",
    "sbfx {I}, {a}, #{n}, #6",
]

NEEDS_FRAME_POINTER = [
    "{single}, [x29, #-64+{local}]",
    "{single}, [x29, #-32]; ...; stp {a}, {b}, [x29, #-16]",
    "sub {t}, x29, #48; ...; {single}, [{t}, #16]",
    "and {t}, {a}, #0xf0; sub {t}, sp, {t}; sub sp, {t}, #16; str {b}, [sp]; "
    "ldr {d}, [x29, #-8]; ldr {e}, [{t}, #-16]; sub sp, x29, #64",
    "sub {t}, sp, #80; and sp, {t}, #-64; mov {d}, sp; {single}, [x29, #-48]; sub sp, x29, #64",
    "sub sp, sp, #1, lsl #12; {single}, [x29, #-16]; add sp, sp, #1, lsl #12",
    "str {a}, [sp, #-32]!; ldr {d}, [x29, #-24]; ldr {e}, [sp], #32",
]

WALKS = [
    "{single}, [{P}], #{near}",
    "{single}, [{P}, #{near}]!",
    "ldp {d}, {e}, [{p}, #{pair}]",
    "stp {a}, {b}, [{p}]",
    "{single}, [{p}, {i}]",
    "{single}, [{p}, {i}, lsl #{s}]",
    "{single}, [{p}, {wi}, sxtw #{s}]",
    "{single}, [{P}]; ...; add {P}, {P}, #{n}",
    "add {u}, {p}, {i}; {single}, [{u}]; ...; {single}, [{u}, #{near}]",
    "add {u}, {p}, {i}, lsl #4; ldp {d}, {e}, [{u}]",
    "mov {u}, {P}; ...; {single}, [{u}]; add {P}, {u}, #{n}",
    "sxtw {u}, {wi}; {single}, [{p}, {u}]",
    "adrp {u}, {table}; add {u}, {u}, :lo12:{table}; {single}, [{u}, {i}]",
]

STEPS = [
    *WALKS,
    *["{single}, [{p}, #{offset}]"] * 6,
    *["{index}; ...; {single}, [{p}, {t}]", "{index}; {single}, [{p}, {t}, lsl #{s}]"] * 2,
    "{single}, [{i}, {p}]",
    "{index}; ...; {single}, [{t}, {p}]",
    "{index}; ...; {single}, [{p}, {wt}, sxtw]",
    "{index}; ldr {t}, [{p}, {t}, lsl #3]; add {d}, {d}, {t}",
    "{index}; str {t}, [{p}, {t}]",
    "and {wt}, {wa}, #0xff; ...; {single}, [{p}, {wt}, uxtw #{s}]",
    "{single}, [{p}, {i}]; add {t}, {i}, #{n}; ...; {single}, [{p}, {t}]",
    "{single}, [{p}, {i}, lsl #{s}]; sub {t}, {i}, #1; {single}, [{p}, {t}, lsl #{s}]",
    "{index}; ...; {single}, [{p}, {t}]; ...; strb {wa}, [{p}, {t}]",
    "lsr {t}, {a}, #{n}; ...; and {u}, {t}, #0x38; ...; {single}, [{p}, {u}]",
    "ldrb {wd}, [{p}, {i}]; ldrh {we}, [{q}, {i}, lsl #1]; add {u}, {i}, #{n}; ...; "
    "ldrb {we}, [{p}, {u}]; ldrh {wd}, [{q}, {u}, lsl #1]; sub {u}, {i}, #3; ...; "
    "ldrh {we}, [{q}, {u}, lsl #1]; {single}, [{p}, {u}]",
    # An extension drops junk, which the pointer may keep only if it is never a result.
    *[
        f"and {{u}}, {{a}}, #0xffffffff0000003f; {extend}; ...; {add}; ...; {{single}}, [{{t}}]"
        for extend, index in [("mov {wv}, {wu}", "{v}"), ("sxtw {u}, {wu}", "{u}")]
        for add in [f"add {{t}}, {{p}}, {index}", f"add {{t}}, {{p}}, {index}, lsr #1"]
    ],
    "sxtw {u}, {wi}; ...; add {v}, {p}, {u}; ...; sub {v}, {v}, {u}, lsl #1; {single}, [{v}]",
    "add {t}, {p}, {i}, lsl #3; ...; {single}, [{t}, #{offset}]; ldp {d}, {e}, [{t}]",
    "add {t}, {p}, #{n}; ...; {single}, [{t}, #{offset}]; {single}, [{p}, #{near}]",
    "mov {v}, {b}; sub {u}, {p}, {v}; ...; {single}, [{u}, {v}]",
    "mov {wt}, {wp}; ...; {single}, [{t}, #{offset}]; add {wP}, {wt}, #{n}",
    "movk {P}, #{n}, lsl #32; mov {d}, {P}; movk {P}, #0, lsl #32; {single}, [{P}]",
    "adds {P}, {P}, #{n}; {single}, [{P}]; cset {wd}, {cc}",
    "mov {t}, {p}; ...; {single}, [{t}], #{near}; ...; stp {a}, {b}, [{t}, #{pair}]",
    "{single}, [{P}, #{offset}]; ...; add {P}, {P}, #{n}",
    "str {q}, [{p}, #{near}]; ldr {P}, [{p}, #{near}]",
    "stp {q}, {a}, [{P}]; ldp {P}, {d}, [{P}]",
    "ldpsw {d}, {e}, [{P}, #{pair}]!",
    "stp {wa}, {wb}, [{P}], #{pair}",
    "ldp q0, q1, [{P}], #{pair}",
    "stp q1, q0, [{p}, #{pair}]",
    "ldnp {d}, {e}, [{p}, #{pair}]; stnp {a}, {b}, [{q}]",
    "ldur {d}, [{p}, #{near}]; sturh {wa}, [{q}, #{near}]",
    "prfum pldl1keep, [{p}, #{near}]; prfm pstl2strm, [{q}, {i}, lsl #3]",
    "ld1 {{v0.16b, v1.16b}}, [{P}], #32",
    "st2 {{v0.4s, v1.4s}}, [{P}], {i}",
    "ld1r {{v1.8h}}, [{P}], #2; st1 {{v0.s}}[3], [{q}]",
    "ld3 {{v0.8b, v1.8b, v2.8b}}, [{p}]",
    "and {t}, {p}, #-16; ...; ldar {d}, [{t}]; stlrh {wa}, [{t}]; ldapr {we}, [{t}]",
    "and {t}, {p}, #-16; ldapur {d}, [{t}, #8]; ...; stlur {wa}, [{t}, #-4]",
    "and {t}, {p}, #-16; {L}:; ldaxr {d}, [{t}]; add {d}, {d}, {a}; stlxr {wu}, {d}, [{t}]; "
    "cbnz {wu}, {L}",
    "and {t}, {p}, #-16; {L}:; ldxp {d}, {e}, [{t}]; stxp {wu}, {e}, {d}, [{t}]; cbnz {wu}, {L}",
    "and {t}, {p}, #-16; ...; ldaddal {a}, {d}, [{t}]; swpb {wb}, {we}, [{t}]; steor {a}, [{t}]",
    "and {t}, {p}, #-16; ldr {d}, [{t}]; ...; casal {d}, {a}, [{t}]; cas {we}, {wb}, [{t}]",
    "stp x0, x1, [sp, #-48]!; stp x2, x3, [sp, #16]; str x4, [sp, #32]; and x4, {p}, #-16; "
    "ldp x0, x1, [x4]; ldp x2, x3, [x4, #16]; casp x0, x1, x2, x3, [x4]; "
    "ldr x4, [sp, #32]; ldp x2, x3, [sp, #16]; ldp x0, x1, [sp], #48",
    "dc zva, {p}; stp {a}, {b}, [{p}]",
    "adrp {u}, {table}; ...; add {P}, {u}, :lo12:{table}",
    "adrp {u}, {table}; ...; {single}, [{u}, :lo12:{table}]",
    "adrp {u}, {table}; add {u}, {u}, :lo12:{table}; ...; {single}, [{u}, {i}, lsl #{s}]",
    "adrp {u}, {table}; add {u}, {u}, :lo12:{table}; {index}; {single}, [{u}, {t}]",
    "adrp {u}, :got:{table}; ...; ldr {P}, [{u}, :got_lo12:{table}]",
    "{single}, [{g}, :lo12:table0]",
    "add {t}, {g}, :lo12:table0; ...; {single}, [{t}, #{offset}]",
    "{single}, [sp, #{local}]",
    "add {t}, sp, #{local}; ...; {single}, [{t}]",
    "and {t}, {a}, #0x30; {single}, [sp, {t}]",
    "and {t}, {a}, #3; add {t}, sp, {t}, lsl #4; ...; {single}, [{t}]",
    "cmp sp, {p}; sub {d}, sp, {a}",
    "sub sp, sp, #32; stp {a}, {b}, [sp, #16]; ldp {d}, {e}, [sp, #16]; add sp, sp, #32",
    "sub sp, sp, #{pages}, lsl #12; str {a}, [sp]; ldr {d}, [sp]; add sp, sp, #{pages}, lsl #12",
    "sub sp, sp, #{pages}, lsl #12; sub sp, sp, #48; mov {d}, sp; b.{cc} {L}; mov {d}, {b}; {L}:; "
    "add sp, sp, #48; add sp, sp, #{pages}, lsl #12",
    "mov {wt}, #{pages}; sub sp, sp, {wt}, uxtw #4; mov {d}, sp; add sp, sp, {t}, lsl #4",
    "mrs {u}, tpidr_el0; ...; add {u}, {u}, :tprel_hi12:local; add {u}, {u}, :tprel_lo12_nc:local; "
    "...; {single}, [{u}, #{local}]",
    "adrp {u}, :gottprel:local; ldr {u}, [{u}, :gottprel_lo12:local]; ...; mrs {v}, tpidr_el0; "
    "{single}, [{v}, {u}]",
    *NEEDS_FRAME_POINTER,
]

# What no compiler writes.
PERSONAL = [
    "ldr {d}, =0x123456789abc00{n}; ldr {we}, ={n}",
    "ldr {P}, ={table}+{n}",
    "ldr {d}, {L}; ldr q0, {L}; ldrsw {e}, {L}; b {M}; {L}:; .xword -{n}, {n}; {M}:",
    "adr {u}, 1f; b 2f; 1: .word {n}, 0x0f05; 2: ldr {d}, [{u}]",
    "adr {u}, {L}; ...; br {u}; {L}:",
    "adrp {t}, arena; ...; sub {d}, {p}, {t}",
    "adr {u}, {L}; ret {u}; {L}:",
    "mov {t}, #16; st1 {{v0.16b}}, [sp], {t}; sub sp, sp, {t}",
    "mov {t}, sp; and sp, {p}, #-16; ldp {d}, {e}, [sp], #16; mov sp, {t}",
    "sub sp, sp, #8; mov {d}, sp; sub sp, sp, #8; add sp, sp, #16",
    "mrs {u}, tpidr_el0; msr tpidr_el0, {a}; mrs {d}, tpidr_el0; msr tpidr_el0, {u}",
    "mrs {d}, nzcv; and {t}, {a}, #0xf0000000; msr nzcv, {t}",
    # An unknown system call, which only returns an error.
    "stp x0, x8, [sp, #-16]!; mov x8, #999; svc #0; ldp x0, x8, [sp], #16",
    "stp x12, x13, [sp, #-48]!; stp x14, x15, [sp, #16]; str x18, [sp, #32]; and x18, {p}, #-16; "
    "ldp x14, x15, [x18]; ldp x12, x13, [x18, #16]; caspal x14, x15, x12, x13, [x18]; "
    "ldr x18, [sp, #32]; ldp x14, x15, [sp, #16]; ldp x12, x13, [sp], #48",
]
