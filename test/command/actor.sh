#!/usr/bin/env bash
# Stands in for a Ceria program, with times that a test knows. Its first argument is shell code, which may print
# a result and change the figures. By default the work takes 12 ms, divided among the workers of all ranks.
backend=$CERIA_BACKEND policy=${CERIA_POLICY:-steal} spes=${CERIA_WORKERS:-0}
work=$((12000000 / (spes ? spes : 1) / ${RANKS:-1})) build=0
eval "$1"
printf '{"version":1,"backend":"%s","policy":"%s","device":"CPU","spes":%d,"open_ns":1000000,"build_ns":%d,%s}\n' \
    "$backend" "${policy##*/}" "$spes" "$build" \
    "\"ranks\":${RANKS:-1},\"work_ns\":$work,\"ppe_tasks\":1,\"spe_tasks\":$spes,\"upload_bytes\":1024,\"dma_put_bytes\":512" >>"$CERIA_SUMMARY"
