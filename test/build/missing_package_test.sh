#!/usr/bin/env bash
# Without a library's header, make stops and names the package.
# shellcheck source=test/build/common.sh
source "$(dirname "$0")/common.sh"

if make_in "$top" library ARCH=spe BUILD="$scratch" CPPFLAGS=-nostdinc &>"$scratch/log"; then
    fail 'the library was built without system headers'
fi
grep -q 'install the package libnuma-dev' "$scratch/log" || fail "make said: $(<"$scratch/log")"
