# Its Makefile, which alone can make the tables that Debian's source leaves out.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

build() {
    # shellcheck disable=SC2016 # make expands it
    in_env make REBUILD_TABLES=1 CXXFLAGS=-O2 --file=Makefile --file=- programs \
        <<<'programs: $(TESTS) $(BIGTESTS)'
}

check() {
    local program
    for program in obj/test/*_test; do
        # These take minutes natively, and many times that under QEMU.
        if emulated && [[ $program == */exhaustive* ]]; then
            echo "SKIP ${program##*/}" >>"$results"
        else
            run_test "${program##*/}" in_env ./runtests "$program"
        fi
    done
}
