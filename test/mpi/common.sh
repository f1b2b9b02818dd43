# shellcheck shell=bash
# The start of each test of several ranks.
# shellcheck source=test/build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../build/common.sh"
# shellcheck source=test/mpi/loopback.sh
source "$top/test/mpi/loopback.sh"

has_backend mpi || fail 'this build has no mpi backend'
unset CERIA_BACKEND CERIA_WORKERS CERIA_PLACEMENT CERIA_SERVE CERIA_TRACE CERIA_STATS
