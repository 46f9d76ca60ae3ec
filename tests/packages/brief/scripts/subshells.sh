# shellcheck shell=dash disable=SC2030,SC2031 # what a subshell changes must be lost
value=outer
umask 022
here=$PWD
(
    value=inner
    umask 077
    cd ..
    echo "$value $(umask)"
    exit 42
)
echo "$? $value $(umask)"
[ "$(pwd -P)" = "$here" ] && [ -e dash ] && echo "the same directory"

nest() { if [ "$1" = 0 ]; then echo core; else echo "($(nest $(($1 - 1))))"; fi; }
nest 20
large=$(printf '%0200000d\n\n\n' 1)
echo "${#large} bytes"
value=$(echo partial && exit 3)
echo "$? $value"
# A substitution lasts until its last writer is gone.
value=$( (until [ -e gone ]; do :; done && echo late) & echo early && : >gone)
echo "$value"

# More processes in turn than may exist at once.
n=0
while [ "$n" -lt 300 ]; do n=$(echo $((n + 1)) && :); done
echo "$n"
echo end
