"""The steps of x86-64 functions. ../function.py explains the names of registers.

`{m}` is any address, `{guard}` a step that borrows a register, and `{alu}` an operation on two
operands. `{xd}` and `{yd}` are the low 16 and 8 bits of `{d}`. `{zd}` has the size of suffix `{z}`.

A step that names a register, if only in a comment, is used where the register holds any value, or
for %rsi and %rdi a pointer. No step leaves a flag that the manuals or docs/assembly.md call
undefined to what came before it.
"""

CONDITIONS = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "l", "ge", "le", "g"]
OPERATIONS = ["mov", "add", "adc", "sub", "sbb", "and", "or", "xor", "cmp", "test"]

# These name no register that needs a REX prefix.
FIXED_ADDRESSES = [
    "{table}+{n}",
    "{table}-{n}(%rip)",
    "{local}(%rsp)",
    "%fs:local@tpoff+{n}",
]
ADDRESSES = [
    *FIXED_ADDRESSES,
    "({p})",
    "{n}({p})",
    "-4000({p},{i},{scale})",
    "({i},{p})",
    "{table}({i})",
    "{table}(,{i},{scale})",
    "{n}({wp},{wi})",
    "%ds:{n}({q})",
    "%fs:local@tpoff+2048({i})",
    "%fs:local@tpoff+2048(,{i},{scale})",
    "%fs:local@tpoff+2048({i},{i},{scale})",
]

ARITHMETIC = [
    "{alu}{z} {za}, {zd}",
    "cmpq {a}, {b}",
    "incq {d}",
    "rclq $1, {d}",
    "rolq ${n}, {d}",
    "shlq $0, {d}",
    "cmov{cc}q {a}, {d}",
    "set{cc} {yd}",
    "xchgq {d}, {e}",
    "movl ${n}, {wd}",
    "movb ${n}, {yd}",
    "xorl {wd}, {wd}",
    "sbbq {d}, {d}",
    "leaq {n}({a},{b},{scale}), {d}",
    "imulq {a}, {d}; cmpq {a}, {b}",
    "movq {a}, %xmm0; paddq %xmm0, %xmm1; movq %xmm1, {d}",
    "movq {p}, {P}",
    "addq ${n}, {P}",
    "leaq -{n}({p}), {P}",
    "cmov{cc}q {p}, {P}",
    "movl {wa}, {wI}; andl $63, {wI}",
    "movsbq {ya}, {I}",
    # The temporaries now seem live, so guards before this must spill.
    "nopl ({u},{v})",
]

GUARDS = [
    "movq %fs:local@tpoff, %xmm2",
    "movq %rsp, %xmm2",
    "movq %rsp, %rsp",
    "leaq 0(%rsp), %rsp",
]

NEEDS_FRAME_POINTER = [
    "{alu}{z} {za}, {local}-64(%rbp)",
    "leaq -48(%rbp), {t}; ...; movq 8({t}), {d}",
    "movzbl {ya}, {wt}; subq {t}, %rsp; pushq {b}; movq (%rsp), {d}; leaq -64(%rbp), %rsp",
    "andq $-{alignment}, %rsp; movq %rsp, {d}; movq %rbp, %rsp; subq $64, %rsp",
    "pushq %rbp; movq %rsp, %rbp; leaq -{frame}(%rsp), %rsp; movq %rbp, {d}; leave",
]

