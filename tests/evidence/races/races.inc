# Sourced first by the scripts here.
# shellcheck shell=bash
# shellcheck source=tests/unix/unix.inc
source "$(dirname "${BASH_SOURCE[0]}")/../../unix/unix.inc"
# shellcheck source=tests/embedding/embedding.inc
source "$root/tests/embedding/embedding.inc"
races=$root/tests/evidence/races

# The hosts here link liblfi's objects, since the archive hides the names that they need.
objects=$root/build/runtime/$arch
[[ ! ${SANITIZER-} ]] || objects=$root/build/sanitizers/$SANITIZER
runtime_objects=("$root/build/runtime/$arch/liblfi_backtrace.a")
for source in "$root"/runtime/{,*/}*.[cS]; do
    object=$objects/${source#"$root/runtime/"}.o
    [[ $source == */lfi-run/* || ! -e $object ]] || runtime_objects+=("$object")
done

# wrapping_host NAME SOURCE_OR_FLAG...: builds ./NAME. Its sources say which functions they wrap.
wrapping_host() {
    local wraps
    mapfile -t wraps < <(grep -hoP '^(WRAP|POINTS_AROUND)\(\K\w+' "$races/$1"/*.c | sed 's/^/-Wl,--wrap=/')
    host_cc -I"$root/build/include" -O1 -Wall -Wextra -Werror "${@:2}" "${runtime_objects[@]}" \
        "${wraps[@]}" -Wl,--gc-sections,--strip-debug -lm -o "$1"
}

# The variables that repeat the trial in which the host failed.
whereabouts() {
    tr '\0' '\n' <whereabouts | sed -n 1p
}
