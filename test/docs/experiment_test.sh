#!/usr/bin/env bash
# The commands of docs/experiment.md run as they are written, and make what the page says.
# shellcheck source=test/traces/common.sh
source "$(dirname "$0")/../traces/common.sh"

has_backend spe || { echo '  skipped: this build has no spe backend' && exit; }
declare -r page=$top/docs/experiment.md
ln -s "$build" build
ln -s "$top/include" include
awk '/^```/ { file = $0 == "```c" ? "panel.c" : $0 == "```sh" ? "commands.sh" : ""; next } file { print >file }' "$page"
expect_status 0 bash -euo pipefail commands.sh

expect_line out '^816 tasks on spe with 1 worker'
expect_line out '^816 tasks on spe with 16 workers, policy panel. Simulated'
expect_line out '^panel 64 '
expect_line out '^spe .*panel'
for figure in scaling.svg timeline.svg graph.svg; do
    expect_line $figure '</svg>'
done
