#!/usr/bin/env bash
# What ceria report and ceria replay draw, as a user of Chromium or Graphviz meets it. Names stay text everywhere.
# shellcheck source=test/traces/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"
# shellcheck source=test/command/browser.sh
source "$top/test/command/browser.sh"

declare -r name='=</script><img src=x>&lt;"\N é'

# Usage: expect_drawing JQ_ARGUMENT... of t.svg
expect_drawing() {
    open_page t.svg "$here/page.js"
    see 'drawing()'
    echo "$seen" >seen.json
    expect_json seen.json "$@"
}

expect_pick() {
    expect_seen "text('#pick p')" "\"$1\""
}

expect_range() {
    expect_seen "text('#range')" "\"$1\""
}

start_browser

echo '  transfers, DMA, a build and the critical path'
compose 'spawn(1; 0; {label: $name}) + {name: "<b>"}, spawn(2; 0.001; {after: [1]}), spawn(3; 0.002), wait(0.003; 99.997),
    run(1; 1; 29), slice("transfer"; "upload"; 3; 10; 10; {id: 2, bytes: 1}), slice("build"; "t2"; 8; 30; 10; {id: 2}),
    run(2; 40; 60; 2; {}), run(3; 50; 30), dma("get"; 55; {}), dma_wait(69; 1), lane(9; "spe"; $name)' \
    --arg name "$name" --args '</h1><b>'
expect_status 0 "$ceria" report --html t.html --svg t.svg --dot t.dot --csv t.csv t.json
expect_drawing --arg name "$name" '.isTidy and (.boxes | index([["SPE 0", 1, 30, "\($name), task 1: 29.0 µs"]])) and
    (.boxes | map(.[:3]) | index([["To GPU 0", 10, 20]]) and index([["Critical path", 40, 100]]) and
        index([["Kernel builds", 30, 40]])) and
    .outlines == [["SPE 0", 1, 30], ["GPU 0", 40, 100]] and any(.bars[]; .[1:] == [56, 69])'
dot -Tjson t.dot >graph.json
expect_json graph.json --arg name "$name" '(.objects | map(._ldraw_[]?.text // empty) | index($name)) and
    ([.objects[] | select(.penwidth == "3") | .tooltip] == ["task 1", "task 2"]) and
    (.edges | length == 4)'
grep -qF "\"'${name//\"/\"\"}\"" t.csv || fail "the name is not quoted text in: $(<t.csv)"
expect_status 0 "$ceria" replay --output replayed.json t.json
expect_json replayed.json --arg name "$name" 'any(.traceEvents[]; .args.label == $name) and .otherData.command[1] == "</h1><b>"'

open_page t.html "$here/page.js"
expect_seen "text('h1, .conclusion p:first-child')" "\"made-up </h1><b> | The GPU's kernels limit this run, for 60% *"
expect_seen "[drawn('SPE 0', 60), drawn('SPE 0', 60, 1), drawn('SPE 0', 75, 1), drawn('SPE 0', 90), drawn('Limit', 35)].join()" \
    '"t3,DMA beside work,nothing,nothing,kernel builds"'

echo '  the mouse'
mouse Moved "at('GPU 0', 70)"
expect_seen "text('#tip:not([hidden])')" '"t2 (task 2): 60.0 µs on GPU 0"'
click "at('Ready tasks', 35)"
expect_pick 'Limit: kernel builds (100%). Ready tasks: 2. Busy workers: 0.'
click "at('GPU 0', 20)"
expect_pick 'A gap: 40.0 µs on GPU 0, from 0 ns | Next is t2 (task 2), which waited for the kernel build for t2 (task 2). *'
click "at('SPE 0', 52)"
expect_pick 't3 (task 3): 5.00 µs on SPE 0, * | It waited to be spawned by the program. | It started 50.0 µs after that*'
click "middleOf('#pick p:last-child a')"
see "[text('#pick strong'), isTidy()]"
expect_json <(echo "$seen") --arg name "$name" '. == ["\($name) (task 1): 29.0 µs on SPE 0", true]'
mouse Wheel "at('PPE', 0)" '"deltaX":0,"deltaY":-200'
expect_range '50.0 µs in view* --from 0 --to 0.05'
drag "at('PPE', 90)" "at('PPE', 0)"
expect_range '50.0 µs in view* --from 0.04[45]* --to 0.09[45]*'
expect_seen "[drawn('SPE 0', 5), drawn('SPE 0', 15)].join()" '"nothing,t3"'
click "middleOf('#show-all')"
expect_range '100 µs in view'

