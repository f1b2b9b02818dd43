#!/usr/bin/env bash
# ceria compare: its page, as a browser lays it out.
# shellcheck source=test/command/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"
# shellcheck source=test/command/browser.sh
source "$top/test/command/browser.sh"

declare -r markup='</code><img src=x>&amp;'
expect_status 1 "$ceria" compare --backends spe,cell,gpu --workers 1,2,3,4,16,1000 --policies 'steal,<b>' \
    --repeat 1 --warm-up 0 --html page.html -- "$actor" '
    echo same
    [[ $backend$spes != cell3 ]] || echo "<b>"
    [[ $backend$spes != cell4 ]] || { echo "$2" >&2; exit 1; }' "$markup"
inspect page.html "$top/test/command/page.js" >seen.json

expect_json seen.json --arg markup "$markup" '.foreign == 0 and (.program | contains($markup)) and
    (.notes | length == 4 and (.[1] | endswith($markup))) and any(.labels[]; . == "cell, <b>")'
expect_json seen.json '.rows | length == 27 and (.[2] | .[:3] == ["spe", "steal", "2"] and .[6] == "2.00") and
    [.[15, 16][-1]] == ["DIFFERS", "FAILED"]'
# Four curves in each of three plots, without the settings that are wrong. Time falls, and speed-up rises.
expect_json seen.json '.curves | map(length) == [range(3) | (6, 6, 4, 4)] and
    (.[0] | . == unique) and (.[4] | . == (unique | reverse))'
expect_json seen.json '.bars == 3 * (1 + 23) and .clipped == [] and .crowded == [] and (.scrolls | not)'
