#!/usr/bin/env bash
# ceria replay with GPUs and ranks, on made-up traces whose figures can be worked out by hand. A kernel starts 4 µs after
# its task is sent, and its end is known 6 µs later.
# shellcheck source=test/traces/common.sh disable=SC2016
source "$(dirname "$0")/common.sh"

# Usage: declaring EVENTS [FILE]. Each spawn and run in EVENTS may end in `| t`, to share one name.
declaring() {
    compose 'def t: .name = "t"; def kernel($id; $ts; $dur): run($id; $ts; $dur; 2; {}); '"$1"
    jq -c '.otherData.declares = true' t.json >declaring.json
    mv declaring.json "${2:-t.json}"
}

# Usage: expect_moved TASKS BYTES. For the latest replay.
expect_moved() {
    expect_line predicted.csv ",$1,$2\$"
}

declare -ra links=(--latency 10000 --bandwidth 1) free_links=(--latency 0)

echo '  transfers follow the entries'
declaring 'spawn(1; 0; {declares: ["gpu", "in", 0, 400000, "out", 400000, 40000, "overwrite", "newer", 7]}), wait(0; 900),
    slice("transfer"; "upload"; 3; 10; 50; {id: 1, bytes: 400000}), kernel(1; 500; 100),
    slice("transfer"; "download"; 4; 700; 14; {bytes: 40000})'
expect_us 170
expect_moved 1 440000
expect_status 0 "$ceria" replay t.json
expect_line out '^Links to GPUs: 10.0 µs a transfer and 10.0 GB/s, as recorded'
expect_us 566 "${links[@]}"
expect_us 110 "${free_links[@]}" --speed 10
# Without the promise, the output goes up too.
sed -i 's/"overwrite",//' t.json
expect_us 184
expect_moved 1 480000

# Of a tile, only its rows move: 100 of 1000 bytes, in a matrix with a pitch of 9000.
declaring 'spawn(1; 0; {declares: ["gpu", "in", 0, 892000, "slice", 0, 0, 0, 0, 1000, 100, 9000, 0, 0, 0, 0, 0, 1000, 100]}),
    kernel(1; 0; 100), wait(0; 100)'
expect_us 216 "${links[@]}"
expect_moved 1 100000

