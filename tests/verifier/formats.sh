#!/usr/bin/env bash
# --json has its documented shape, and --sarif what code scanning needs.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

# program NAME PADDING
program() {
    link "$1" <<END
	.globl _start
_start:	trap
	.balign $2
_ZN1a1bEv:
	.file 1 "$PWD/src/a b.c"
	.loc 1 7
	$unguarded
	.loc 1 9
	$unguarded
END
}
# expect_json FILTER JSON
expect_json() {
    expect_equal "$(jq -cS "$1" stdout)" "$(jq -cS . <<<"$2")"
}

program app 16
link good <<<'.globl _start; _start: trap'
[[ $arch == x86_64 ]] && bytes=488b07 || bytes=200040f9

expect_status 2 lfi-verify --json --max-violations 1 good ./app good.o missing
expect_equal "$(cat stderr)" ""
expect_json 'del(.files)' "{\"version\": 1, \"release\": \"$(lfi-verify --version | cut -d' ' -f2)\", \"sandbox\": \"full\", \"denied\": []}"
expect_json '.files[:2]' "$(
    cat <<END
[{"path": "good", "uri": "good", "verdict": "accepted", "architecture": "$arch", "kind": null,
  "error": null, "violations": [], "more_violations": false},
 {"path": "./app", "uri": "app", "verdict": "refused", "architecture": "$arch", "kind": null,
  "error": null, "more_violations": true, "violations": [{
    "rule": "memory", "message": "memory access is not confined to the sandbox",
    "hint": "was this code built with lfi-clang?", "address": $((0x200010)),
    "instruction": {"text": "$unguarded", "bytes": "$bytes"},
    "function": {"name": "a::b()", "symbol": "_ZN1a1bEv", "offset": 0},
    "source": {"path": "src/a b.c", "uri": "src/a%20b.c", "line": 7}}]}]
END
)"
expect_json '.files[2] | [.kind, (.violations[] | .rule, .address, .instruction, .function, .source)]' \
    '["object file", "static-executable", null, null, null, null]'
expect_json '.files[3] | [.verdict, .architecture, .error[:11], .violations]' '["unusable", null, "cannot read", []]'
for member in $(jq -r '[paths[] | strings] | unique[]' stdout); do
    expect_text "$root/docs/lfi-verify.md" "\`$member\`"
done

expect_status 2 lfi-verify --sarif good app good.o /dev/null
expect_json '[.version, (.runs | length), .runs[0].tool.driver.name]' '["2.1.0", 1, "lfi-verify"]'
expect_json '[.runs[0].results[] | [.ruleId, (.locations[0].physicalLocation | .artifactLocation.uri, .region.startLine)]]' \
    '[["memory", "src/a%20b.c", 7], ["memory", "src/a%20b.c", 9], ["static-executable", "good.o", 1],
      ["unusable", "file:///dev/null", 1]]'
expect_json '.runs[0] | [.results[].ruleId] - [.tool.driver.rules[].id]' '[]'
expect_json '[.runs[0].tool.driver.rules[] | .shortDescription, .fullDescription, .help | .text != null] | all' true
expect_status 0 lfi-verify --sarif good
expect_json '.runs[0].results' '[]'
expect_status 1 lfi-verify --sarif --max-violations 1 app
expect_json '.runs[0].invocations[0].toolExecutionNotifications[].message.text[:20]' '"app: more violations"'

# Fingerprints differ from each other, and stay when the code moves.
fingerprints() { jq -r '.runs[0].results[].partialFingerprints.primaryLocationLineHash' stdout; }
cp app twin
expect_status 1 lfi-verify --sarif app twin
fingerprints >before
expect_equal "$(sort -u before | wc -l)" 4
program app 64
expect_status 1 lfi-verify --sarif app twin
fingerprints | diff before -

# Names stay text: they cannot end a string, drive a terminal, or become a link or a placeholder.
name=$'a:"\\\n\e\xc2\x9b\xff#%é'
link odd <<<".globl _start; _start: trap; .balign 4; \"[a](b){0}\": $unguarded"
mv odd "$name"
for format in --json --sarif; do
    expect_status 1 lfi-verify $format "$name"
    expect_text stdout '"uri":"a%3A%22%5C%0A%1B%C2%9B%FF%23%25%C3%A9"'
    ! LC_ALL=C grep $'[\e\x9b\xff]' stdout || fail "$format has a raw byte"
done
expect_json '.runs[0].results[0].message.text | contains(" in [a] (b){{0}}+0x0: ")' true
expect_status 1 lfi-verify --json "$name"
expect_json '.files[0] | [.path, .violations[0].function.name]' '["a:\"\\\n\u001b\u009b\\xff#%é", "[a](b){0}"]'
