#!/usr/bin/env bash
# A rejection says where, what and why, then what to do.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

# program NAME FUNCTION INSTRUCTION
program() {
    link "$1" <<END
	.globl _start
_start:	trap
	.balign 4
	.type "$2", @function
"$2":	trap
	.balign 4
inner_label:
	$3
	.size "$2", . - "$2"
END
}

if [[ $arch == x86_64 ]]; then
    guarded='movq %gs:(%edi), %rax' data='.byte 0x06, 0x07'
else
    guarded='ldr x0, [xBASE, w1, uxtw]' data='.inst 0xffffffff'
fi

program good parse "$guarded"
expect_status 0 lfi-verify good
expect_equal "$(cat stdout stderr)" ""

program app parse "$unguarded"
expect_status 1 lfi-verify app
expect_equal "$(cat stdout stderr)" "app: 0x200008 in parse+0x4: $unguarded: memory access is \
not confined to the sandbox [memory] (was this code built with lfi-clang?)"

llvm-strip-19 app -o stripped
expect_status 1 lfi-verify stripped
expect_text stderr "stripped: 0x200008: $unguarded: memory access"

program data parse "$data"
expect_status 1 lfi-verify data
expect_text stderr "parse+0x4: $data: instruction is not on the allowlist [instruction]"

# Names cannot drive the terminal, and a long one does not crowd out the rule.
program $'é\n' $'größe\e[2J' "$system_call"
expect_status 1 lfi-verify $'é\n'
expect_text stderr 'é\n: 0x200008 in größe\u{1b}[2J+0x4: '"$system_call: "
program long "$(printf 'x%.0s' {1..5000})" "$system_call"
expect_status 1 lfi-verify long
expect_text stderr 'xxx...+0x4: '"$system_call: "

program $'caf\xe9' $'caf\xe9' "$system_call"
expect_status 1 lfi-verify $'caf\xe9'
expect_text stderr $'caf\\xe9: 0x200008 in caf\xef\xbf\xbd+0x4: '

# Each violation is listed, in its own function, up to the cap.
link several <<END
	.globl _start
_start:	$unguarded
	.balign 16
_ZN1a1bEv:
	$system_call
	.balign 16
	$unguarded
	.balign 16
	.section .other, "ax"
_ZN1a1cEi:
	$unguarded
END
places() { sed -E 's/^several: 0x[0-9a-f]+ in ([^ ]+): .*\[([a-z]+)\] .*/\1 \2/' stderr; }
all='_start+0x0 memory
a::b()+0x0 instruction
a::b()+0x10 memory
a::c(int)+0x0 memory'
for cap in 0 4 20; do
    expect_status 1 lfi-verify --max-violations $cap several
    expect_equal "$(places)" "$all"
done
expect_status 1 lfi-verify --max-violations 3 several
expect_equal "$(places)" "$(head -3 <<<"$all")
several: more violations were left out, after 3 (--max-violations=0 lists all)"

# Time would be quadratic if each of these searched the symbols.
{ echo '.globl _start; _start:' && seq -f "f%g: ${unguarded//%/%%}" 100000; } | link flood
expect_status 1 lfi-verify flood
expect_equal "$(wc -l <stderr)" 21
expect_status 1 prlimit --cpu=10 lfi-verify --max-violations 0 flood
expect_equal "$(wc -l <stderr)" 100000
expect_text <(tail -1 stderr) " in f100000+0x0: $unguarded: "
