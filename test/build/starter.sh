# shellcheck shell=bash disable=SC2154
# Builds and runs the starter project of an installed Ceria. For use after common.sh.

# Usage: in_starter PREFIX PROGRAM COMMAND... The command builds `roots` in a copy that is then deleted.
in_starter() {
    cp -r "$1/share/ceria/starter" "$scratch/starter"
    (cd "$scratch/starter" && PKG_CONFIG_PATH=$1/lib/pkgconfig MAKEFLAGS='' "${@:3}") >"$scratch/log" 2>&1 ||
        fail "the $2 program does not build: $(<"$scratch/log")"
    mv "$(find "$scratch/starter" -type f -name roots)" "$scratch/$2"
    rm -r "$scratch/starter"
}

# Usage: run_on_each_backend PROGRAM
run_on_each_backend() {
    local backend
    for backend in "${backends[@]}"; do
        [[ $(cd / && CERIA_BACKEND=$backend CERIA_STATS=1 "$scratch/$1" 2>"$scratch/log") == '1 2 3 4' ]] ||
            fail "the $1 program is wrong on $backend: $(<"$scratch/log")"
        grep -q "backend $backend," "$scratch/log" || fail "the $1 program did not run on $backend"
    done
}
