#!/usr/bin/env bash
# From the tarball and from a clone, Ceria installs, and then serves C, C++ and CMake with its sources deleted.
# Usage: release_check.sh BUILD_FOLDER TARBALL
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=test/build/starter.sh
source "$top/test/build/starter.sh"

# Usage: install_and_delete SOURCES PREFIX
install_and_delete() {
    make_in "$1" install BUILD=build PREFIX="$2" CFLAGS=-O0 >/dev/null # which is quicker
    rm -rf "$1"
}

# xargs reads the blank in a prefix as pkg-config has escaped it.
build_with_cxx_host() {
    pkg-config --cflags ceria | xargs "${CC:-cc}" -O3 -c root.c &&
        pkg-config --cflags --libs ceria |
        xargs "${CXX:-c++}" -std=c++11 -Wall -Wextra -Wpedantic -Werror -o roots -x c++ main.c -x none root.o
}

# Usage: build_with_cmake PREFIX TARGET. It also asks for this version, and embeds a .cl file.
build_with_cmake() {
    local -r version=$("$1/bin/ceria" --version)
    sed -i "s/(Ceria /(${version^} /; s/Ceria::ceria/$2/" CMakeLists.txt
    echo 'CE_DEFINE_GPU_TASK(extra, "extra.cl");' >>root.c
    touch extra.cl
    cmake -B build -DCMAKE_PREFIX_PATH="$1" && cmake --build build
}

# Usage: check_prefix PREFIX
check_prefix() {
    in_starter "$1" c make
    run_on_each_backend c
    in_starter "$1" c++ build_with_cxx_host
    run_on_each_backend c++
    "$1/bin/ceria" compare --workers 2 --repeat 1 --warm-up 0 -- "$scratch/c" </dev/null &>"$scratch/log" ||
        fail "the installed command: $(<"$scratch/log")"
}

tar --extract --file "$2" -C "$scratch"
install_and_delete "$scratch/$(basename "$2" .tar.gz)" "$scratch/from tarball"
check_prefix "$scratch/from tarball"

git -c advice.detachedHead=false clone --quiet "file://$top" "$scratch/clone"
install_and_delete "$scratch/clone" "$scratch/from-clone"
check_prefix "$scratch/from-clone"

# The CMake package also serves a prefix that has moved.
mv "$scratch/from-clone" "$scratch/moved"
for target in Ceria::ceria Ceria::ceria_static; do
    in_starter "$scratch/moved" $target build_with_cmake "$scratch/moved" $target
    run_on_each_backend $target
done
echo 'The tarball and the clone install and work.'