echo '  more GPUs'
declaring '(range(4) | spawn(. + 1; 0; {declares: ["gpu"]}), kernel(. + 1; 1000 * .; 1000) | t), wait(0.001; 4000)'
expect_us 4010
expect_us 1010 --gpus 4
expect_status 0 "$ceria" replay --gpus 1,2,4 --html t.html t.json
expect_line out '^steal 2 1 2.02 ms .* 4 0 B$'
expect_line out 'GB/s, a guess'
expect_line t.html '>GPUs</text>'
# The second task joins the first in its queue; or its bytes go by way of the host.
pair='spawn(1; 0; {place: "GPU 0", declares: ["out", 0, 90000, "overwrite"]}), kernel(1; 0; 100), kernel(2; 100; 100),
    wait(0.002; 300), spawn(2; 0.001; {after: [1], label: "second", declares: ["in", 0, 90000], place: '
declaring "$pair"'"GPU 0"})'
expect_us 310 "${links[@]}"
declaring "$pair"'"GPU 1"})'
expect_us 416 "${links[@]}" --gpus 2
expect_moved 2 180000
expect_json replayed.json '[.traceEvents[].args.label // empty] == ["second"]'
expect_status 1 "$ceria" replay t.json
expect_line err "task 'second': CE_GPU\(1\) does not exist"

echo '  streams'
# Two kernels that ran side by side each take half of the device, and no less than their own time.
declaring 'lane(5; "gpu"; "GPU 0, stream 1"), (1, 2 | spawn(.; 0; {declares: ["gpu"]}) | t), wait(0.001; 200),
    (kernel(1; 0; 100), run(2; 0; 100; 5; {}) | t)'
expect_us 160
# A final result goes home while the second kernel runs, unless that will write it again.
for case in 200000:180000 100000:90000; do
    declaring 'def writing($at): {bytes: 90000, output: $at, declares: ["gpu", "out", $at, 90000, "overwrite"]};
        spawn(1; 0; writing(100000)), spawn(2; 0; writing('"${case%:*}"') + {after: [1]}), wait(0.001; 400),
        kernel(1; 0; 100), kernel(2; 100; 200)'
    expect_us 410 "${links[@]}"
    expect_moved 2 "${case#*:}"
    expect_json replayed.json '[.traceEvents[] | select(.name == "download").args.id] | all'
done

echo '  waits, and kept buffers'
# Three updates, each awaited. Then the program reads the result.
updates() {
    declaring '(range(3) | spawn(. + 1; 100 * .; {declares: (["gpu", "out", 0, 90000] + if . == 0 then ['"$1"'] else [] end)}),
        kernel(. + 1; 100 * .; 99), wait(100 * .; 100)),
        event("join"; "join"; 0; 300; {id: 4, declares: ['"$2"', "out", 0, 90000]}), wait(300; 0; {id: 4})'
}
updates '' '"unkeep", 0, 90000'
expect_us 915 "${links[@]}"
expect_moved 3 540000
updates '"keep", 0, 90000' '"read", 0, 90000'
expect_us 523 "${links[@]}"
expect_moved 3 180000
updates '"scratch", 0, 90000' '"free", 0, 90000'
expect_us 327 "${links[@]}"
expect_moved 3 0
# A wait for one task brings home its bytes alone, and a host task fetches its own.
declaring '(1, 2, 3 | spawn(.; 0; {declares: ["gpu", "out", 90000 * ., 90000, "overwrite"]}), kernel(.; 100 * . - 100; 100)),
    wait(0.001; 100; {id: 1}), spawn(4; 100.001; {after: [2], declares: ["host", "in", 180000, 90000]}), run(4; 300; 500),
    wait(100.002; 800)'
expect_us 910 "${links[@]}"
expect_json replayed.json -c '[.traceEvents[] | select(.name == "download") | [(.ts | round), .args.id]] == [[110, null], [210, 4], [810, null]]'

echo '  times from another trace'
chain='(range(12) | spawn(. + 1; 0; {after: [.], indices: 1, bytes: 8}) | t), wait(0.001; 12000), (range(12) | '
declaring '(1, 2, 3 | spawn(.; 0; {bytes: 8}), kernel(.; 1000 * .; [0, 90, 100, 900][.]) | t)' gpu.json
declaring '(spawn(1; 0; {bytes: 4}), kernel(1; 0; 50) | t)' half.json
declaring '(spawn(1; 0), kernel(1; 0; 50))' other.json
declaring "$chain"'run(. + 1; 1000 * .; 1000) | t)'
expect_us 12000 --gpus 0 gpu.json
# Each side has a trial of four, each of which is timed alone. The rest follow each other in the GPU's queue.
expect_us $((4000 + 4 * 110 + 410)) --gpus 1 gpu.json
expect_moved 8 0
expect_us $((4000 + 4 * 110 + 410)) --gpus 1 half.json
expect_us 1210 --gpus 1 --workers 0 gpu.json
# Cores that are quicker than the GPU keep all but its trial.
expect_us $((8 * 50 + 4 * 110)) --gpus 1 --speed 20 gpu.json
expect_status 1 "$ceria" replay --gpus 1 t.json
expect_line err 'no trace has a time on a GPU'
expect_status 0 "$ceria" replay --gpus 1 t.json other.json
expect_line err "no trace has a time on a GPU for 't', so none goes there"
expect_line out '^steal 1 1 12.0 ms'
mv t.json cpu.json
declaring "$chain"'kernel(. + 1; 100 * .; 100) | t)'
expect_us 1210
expect_line err "no trace has a time on a CPU for 't'"
expect_us 12000 --gpus 0 cpu.json
expect_status 1 "$ceria" replay --gpus 0 t.json
expect_line err "no trace has a time for task 't' on a CPU"

echo '  policies that place'
# Each executor has two trials. Of 32 tasks that are ready later, the worker then takes one, and two GPUs the rest.
declaring '(range(6) | spawn(. + 1; 0; {after: [.], bytes: 8}) | t), (range(6; 38) | spawn(. + 1; 0; {after: [6], bytes: 8}) | t),
    wait(0.001; 38000), (range(38) | run(. + 1; 1000 * .; 1000) | t)'
for policy in heft dmda; do
    predict t.json gpu.json --gpus 2 --policies $policy >/dev/null
    expect_moved 35 0
done
printf '#include <ceria/policy.h>\nstatic ce_choice second(void *state, ce_job *job) { return (ce_choice){2}; }
    CE_DEFINE_POLICY(.name = "second", .place = second);' | cc -shared -fPIC -I"$top/include" -x c - -o second.so
predict t.json gpu.json --gpus 2 --policies second.so >/dev/null
expect_moved 38 0
expect_status 1 "$ceria" replay t.json gpu.json --gpus 1 --policies second.so
expect_line err "task 't' .*the policy 'second' placed it on executor 2, but the machine has 2"

echo '  times from models'
model() { printf 'Some machine\t%s\t1\t%s\t5\t%s\t0\t%s\t0\t0\t0\t0\t%s\n' "$@"; }
{
    echo 'ceria models 1'
    model gpu t 1 0 $'110000\t900000\t110000\t110000'
    model cpu t 1 0 $'1000000\t1000000\t1000000\t1000000'
    model upload '' 0 2000000 100000
    echo end
} >models
# The placer starts with those, so there is no trial.
cp cpu.json t.json
expect_us 1210 --gpus 1 --models models
expect_status 0 "$ceria" replay --gpus 1 --models models t.json
expect_line out '^Links to GPUs: 20.0 GB/s, by the models'
expect_status 1 "$ceria" replay --gpus 1 --models absent t.json
expect_line err 'absent: it is absent, or has no times'

echo '  several recordings'
# Usage: recording FILE MICROSECONDS. The second is a jq expression of the task's number.
recording() {
    declaring '(range(12) | spawn(. + 1; 0; {after: [.]}) | t), wait(0.001; 99000), (range(12) | run(. + 1; 0; '"$2"') | t) |
        if .cat == "task" then .ts = 8000 * (.args.id - 1) else . end' "$1"
}
recording slow.json 2000
recording quiet.json 1000
recording t.json 'if . == 3 then 7000 else 1000 end'
expect_status 0 "$ceria" replay t.json
expect_line err "33% of the tasks' time comes from outliers: 1 took over 3 times"
expect_us 13000 --gpus 0 slow.json quiet.json
expect_status 0 "$ceria" replay t.json slow.json quiet.json
expect_line err 'slow.json: it is an outlier: its tasks took 1.85 times'
expect_status 0 "$ceria" replay --gpus 0 quiet.json quiet.json
[[ ! -s err ]] || fail "a quiet recording has a warning: $(<err)"

echo '  a launch on both sides'
# It was split when it was recorded, which shows 8 ms on either side. After the trials each side gets half.
declaring '(range(9) | spawn(. + 1; 9000 * .; {indices: 1600, declares: ["out", 0, 1600, "slice", 0, 1, 0, 0, 1]}),
    run(. + 1; 9000 * .; 6000; 1; {indices: 1200}), kernel(. + 1; 9000 * .; 2000) | t), (range(9) | wait(9000 * .; 9000))'