echo '  keys, on a narrow screen in the dark'
set_screen 390 800 dark
open_page t.html "$here/page.js"
expect_seen '[isTidy(), getComputedStyle(document.body).backgroundColor, surface().width > 350]' '?true,"rgb(22, 24, 27)",true?'
press Tab Tab Tab Tab + ArrowRight
expect_range '50.0 µs in view* --from 0.035 --to 0.085'
press ArrowDown ArrowDown
expect_pick 't3 (task 3): 13.0 µs on SPE 0*It goes on from DMA get *. Earlier, t3 (task 3) waited to be spawned by the program.'
press ArrowRight
expect_pick 'DMA wait for t3 (task 3): 1.00 µs on SPE 0*'
press c c
expect_pick 'DMA get of 100,000 bytes for t3 (task 3)*'
press ArrowLeft ArrowLeft Enter
expect_pick 'A gap: 20.0 µs on SPE 0, from 30 µs | Next is t3 (task 3), *It was ready before the gap began.*'
expect_range '80.0 µs in view* --from 0 --to 0.08'
press 0 Escape
expect_seen "text('#range, #pick p')" '"100 µs in view | Click a task*'

echo '  two fingers'
see "at('PPE', 50).map(Math.round).join(' ')"
read -r x y <<<"${seen//\"/}"
for touch in Start:20 Move:40 Move:80; do
    call Input.dispatchTouchEvent "\"type\":\"touch${touch%:*}\",
        \"touchPoints\":[{\"id\":0,\"x\":$x,\"y\":$y},{\"id\":1,\"x\":$((x + ${touch#*:})),\"y\":$y}]"
done
call Input.dispatchTouchEvent '"type":"touchEnd","touchPoints":[]'
expect_range '25.0 µs in view*'
set_screen 1200 1400

echo '  a part of the run'
expect_status 0 "$ceria" report --from 0.09 --to 1 --html t.html --svg t.svg --dot t.dot t.json
[[ $(grep -o 'task [0-9]' t.svg t.dot | sort -u | xargs) == 't.dot:task 2 t.svg:task 2' ]] || fail 'more than task 2 is shown'
open_page t.html "$here/page.js"
click "at('GPU 0', 50)"
expect_seen "text('#range, #pick p, section:nth-child(3) td')" \
    '"10.0 µs in view | t2 (task 2): *kernel build for t2*| t2 (GPU) | 1 | 10.0 µs | 100% | 10.0 µs | 10.0 µs | 10.0 µs"'

echo '  the path has one index of a launch'
compose 'spawn(1; 0; {indices: 10}), wait(0; 100), run(1; 0; 100; 1; {indices: 10})'
expect_status 0 "$ceria" report --svg t.svg t.json
expect_drawing '.boxes | map(.[:3]) == [["Critical path", 90, 100], ["SPE 0", 0, 100]]'

echo '  bytes that are not text'
compose 'spawn(1; 0) + {name: "a\u001b[2J@"}, run(1; 1; 9)'
sed -i 's/@/\xFF/' t.json
expect_status 0 "$ceria" report --html /dev/stdout --dot /dev/stdout t.json
iconv -f UTF-8 -t UTF-8 out >/dev/null || fail 'the output is not UTF-8'
! grep -q $'\e' out || fail 'the output has an escape character'

echo '  many tasks: each can be picked, and the sums of blocks are drawn'
compose '(range(20000) | spawn(. + 1; . / 1000) + {name: (if . < 10000 then "kind \(. % 50)" else "late" end)},
    run(. + 1; 20 + 9 * .; 1 + . % 9))'
expect_status 0 "$ceria" report --html t.html t.json
open_page t.html "$here/page.js"
set_screen 390 800
expect_seen "drawn('SPE 0', 75)" '"late"'
click "at('SPE 0', 99.9)"
expect_pick 'late (task 19???): *'
set_screen 1200 1400

echo '  many workers'
expect_status 0 "$ceria" replay --workers 4096 --output replayed.json t.json
expect_status 0 "$ceria" report --html t.html --svg t.svg replayed.json
expect_that "$(wc -c <t.html) < 2000000" 'the size of the page'
expect_drawing '.isTidy and (.labels | index("SPE 3968–4095") and index("other tasks")) and any(.bars[]; .[0] == "SPE 0–127")'
open_page t.html "$here/page.js"
click "at('SPE 0–127', 50)"
expect_seen "isTidy() && text('td').includes('all other kinds') && text('#pick strong')" '"* on SPE [0-9]*"'
set_screen 390 600
call Runtime.evaluate '"expression":"scrollTo(0, 0)"'
press ArrowDown
expect_seen "(y => y > 0 && y < box(all('#pick')[0]).top)(at('SPE 0–127', 50)[1])" true

echo '  scaling plots'
expect_status 0 "$ceria" replay --workers 64,1,8 --policies steal,fifo --html t.html t.json
open_page t.html "$here/page.js"
see "all('polyline').map(line => [...line.points].map(point => point.y))"
expect_json <(echo "$seen") 'map(length) == [3, 3, 3, 3] and (.[0] | . == unique) and (.[3] | . == (unique | reverse))'
