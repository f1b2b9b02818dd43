#!/usr/bin/env bash
# Workers have the stack that `ulimit -s` allows, and ThreadSanitizer finds a program's races and no others.
# shellcheck source=test/guest/common.sh
source "$(dirname "$0")/common.sh"

if [[ -n ${SANITIZE:-} ]]; then
    echo 'skipped: the library is built with a sanitizer'
    exit
fi

link_program "$here/large.c" -o large
link_program -O1 -g -fsanitize=thread "$here/raced.c" -o raced

for CERIA_BACKEND in "${cpu_backends[@]}"; do
    export CERIA_BACKEND
    [[ $CERIA_BACKEND != ppe ]] || continue
    (ulimit -s 8192 && ./large 24) || fail "thread-local data took the stack on $CERIA_BACKEND"
    if [[ $(ulimit -Hs) == unlimited ]]; then
        (ulimit -s 131072 && ./large 100) || fail "$CERIA_BACKEND ignores ulimit -s"
        (ulimit -s unlimited && ./large 100) || fail "$CERIA_BACKEND ignores an unlimited stack"
        (ulimit -s unlimited -v 1000000 && ./large 24) || fail "$CERIA_BACKEND wants more than ulimit -v allows"
    else
        echo 'skipped: the limit on the stack cannot be raised'
    fi

    # The sanitizer has a fixed address map, which recent kernels' randomisation can upset.
    for policy in steal fifo; do
        CERIA_POLICY=$policy setarch --addr-no-randomize ./raced || fail "a false race on $CERIA_BACKEND, $policy"
    done
    [[ $(setarch --addr-no-randomize ./raced too 2>&1) == *"global 'undeclared'"* ]] ||
        fail "a real race went unseen on $CERIA_BACKEND"
done