expect_us $((4 * 8000 + 4 * 8010 + 4010)) "${free_links[@]}"
expect_moved 5 $((2 * (4 * 1600 + 800)))

echo '  ranks'
# The last task to move waits for one other, so after 1.5 ms it has proved long enough to warm a rank. Its input takes 110 µs,
# and its report 10.
declaring '(range(4) | spawn(. + 1; 0; {declares: ["in", 100000 * ., 100000]}), run(. + 1; 10000 * .; 10000)), wait(0.001; 40000)'
expect_us 40000 --gpus 0
expect_us 11618 --gpus 0 --ranks 4 "${links[@]}"
expect_moved 3 300000
expect_us 11718 --gpus 0 --ranks 2 --workers 2 "${links[@]}"
expect_json replayed.json -c '[.traceEvents[] | select(.cat == "task") | .pid] | sort == [0, 0, 1, 1]'
# That trace replays on its own machine, and on others.
mv replayed.json t.json
expect_us 11718 "${links[@]}"
expect_us 20000 --ranks 1
# Three arrivals that were noticed together took 30 µs in all.
declaring 'lane(5; "link"; "Arrivals"), spawn(1; 0), run(1; 30; 1), slice("transfer"; "download"; 5; 0; 29.998; {id: 1, bytes: 50000}),
    slice("transfer"; "download"; 5; 29.998, 29.999; 0.001; {id: 1, bytes: 50000})'
expect_status 0 "$ceria" replay --ranks 2 t.json
expect_line out '^Links between ranks: 5.00 GB/s, as recorded'
# An index space is split after 284 µs, when that is sure to pay, and its pieces come home one after another.
declaring 'spawn(1; 0; {indices: 400, declares: ["out", 0, 400000, "slice", 0, 1000, 0, 0, 1000, "overwrite"]}),
    run(1; 0; 4000; 1; {indices: 400}), wait(0; 4000)'
expect_us 1614 --gpus 0 --ranks 4 "${links[@]}"
expect_moved 3 300000
# Bytes go straight from one rank to another.
declaring 'spawn(1; 0; {place: "Rank 1", declares: ["out", 0, 90000, "overwrite"]}), run(1; 0; 100), run(2; 100; 100),
    spawn(2; 0; {place: "Rank 2", after: [1], declares: ["in", 0, 90000]}), wait(0.001; 200)'
expect_us 430 --gpus 0 --ranks 3 "${links[@]}"
expect_json replayed.json -c '[.traceEvents[] | select(.cat == "transfer") | [.name, .pid]] == [["copy", 2], ["download", 0]]'
expect_status 1 "$ceria" replay --gpus 0 --ranks 2 t.json
expect_line err "task 't2': CE_RANK\(2\) does not exist"

