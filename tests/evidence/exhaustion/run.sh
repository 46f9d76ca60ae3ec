#!/usr/bin/env bash
# Usage: [STRIDE=N] [SEED=N] run.sh VARIANT   An architecture, or a sanitizer.
# shellcheck source=tests/evidence/calls/audit/audit.inc
source "$(dirname "$0")/../calls/audit/audit.inc" "$@"

cp "$output/$arch"/{guest,*.lfi} .
mkdir -p tree/directory/deep
ln -s directory tree/link
echo | cat guest - >tree/other
echo '#!/other executed' >tree/script
chmod +x tree/{other,script}
audited_host "$piece"/{trials,shortages,scenarios}.c "$embedding/hosts/cases.c"
ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=16 CASE_LIMIT=3000 run_cases host

awk -v variant="$variant" -v least=$((${CASES:+0 * }500 / ${STRIDE-1})) '
    { scenarios[$1]; coped += $3; gave_up += $4 }
    END {
        for (each in scenarios) count++
        printf "exhaustion (%s): %d scenarios, %d trials that ran out: %d clean errors, %d correct results, failures: 0\n",
            variant, count, coped + gave_up, gave_up, coped
        if (gave_up < least) { print "too few trials ran out"; exit 1 }
    }' figures
[[ ! -s refused || ${STRIDE-1} != 1 || ${CASES-} ]] || "$piece/sites.sh" host refused
