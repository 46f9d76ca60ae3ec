# Sourced first by the runtime's tests.
# shellcheck shell=bash
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
here=$root/tests/runtime
umask 002 # as guests/calls.c expects

# `make test-sanitizers` has hosts use a liblfi that was built with this one.
if [[ ${SANITIZER-} ]]; then
    liblfi=$root/build/sanitizers/$SANITIZER/liblfi.a
    read -ra flags <"${liblfi%/*}/flags"
    host_flags+=("${flags[@]}" -g -fno-sanitize=null) # some fault on purpose
    # TSan would call liblfi's sigaltstack before it is ready to run instrumented code.
    export TSAN_OPTIONS=use_sigaltstack=0:die_after_fork=0
fi

# guest NAME [FLAG]...: builds guests/NAME.c as ./NAME
guest() {
    lfi-clang -O1 -Wall -Wextra -Werror "$here/guests/$1.c" -o "$1" "${@:2}"
}

# host NAME [DIRECTORY [FLAG]...]: builds hosts/NAME.c, against liblfi, as ./NAME
host() {
    host_cc_with_liblfi -O1 -Wall -Wextra -Werror "$here/${2-hosts}/$1.c" -o "$1" "${@:3}"
}

# expect_no_text FILE TEXT: FILE does not contain TEXT.
expect_no_text() {
    ! grep -qF -- "$2" "$1" || fail "$1 has '$2': $(cat "$1")"
}
