#!/usr/bin/env bash
# What ceria report and ceria replay draw, as Chromium and Graphviz lay it out. Names stay text everywhere.
# shellcheck source=test/traces/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"
# shellcheck source=test/command/browser.sh
source "$top/test/command/browser.sh"

declare -r name='=<img src=x>&lt;"\N é' is_tidy='.clipped == 0 and .crowded == 0 and .foreign == 0 and (.scrolls | not)'

echo '  transfers, DMA and the critical path'
compose 'spawn(1; 0) + {$name}, spawn(2; 0.001; {after: [1]}), spawn(3; 0.002), wait(0.003; 99.997),
    run(1; 1; 39), slice("transfer"; "upload"; 3; 10; 20; {id: 2, bytes: 1}), run(2; 40; 60; 2; {}),
    run(3; 50; 30), dma("get"; 55; {}), dma_wait(69; 1), lane(9; "spe"; $name)' --arg name "$name" --args '</h1><b>'
expect_status 0 "$ceria" report --html t.html --svg t.svg --dot t.dot --csv t.csv t.json
inspect t.html "$here/page.js" >seen.json
expect_json seen.json "$is_tidy"
expect_json seen.json --arg name "$name" '.title == "made-up </h1><b>" and
    (.cells | indices($name) | length == 2) and (.labels | indices($name) | length == 2) and
    (.boxes | index([["SPE 0", 1, 40, "\($name), task 1: 39.0 µs"]]))'
expect_json seen.json '.boxes | map(.[:3]) | index([["To GPU 0", 10, 30]]) and index([["Critical path", 40, 100]])'
expect_json seen.json '.outlines == [["SPE 0", 1, 40], ["GPU 0", 40, 100]] and any(.bars[]; .[1:] == [55, 70])'
[[ $(<t.html) == *"$(<t.svg)"* ]] || fail 'the timeline alone differs from the page'

dot -Tjson t.dot >graph.json
expect_json graph.json --arg name "$name" '(.objects | map(._ldraw_[]?.text // empty) | index($name)) and
    ([.objects[] | select(.penwidth == "3") | .tooltip] == ["task 1", "task 2"]) and
    (.edges | length == 4)'
grep -qF "\"'${name//\"/\"\"}\"" t.csv || fail "the name is not quoted text in: $(<t.csv)"
expect_status 0 "$ceria" replay --output replayed.json t.json
expect_json replayed.json --arg name "$name" 'any(.traceEvents[]; .name == $name) and .otherData.command[1] == "</h1><b>"'

echo '  a part of the run'
expect_status 0 "$ceria" report --from 0.09 --to 1 --svg t.svg --dot t.dot t.json
[[ $(grep -o 'task [0-9]' t.svg t.dot | sort -u | xargs) == 't.dot:task 2 t.svg:task 2' ]] || fail 'more than task 2 is shown'

echo '  bytes that are not text'
compose 'spawn(1; 0) + {name: "a\u001b[2J@"}, run(1; 1; 9)'
sed -i 's/@/\xFF/' t.json
expect_status 0 "$ceria" report --html /dev/stdout --dot /dev/stdout t.json
iconv -f UTF-8 -t UTF-8 out >/dev/null || fail 'the output is not UTF-8'
! grep -q $'\e' out || fail 'the output has an escape character'

echo '  many tasks on many workers'
compose '(range(20000) | spawn(. + 1; . / 1000) + {name: "kind \(. % 50)"}, run(. + 1; 20 + 9 * .; 1 + . % 9))'
expect_status 0 "$ceria" replay --workers 4096 --output replayed.json t.json
expect_status 0 "$ceria" report --html t.html replayed.json
expect_that "$(wc -c <t.html) < 2000000" 'the size of the page'
inspect t.html "$here/page.js" >seen.json
expect_json seen.json "$is_tidy"' and (.labels | index("SPE 3968–4095") and index("other tasks")) and
    (.cells | index("all other kinds")) and any(.bars[]; .[0] == "SPE 0–127")'

echo '  scaling plots'
expect_status 0 "$ceria" replay --workers 64,1,8 --policies steal,fifo --html t.html t.json
inspect t.html <(echo 'return [...document.querySelectorAll("polyline")].map(line => [...line.points].map(point => point.y))') >seen.json
expect_json seen.json 'map(length) == [3, 3, 3, 3] and (.[0] | . == unique) and (.[3] | . == (unique | reverse))'
