#!/usr/bin/env bash
# Each other sysroot has working C++ libraries: the baseline's, and those for processors with LSE.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >main.cpp <<'EOF'
#include <iostream>
int main() {
    try {
        std::locale().combine<std::ctype<char>>(std::locale::classic()).name().at(1000);
    } catch (const std::out_of_range &) {
        std::cout << "caught\n";
    }
}
EOF
processors=(-mtune=generic)
[[ $arch != aarch64 ]] || processors+=(-march=armv8.1-a)
for processor in "${processors[@]}"; do
    lfi-clang++ -w -flfi-sandbox=none "$processor" main.cpp -o baseline
    expect_equal "$(run_native ./baseline)" caught
done

if [[ $arch == aarch64 ]]; then
    lfi-clang++ -w -march=armv8.1-a main.cpp -o program
    expect_status 0 lfi-verify --deny exclusives program
    expect_equal "$(lfi-run program)" caught
fi
