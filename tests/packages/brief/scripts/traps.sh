# shellcheck shell=dash disable=SC2016 # other shells expand these
trap 'echo end' EXIT
for signal in HUP INT QUIT USR1 ALRM TERM; do
    # shellcheck disable=SC2064 # it names this signal
    trap "echo caught $signal" $signal
    kill -s $signal $$
done
(kill -s USR1 $$)
trap - HUP INT QUIT USR1 ALRM TERM

(trap 'echo "leaving with $?"' EXIT && exit 5)
./dash -c 'trap "echo cleaning; trap - TERM; kill $$" TERM; kill $$; echo unreached'
echo "killed after cleaning: $?"
./dash -c 'kill -s KILL $$'
echo "killed: $?"

# A new program keeps what is ignored, and loses what is caught.
trap '' USR1
trap 'echo unreached' USR2
./dash -c 'kill -s USR1 $$; echo ignored; kill -s USR2 $$; echo unreached'
echo "not caught: $?"

child=running
trap 'child=ended' CHLD
(:)
trap - CHLD
echo "child $child"

# A signal reaches a process that makes no call, and interrupts wait.
trap 'arrived=yes' USR1
(until [ -e enough ]; do kill -s USR1 $$; done) &
until [ "$arrived" ]; do :; done
wait $!
echo "wait was interrupted: $?"
trap '' USR1
: >enough
wait
