# shellcheck shell=dash
count_to() {
    n=0
    while [ $((n += 1)) -le "$1" ]; do echo $n; done
}
double() { while read -r n; do echo $((n * 2)); done; }
total() {
    sum=0
    while read -r n; do sum=$((sum + n)); done
    echo $sum
}

count_to 3 | double
count_to 100 | double | double | double | double | double | double | total
# More than a pipe holds, so the writer must wait.
printf '%070000d\n' 7 | { read -r line && echo ${#line}; }

true | false
echo "the last command's status: $?"
! false | false
echo "negated: $?"
: | total

{
    (while :; do echo more; done)
    echo "a writer with no reader: $?" >status
} | read -r line
read -r line <status && echo "$line"
{
    trap '' PIPE
    while echo more; do :; done
    echo "the same, ignoring SIGPIPE" >&2
} | :
echo end
