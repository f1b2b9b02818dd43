#!/usr/bin/env bash
# ceria compare: its conclusion, and its page and plots as a user of a browser meets them.
# shellcheck source=test/command/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"
# shellcheck source=test/command/browser.sh
source "$top/test/command/browser.sh"

look() {
    open_page page.html "$top/test/command/page.js"
    see 'page()'
    echo "$seen" >seen.json
}

start_browser
declare -r markup='</code><img src=x>&amp;'
expect_status 1 "$ceria" compare --backends spe,cell,gpu --workers 1,2,3,4,16,1000 --policies 'steal,<b>' \
    --repeat 1 --warm-up 0 --html page.html -- "$actor" '
    echo same
    [[ $backend$spes != cell3 ]] || echo "<b>"
    [[ $backend$spes != cell4 ]] || { echo "$2" >&2; exit 1; }' "$markup"
look
expect_json seen.json --arg markup "$markup" '.foreign == 0 and (.program | contains($markup)) and
    (.notes | length == 4 and (.[1] | endswith($markup))) and any(.labels[]; . == "cell, <b>")'
expect_json seen.json '(.rows | length == 27 and (.[2] | .[:3] == ["spe", "steal", "2"] and .[6] == "2.00") and
    [.[15, 16][-1]] == ["DIFFERS", "FAILED"]) and (.conclusion[2] | contains("It takes --repeat 4")) and
    (.conclusion[3] | startswith("Not all agree: of 27 settings, 2 gave another result and 2 failed"))'
# Four curves in each of three plots, without the settings that are wrong. Time falls, and speed-up rises.
expect_json seen.json '(.curves | map(length) == [range(3) | (6, 6, 4, 4)] and (.[0] | . == unique) and
    (.[4] | . == (unique | reverse))) and .bars == 3 * (1 + 23) and .clipped == [] and .crowded == [] and .scrolls == []'
set_screen 390 800 dark
look
expect_json seen.json '.clipped == [] and .crowded == [] and .scrolls == ["DIV"] and .ink == "rgb(232, 232, 232)"'

echo '  a lead of 2%, beyond the noise and within it'
# Usage: race NOISE OPTION... Each round adds that many nanoseconds to the work.
race() {
    rm -f rounds.*
    expect_status 0 "$ceria" compare --backends spe --workers 2 --policies steal,fifo --repeat 4 --warm-up 0 "${@:2}" -- "$actor" '
        echo same; echo >>rounds.$backend$policy; mapfile rounds <rounds.$backend$policy
        [[ $backend$policy != spesteal ]] || work=$((work * 102 / 100))
        work=$((work + $2 * ${#rounds[@]}))' "$1"
}
mkdir plots downloads
race 1000 --html page.html --svg plots
[[ $(head -n 1 out) == 'The fastest setting is spe, 2 workers, fifo: its work takes 6.00 ms, 2.00 times as fast as ppe.' ]] ||
    fail "the conclusion is not first: $(<out)"
expect_line out '^Next is spe, 2 workers, steal, which takes 2.0% longer.$'
expect_line out '^That lead is beyond the noise.$'
expect_line out '^All 3 settings agree on the result.$'
look
expect_json seen.json '.clipped == [] and .crowded == [] and (.medians | length == 2 and .[1] - .[0] > 200)'
[[ $(echo plots/*) == "$(echo plots/{breakdown,efficiency,ranking,speed-up,time}.svg)" ]] || fail "--svg wrote $(echo plots/*)"
race 100000 --svg one.svg --plot speed-up
expect_line out 'The win is within the noise: 1 other setting may be as fast'
expect_line one.svg '^<svg .*aria-label="Speed-up over ppe"'
expect_status 1 "$ceria" compare --backends gpu --repeat 1 --no-check --svg none.svg --plot efficiency -- "$actor" :
expect_line err 'none.svg is not written'
expect_line out '^The results were not checked'
expect_status 1 "$ceria" compare --svg missing/one.svg -- touch ran
[[ ! -e ran ]] || fail 'the program ran, though its plot cannot be saved'

echo '  saving a plot from the page, by keyboard'
call Browser.setDownloadBehavior "\"behavior\":\"allow\",\"downloadPath\":\"$scratch/downloads\",\"eventsEnabled\":true"
press Tab
send Input.dispatchKeyEvent '"type":"keyDown","key":"Enter","windowsVirtualKeyCode":13'
await '"method":"Browser.downloadProgress"*"state":"completed"'
cmp downloads/ranking.svg plots/ranking.svg || fail 'the saved plot differs from that of --svg'
