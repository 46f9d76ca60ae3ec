# shellcheck shell=dash disable=SC2016 # other shells expand these
./dash -c 'printf "[%s]" "$0" "$@"; echo' name '' 'two words' 'ünïcödé'
exported=yes ./dash -c 'echo "exported: $exported"'
./dash -c 'echo "${#1} bytes"' name "$(printf '%0100000d' 1)"
[ "$(./dash -c 'echo $PPID' && :)" != $$ ] && echo "a subshell is another process"
./dash -c '[ $PPID = "$1" ] && echo "the parent is known"' name $$
./dash -c 'exec ./dash -c "[ \$\$ = $$ ] && echo exec keeps the process"'

./greet one 'two words'
echo "status $?"
PATH=. greet found
./nested argument
./greet piped | ./dash -c 'read -r line; echo "got $line"'

for program in ./absent ./programs.sh ./no-interpreter ./. ./dash/below; do
    $program
    echo "$program: $?"
done
echo end
