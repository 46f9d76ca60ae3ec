# Which classes of state run. leaks.sh sources this.
# shellcheck shell=bash disable=SC2154,SC2034

wraps=()
vector=1 fp_control=2
everything=$((vector | fp_control))

plan_brief() {
    use_machine $everything "${emulator[@]}"
    for_states "$vector $everything" "${transitions[@]}"
    for_states $everything "${calls[@]}"
}

plan_full() {
    use_machine $everything "${emulator[@]}"
    for state in 0 $vector $fp_control $everything; do
        for_states "$state" "${transitions[@]}" "${calls[@]}"
        check_controls
    done
}