echo '  commuting tasks'
# The first two have a long predecessor, so the third goes before them. The fourth has other bytes.
declaring 'spawn(9; 0), run(9; 0; 150), wait(0.001; 600),
    (1, 2, 3, 4 | spawn(.; 0; {after: [if . < 3 then 9 else 99 end], declares: ["out", if . < 4 then 0 else 8 end, 8, "commute"]}),
        run(.; 50 + 100 * .; 100))'
expect_us 350 --gpus 0 --workers 8
# No order is quicker than that, though the run took another.
expect_report 'Critical path 350 µs' '^t1 1 .* 100 µs$' '^t2 1 .* 100 µs$' '^t3 1 .* 0 ns$'
# What follows only the one that ran last need not wait for the others.
declaring 'wait(0.001; 900), spawn(4; 0; {after: [3]}), run(4; 300; 500),
    (1, 2, 3 | spawn(.; 0; {declares: ["out", 0, 8, "commute"]}), run(.; 100 * . - 100; 100))'
expect_report 'Critical path 600 µs'
# A cohort that follows one that had ended could have joined it.
declaring 'wait(0.001; 900), spawn(9; 0), run(9; 0; 300), spawn(1; 0.0001; {after: [9], declares: ["out", 0, 8, "commute"]}),
    run(1; 300; 100), event("join"; "join"; 0; 0; {id: 8, after: [1]}),
    spawn(2; 0.001; {after: [8], declares: ["out", 0, 8, "commute"]}), run(2; 400; 100)'
expect_report 'Critical path 400 µs'
# One worker ran these reductions as a chain, between a writer and a reader. They need not be one, unless other bytes say so.
for case in '8 * .:300' '8:600'; do
    declaring 'wait(0.01; 900), spawn(1; 0; {declares: ["out", 0, 8]}), spawn(6; 0.006; {after: [5], declares: ["in", 0, 8]}),
        (2, 3, 4, 5 | spawn(.; . / 1000; {after: [. - 1], declares: ["out", 0, 8, "reduce", "out", '"${case%:*}"', 8]})),
        (range(1; 7) | run(.; 100 * . - 100; 100))'
    expect_report "Critical path ${case#*:} µs"
done
# Children commute among themselves, and not with their parent.
declaring 'spawn(1; 0; {declares: ["host", "out", 0, 8, "commute"]}), wait(0; 300), run(1; 0; 210),
    (2, 3 | spawn(.; 10; {parent: 1, declares: ["out", 0, 8, "commute"]}), run(.; 100 * . - 189.999; 99.999)), wait(10; 200; {parent: 1})'
expect_us 210 --gpus 0 --workers 8
expect_report 'Critical path 210 µs'

echo '  forks'
# Task 2 joins task 4, which has the other worker. Meanwhile its own runs task 3, if that is a fork of the same task.
for case in fork:300 host:400; do
    declaring 'def child($id; $ts; $args): spawn($id; $ts; {parent: 1, declares: ["host", "'"${case%:*}"'"]} + $args);
        spawn(1; 0; {place: "PPE"}), wait(0; 999), run(1; 0.001; 900; 0; {}),
        (child(2; 0.002; {}), child(3; 0.003; {after: [5]}), child(5; 0.004; {place: "SPE 1"}), wait(0.005; 900; {parent: 1}) | .tid = 0),
        run(5; 1; 0.1), run(2; 2; 300.1), child(4; 2.05; {parent: 2, place: "SPE 1"}),
        wait(2.06; 300; {parent: 2, id: 4}), run(4; 2.061; 299.9), run(3; 400; 100)'
    expect_us "${case#*:}" --gpus 0 --workers 2 --policies fifo
done

echo '  mistakes'
for terms in '"slice", 0, 1' '"in", 0, -1' '"in", 0, 8, "reduce"' '"groups", 2, 2, 2' '"out", 0, 8, "slice", 8, 0, 0, 0, 1'; do
    declaring 'spawn(1; 0; {declares: ['"$terms"']}), run(1; 0; 1)'
    expect_status 1 "$ceria" replay --ranks 2 t.json
    expect_line err "task 't1': (the trace is damaged|a slice of output 0 starts outside)"
done
for options in '--gpus 9' '--ranks 0' '--gpus 0 --workers 0' '--ranks 1024 --workers 4096' '--gpus 1,2 --output o.json'; do
    # shellcheck disable=SC2086
    expect_status 2 "$ceria" replay $options t.json
done
expect_status 1 "$ceria" replay --gpus 2 "$here/version1.json"
expect_line err 'does not declare'
expect_status 1 "$ceria" replay t.json "$here/version1.json"
expect_line err 'version1.json: it does not declare'