STEPS = [
    *["{alu}{z} {za}, {m}", "{alu}{z} {m}, {zd}", "{alu}{z} ${n}, {m}"] * 3,
    "movsbq {m}, {d}; movzwl {m}, {we}",
    "cmov{cc}q {m}, {d}; set{cc} {m}",
    "inc{z} {m}; rcr{z} $1, {m}; not{z} {m}",
    "shlq %cl, {m}; shldq %cl, {a}, {d}",
    "{guard}; mulq {m}; # %rax %rdx",
    "{guard}; cqto; movl ${n}, %eax; # %rdx",
    "{guard}; lahf; movl $0, {wd}; sahf; # %rax",
    "movb %ah, {fixed}; addb {fixed}, %ch",
    "xchg{z} {zd}, {m}",
    "lock; xadd{z} {zd}, {m}",
    "lock cmpxchg{z} {za}, {m}; # %rax",
    "{guard}; lock cmpxchg16b %fs:local@tpoff+{local}; # %rax %rbx %rcx %rdx",
    "movups {m}, %xmm0; paddb %xmm0, %xmm1; movq %xmm1, {m}",
    "movq {a}, %xmm0; movq {m}, %xmm1; ucomisd %xmm0, %xmm1",
    "fildl {m}; fistpl {m}",
    "prefetcht0 {m}; nopw {n}({p},{i})",
    "movabsq {table}, %rax; movabsb %al, {table}+{n}",
    "pushq {m}; popq {d}",
    "pushq {a}; popq {m}",
    "btsl ${n}, {m}; setc {yd}; cmpq {a}, {b}",
    "movswq {xa}, {t}; ...; {bit}q {t}, ({p},{i}); setc {yd}; cmpq {a}, {b}",
    "movsbl {ya}, {wt}; {bit}w {xt}, %fs:local@tpoff+2048({i}); setc {yd}; cmpq {a}, {b}",
    "movsbq {ya}, {t}; {bit}q {t}, %fs:local@tpoff+2048({i},{i}); setc {yd}; cmpq {a}, {b}",
    "movl ${bits}, {wt}; {bit}l {wt}, {table}-{bits}/8(%rip); setc {yd}; cmpq {a}, {b}",
    "movq ${bits}, {t}; lock btcq {t}, -{bits}/8({p}); setc {yd}; cmpq {a}, {b}",
    "movl ${n}, %ecx; rep movs{z}; # %rsi %rdi",
    "movl ${n}%3, %ecx; repe; cmps{z}; # %rsi %rdi",
    "movl ${n}%4, %ecx; repne scasb; # %rax %rdi",
    "lods{z}; stos{z}; # %rax %rsi %rdi",
    "std; movs{z}; cld; # %rsi %rdi",
    "movsq; movq {p}, %rsi; # %rdi",
    "leaq {table}+{n}(%rip), {P}",
    "leaq {table}-0x30000000(%rip), {d}",
    "movq {table}@GOTPCREL(%rip), {P}",
    "movq {p}, {table}; movq {table}(%rip), {P}",
    "leaq 0x70000000({p}), {t}; ...; {alu}{z} {za}, -0x70000000({t})",
    "leaq -0x70000000({p}), {t}; ...; {alu}{z} 0x70000000({t}), {zd}",
    "movq {p}, {u}; movq {b}, {v}; subq {v}, {u}; ...; {alu}{z} {za}, ({u},{v})",
    "movq %fs:0, {u}; ...; {alu}{z} {za}, local@tpoff({u})",
    "movq local@gottpoff(%rip), {u}; ...; {alu}{z} %fs:{n}({u}), {zd}",
    "leaq {local}(%rsp), {t}; ...; {alu}{z} {za}, ({t})",
    "movl {wa}, {wt}; andl $7, {wt}; ...; {alu}{z} {zb}, (%rsp,{t},8)",
    "leaq {frame}(%rsp,{a},{scale}), {d}",
    "movq {a}, {d}; leaq (%rsp,{d}), {d}",
    "leaq -{frame}(%rsp), {d}",
    "{alu}q %rsp, {d}",
    "movq %rsp, {m}",
    "movq {a}, -128(%rsp); {guard}; movq -128(%rsp), {d}",
    "pushq {b}; movq {a}, -120(%rsp); leaq 8(%rsp), %rsp; j{cc} {L}; {L}:; movq -128(%rsp), {d}",
    "movq {a}, -{frame}(%rsp); movq -{frame}(%rsp), {d}",
    "subq ${frame}, %rsp; movq {a}, (%rsp); movq (%rsp), {d}; addq ${frame}, %rsp",
    "addq $-{frame}, %rsp; {guard}; movq %rsp, {d}; subq $-{frame}, %rsp",
    "leaq -{frame}(%rsp), %rsp; j{cc} {L}; incq {d}; {L}:; leaq {frame}(%rsp), %rsp",
    "leaq -{frame}(%rsp), %rsp; stosb; leaq {frame}(%rsp), %rsp; # %rdi",
    "subq $8, %rsp; pushq {a}; movq {b}, 8(%rsp); popq {d}; popq {e}",
    "movq %rsp, {t}; ...; subq ${frame}, %rsp; movq {t}, %rsp",
    "movl ${frame}, {wt}; subq {t}, %rsp; addq {t}, %rsp",
    "movq ${L}, {u}; ...; jmp *{u}; {L}:",
    "leaq {L}(%rip), {u}; movq {u}, -8(%rsp); jmp *-8(%rsp); {L}:",
    *NEEDS_FRAME_POINTER,
]

PERSONAL = [
    "pushfq; popq {d}; andl $0x8c5, {wd}",
    "subq $16, %rsp; pushfq; popq {d}; andl $0x8c5, {wd}; addq $16, %rsp",
    "pushq %rsp; movq (%rsp), {d}; popq %rsp",
    "movq {p}, {t}; xchgq {t}, %rsp; pushq {a}; popq {d}; xchgq %rsp, {t}",
    "movq %rsp, {t}; cmov{cc}q {p}, %rsp; popq {d}; movq {t}, %rsp",
    "movq %rsp, {table}; movl {wp}, %esp; movq {table}, %rsp",
    # Nothing is mapped above the stack.
    "movq %rsp, {t}; movl $0xb03ffff0, %esp; addq $16, %rsp; movq {t}, %rsp; cmpq {a}, {b}",
    "pushq ${L}; ret; {L}:",
    "call 1f; jmp 2f; 1: adcq {a}, {d}; rep ret; 2:",
    "andl $1, %ecx; jrcxz {L}; " + "{guard}; " * 11 + "incq {d}; {L}:",
    "movl $2, %ecx; 1: adcq {a}, {table}; loop{loop} 1b",
    "jmp {M}; {L}: .quad -{n}; {M}:; addq {L}(%rip), {d}",
    "movs{z} (%rsi), %es:(%rdi); cmpsb %es:(%rdi), %ds:(%rsi)",
    "nop; .byte 0x48, 0x03, 0x06; # addq (%rsi), %rax",
    # An unknown system call, which only returns an error.
    "pushq %r11; movl $999, %eax; syscall; popq %r11; movl $0, %ecx",
]
