#!/usr/bin/env bash
# The conclusion of ceria report, on made-up traces whose limits can be worked out by hand.
# shellcheck source=test/traces/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

# Usage: set_header JQ_OBJECT
set_header() {
    jq ".otherData += $1" t.json >changed.json
    mv changed.json t.json
}

echo '  the workers'
compose '(range(4) | spawn(. + 1; 0), run(. + 1; 100 * .; 100)), wait(0; 400)'
expect_report '^The workers limit this run, for 75% of its 400 µs' 'at most 4.00 times as fast' '^Next: the critical path \(25%\)\.$'
expect_status 0 "$ceria" report --from 0.05 --to 0.25 t.json
for pattern in '^The workers limit this part, for 100% of its 200 µs' '^Work 200 µs' '^t1 1 50.0 µs 25%' '^SPE 0 3 200 µs 0 ns'; do
    expect_line out "$pattern"
done
! grep -q '^t4' out || fail "a task outside the part is counted: $(<out)"

echo '  the critical path, through a join, and scheduling'
compose 'spawn(1; 0), spawn(9; 0; {after: [1]}) + {cat: "join"}, spawn(2; 0; {after: [9]}), wait(0; 400), run(1; 0; 100), run(2; 200; 200)'
expect_report '^The critical path limits this run, for 75%' 'less than 300 µs, of which 67% is t2\.$' '^Scheduling 100 µs 25%'

echo '  the spawning thread, before and after a wait'
compose 'spawn(1; 0), run(1; 0; 100), wait(50; 50), spawn(2; 390), run(2; 390; 10), wait(390; 10)'
expect_report '^The spawning thread limits this run, for 72%' 'work for 340 µs, which is 170 µs a task' '^The critical path 110 µs'

echo '  a full window is not the spawning thread'
compose 'spawn(1; 0), run(1; 0; 90), wait(1; 89) + {name: "window"}, spawn(2; 90.001), run(2; 90.001; 9.999), wait(91; 9)'
expect_report '^The critical path limits this run, for 99%'

echo '  transfers, and their overlap'
compose 'spawn(1; 0), spawn(2; 0), wait(0; 100), run(1; 0; 20; 2; {}), run(2; 80; 20; 2; {}),
    slice("transfer"; "upload"; 3; 0; 80; {id: 2, bytes: 1})'
expect_report '^Transfers limit this run, for 80%' 'The rest of the run takes 20.0 µs' '^Transfer overlap 25%'

echo '  DMA beside work, and in turns with it'
compose 'spawn(1; 0), wait(0; 100), run(1; 0; 100), dma("get"; 10; {}), dma_wait(19; 1)'
expect_report '^DMA overlap 80%'
compose 'spawn(1; 0), wait(0; 100), run(1; 0; 100), dma("get"; 10; {}), dma_wait(11; 1) + {dur: 79}'
expect_report '^DMA overlap 0%' '^Transfers limit this run, for 80%'

echo '  kernel builds'
compose 'spawn(1; 0), wait(0; 100), run(1; 90; 10; 2; {}), slice("build"; "t1"; 8; -5; 65; {id: 1}), slice("build"; "t1"; 9; 50; 35; {id: 1})'
expect_report '^Kernel builds limit this run, for 85%' '^Kernel builds 2 85.0 µs' '^Work 10.0 µs'

echo '  a worker that stands by'
compose 'spawn(1; 0), spawn(2; 20), wait(20; 80), run(1; 20; 40; 0; {}), run(2; 70; 30)'
expect_report '^SPE 0 1 30.0 µs 60.0 µs 10.0 µs 10%' '^PPE 1 60.0 µs 30.0 µs 10.0 µs 10%'
set_header '{cpus: 2}'
expect_report '^SPE 0 1 30.0 µs 70.0 µs 70%'
compose '(range(4) | spawn(. + 1; 0), run(. + 1; 100 * .; 100)), wait(0; 400), lane(5; "spe"; "SPE 1")'
set_header '{cpus: 1, workers: 2}'
expect_report 'with 2 workers but only 1 CPU,' '^More CPUs could' '^SPE 1 0 0 ns 400 µs 0 ns 0%'

if has_backend gpu; then
    echo '  a real run records its CPUs and its builds'
    CERIA_TRACE=t.json CERIA_BACKEND=gpu expect_status 0 "$build/bin/twice"
    expect_json t.json '.otherData.cpus > 0 and any(.traceEvents[]; .cat == "build" and .name == "twice" and .args.id > 0)'
    expect_report '^Kernel builds [12] '
fi
