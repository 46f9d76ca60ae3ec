#!/usr/bin/env bash
# Paths mean what a user expects, and a refusal names the --dir that would help.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest tool
mkdir -p data/sub other 'a b' c:/d k:ro
echo x >data/x
echo y >other/y
ln -s ../other/y data/relative
ln -s /d/x data/absolute
work=$(pwd -P)

prints() { expect_equal "$(lfi-run "${@:2}")" "$1"; }
prints x --dir . tool cat data/x
prints x --dir . tool cat "$work/data/x"
prints x --dir data tool cat ./data/sub/../x
prints x --dir "$work/data" tool cat "$work/data/x"
prints x --dir "$work/data/" tool cat data/x
prints x --dir data:/d:ro tool cat /d/x
prints x --dir data:/d:ro tool cat /d/absolute
prints x --dir data:/ tool cat x
prints x --dir .:/work tool cat data/x
prints x --dir /:ro tool cat data/x
prints y --dir data --dir other tool cat data/relative
prints y --dir data:/ --dir other:/mnt/deep/o tool cat /mnt/deep/../deep/o/y
prints y --dir data:/a/data --dir other:/a/other tool cat /a/data/relative
(cd other && prints x --dir ../data ../tool cat ../data/x)
(cd data/sub && prints x --dir .. ../../tool cat ../x)

ln -s "$work" alias
(cd alias && prints x --dir "$PWD/data" tool cat data/x)

prints / tool pwd
prints / --dir data:/d tool pwd
prints /work --dir .:/work tool pwd
prints '. .. dev proc' tool ls /
prints '. .. a b dev proc' --dir data:/a/1 --dir other:/a/2 --dir .:/b tool ls /
prints '. .. data' --dir data tool ls .
prints "$work/other/y" --dir data --dir other tool realpath data/relative

suggests() {
    expect_status 1 lfi-run "${@:2}"
    expect_text stderr "; --dir $1 would grant it"
}
suggests data tool cat data/x
suggests "$work/data" tool cat "$work/data/x"
suggests data tool ls data
suggests . tool write new
suggests . tool write-absolute new
suggests data tool write-absolute data/new
suggests "'a b'" tool write 'a b/new'
suggests "$work/other" --dir data tool cat data/relative
suggests /etc tool cat /etc/passwd
suggests data:/d --dir data:/d:ro tool write /d/x
suggests "'a b'" --dir data:ro --dir 'a b:ro' --dir other:/o:ro tool write 'a b/new'
prints '' tool write /dev/null

# Following a hint works.
helps() {
    suggests "$1" "${@:2}"
    # shellcheck disable=SC2086
    expect_status 0 lfi-run --dir $1 "${@:2}"
}
helps c:/d tool write c:/d/new
helps k:ro/ tool write k:ro/new
helps "data --dir $work/other" tool cat data/relative
expect_status 1 lfi-run tool cat /dev/ptmx
expect_text stderr 'no --dir can grant'

# No hint where no grant would help, or for what the C library merely looked for.
for command in 'cat data/missing' 'write missing/new' 'cat /proc/self/maps' probe; do
    # shellcheck disable=SC2086
    expect_status 1 lfi-run tool $command
    expect_no_text stderr 'lfi-run'
done
