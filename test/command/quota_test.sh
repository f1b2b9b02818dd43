#!/usr/bin/env bash
# The default number of workers obeys the quotas of control groups, here on mock files, and taskset.
# shellcheck source=test/command/common.sh
source "$(dirname "$0")/common.sh"

"${CC:-cc}" -D_GNU_SOURCE -shared -fPIC -o mock.so "$top/test/command/mock_files.c" -ldl
cpus=$(env -u OMP_NUM_THREADS nproc)
declare -r v2='30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate'

# Usage: put FILE LINE...
put() {
    mkdir -p "root${1%/*}"
    printf '%s\n' "${@:2}" >"root$1"
}

mocked() {
    MOCK_ROOT=$scratch/root LD_PRELOAD=$scratch/mock.so ASAN_OPTIONS=verify_asan_link_order=0 OCL_ICD_VENDORS=$scratch "$@"
}

# Usage: expect_quota TEXT WORKERS [WRAPPER...]
expect_quota() {
    local -ri workers=$(($2 < cpus ? $2 : cpus))
    expect_status 0 mocked "${@:3}" "$ceria" info
    expect_line out "^CPU quota $1\$"
    expect_line out "^Usable CPUs $workers\$"
    if has_backend spe; then expect_line out "^spe ready.* $workers SPE thread"; fi
}

expect_quota none "$cpus"

put /proc/self/cgroup 0::/user.slice/job:1
put /proc/self/mountinfo '22 1 8:1 / / rw - ext4 /dev/sda1 rw' "$v2"
put /sys/fs/cgroup/user.slice/job:1/cpu.max 'max 100000'
expect_quota none "$cpus"
put /sys/fs/cgroup/user.slice/job:1/cpu.max '150000 100000'
expect_quota '1.5 CPUs' 2
expect_quota '1.5 CPUs' 1 taskset --cpu-list "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)"
put /sys/fs/cgroup/user.slice/cpu.max '5000 20000'
put /sys/fs/cgroup/cpu.max '6400000 100000'
expect_quota '0.25 CPUs' 1
if has_backend spe; then
    CERIA_WORKERS=3 expect_status 0 mocked "$ceria" info
    expect_line out '^spe ready.* 3 SPE threads'
fi

# A container sees its own group as the root, and one outside its namespace not at all.
put /proc/self/cgroup 0::/
expect_quota '64 CPUs' 64
put /proc/self/cgroup 0::/../other
expect_quota none "$cpus"
put /proc/self/cgroup 0::/
for nonsense in '' '100000' '100000 0' '-5 -5' 'many'; do
    put /sys/fs/cgroup/cpu.max "$nonsense"
    expect_quota none "$cpus"
done

# In v1 beside v2, with a mount that starts at the container's group and has a blank in its path.
put /sys/fs/cgroup/cpu.max '10000 100000'
put /proc/self/cgroup 5:cpuset:/other 4:cpuacct,cpu:'/docker/a\x2db/inner' 0::/
put /proc/self/mountinfo "$v2" '31 24 0:27 / /cgroup/set rw - cgroup cgroup rw,cpuset' \
    '32 24 0:28 /docker/a /cgroup/set rw - cgroup cgroup rw,cpu,cpuacct' \
    '33 24 0:28 /docker/a\134x2db /cgroup/v\0401 rw master:9 - cgroup cgroup rw,cpu,cpuacct'
for folder in /cgroup/set '/cgroup/v 1' '/cgroup/v 1/inner'; do
    put "$folder/cpu.cfs_period_us" 50000
    put "$folder/cpu.cfs_quota_us" -1
done
put /cgroup/set/cpu.cfs_quota_us 1000
expect_quota none "$cpus"
put '/cgroup/v 1/cpu.cfs_quota_us' 150000
expect_quota '3 CPUs' 3
put '/cgroup/v 1/inner/cpu.cfs_quota_us' 50000
expect_quota '1 CPU' 1
