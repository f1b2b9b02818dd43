# shellcheck shell=bash
# The start of each test that builds small programs against the shared library, as a user would.
# shellcheck source=test/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../build/common.sh"

unset CERIA_BACKEND CERIA_WORKERS CERIA_DEVICE
ulimit -c 0
# shellcheck disable=SC2034 # for the tests
here=$top/test/guest
cd "$scratch" || exit

# Usage: compile ARGUMENT...; COMPILER=c++ chooses another compiler.
compile() {
    "${COMPILER:-${CC:-cc}}" ${SANITIZE:+"-fsanitize=$SANITIZE"} -I"$top/include" -pthread "$@"
}

link_program() {
    compile "$@" -L"$build/lib" -Wl,-rpath,"$build/lib" -lceria -lm
}

cpu_backends=()
for backend in ppe spe cell; do
    if has_backend $backend; then cpu_backends+=("$backend"); fi
done
