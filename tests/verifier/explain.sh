#!/usr/bin/env bash
# --explain quotes the manual, which must have something to say about every rule.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

expect_status 2 lfi-verify --explain nothing
read -ra rules < <(sed -n 's/.*\[possible values: \(.*\)\]/\1/p' stderr | tr -d ,)
((${#rules[@]} > 30)) || fail "too few rules: ${rules[*]}"
for rule in "${rules[@]}"; do
    expect_status 0 lfi-verify --explain "$rule"
    expect_text <(head -1 stdout) "$rule: "
    expect_text stdout ' (docs/rules'
    expect_text stdout 'Hint: '
    ! grep -E '^\||\]\(' stdout || fail "$rule: a table or a link is left as Markdown"
done

# explains RULE TEXT: the text may have been wrapped.
explains() {
    lfi-verify --explain "$1" | tr -s ' \n' ' ' | grep -F -- "$2" >/dev/null
}
explains writable-text 'Because: Checked code must not change' || fail "no row"
! explains writable-text 'The edges must stay unmapped' || fail "another rule's row"
explains Memory 'Either prefix alone is an escape' || fail "nothing on x86-64"
explains memory 'top-byte-ignore' || fail "nothing on ARM64"
explains memory 'Every object in a link must come from' || fail "no advice"
! explains memory 'A displacement from' || fail "the next section"
