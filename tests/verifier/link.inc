# Sourced after common.sh: makes sandbox executables without lfi-clang.
# shellcheck shell=bash

# link NAME [LINKER_FLAG]...: assembles and links standard input, with the LFI note and the macros of abi.s.
link() {
    cat "${root:?}/verifier/tests/${arch_directory:?}/abi.s" - "$root/tests/verifier/note.s" |
        llvm-mc-19 -triple="${arch:?}" -filetype=obj -o "$1.o"
    ld.lld-19 -z max-page-size=4096 -T "$root/tests/verifier/sandbox.ld" "$1.o" -o "$1" "${@:2}"
}

# link_large NAME MEBIBYTES: an accepted program with that much text.
link_large() {
    link "$1" --section-start=.note.lfi=0x70000000 <<END
	.if MAP; .set MAP, 0x30000000; .endif
	.globl _start
_start:	.fill $2 << 18, 4, $([[ $arch == x86_64 ]] && echo 0x00401f0f || echo 0xd503201f) /* nop */
END
    rm "$1.o"
}

# An instruction that breaks the rule `instruction`, and one that breaks `memory`.
# shellcheck disable=SC2034 # for the tests
case ${arch:?} in
x86_64) system_call=syscall unguarded='movq (%rdi), %rax' ;;
*) system_call='svc #0' unguarded='ldr x0, [x1]' ;;
esac

# overwrite FILE OFFSET SIZE VALUE: stores a little-endian number.
overwrite() {
    local byte
    for ((byte = 0; byte < $3; byte++)); do
        printf %b "$(printf '\\x%02x' $(($4 >> 8 * byte & 255)))"
    done | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# expect_within MEBIBYTES STATUS COMMAND...: as expect_status, with a limit on resident memory.
expect_within() {
    expect_status "$2" /usr/bin/time --quiet --format=%M --output=peak "${@:3}"
    (($(<peak) < $1 << 10)) || fail "${*:3}: took $(<peak) KiB"
}
