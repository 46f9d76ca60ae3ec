# Sourced first by the runtime's tests.
# shellcheck shell=bash
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
here=$root/tests/runtime
umask 002 # as guests/calls.c expects
ulimit -c 0
if emulated; then export EMULATED=1; fi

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

# each_case COMMAND...: COMMAND is a list of cases (see cases.h). Runs each in a process of its own,
# or only those in $CASES.
each_case() {
    local names name status failed=()
    names=$("$@")
    for name in ${names:?}; do
        [[ " ${CASES:-$name} " == *" $name "* ]] || continue
        status=0
        timeout --signal=KILL "${CASE_LIMIT-300}" "$@" "$name" >verdict || status=$?
        # A guest that got out might exit with 0.
        [[ $status == 77 || ($status == 0 && $(tail -n 1 verdict) == passed) ]] || {
            echo "^ status $status from: ${USES:+USES=$USES }${AVOID_SHORT_CALLS:+AVOID_SHORT_CALLS=1 }$* $name"
            failed+=("$name")
        }
    done
    ((${#failed[@]} == 0)) || fail "${failed[*]}"
}

# await_text FILE TEXT: FILE comes to contain TEXT, within a minute or so.
await_text() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        ! grep -qsF -- "$2" "$1" || return 0
        sleep 0.02
    done
    expect_text "$@"
}
