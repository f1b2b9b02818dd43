#include "peers.h"

#include <hwy/contrib/sort/vqsort.h>
#include <map>
#include <parallel/algorithm>
#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

void sort_with_tbb(uint32_t *keys, size_t count, int threads) {
    static std::map<int, tbb::task_arena> arenas;
    tbb::task_arena &arena = arenas.try_emplace(threads, threads).first->second;
    arena.execute([=] { tbb::parallel_sort(keys, keys + count); });
}

void sort_with_gnu_merge(uint32_t *keys, size_t count, int threads) {
    __gnu_parallel::sort(keys, keys + count, __gnu_parallel::multiway_mergesort_tag(threads));
}

void sort_with_gnu_quick(uint32_t *keys, size_t count, int threads) {
    __gnu_parallel::sort(keys, keys + count, __gnu_parallel::balanced_quicksort_tag(threads));
}

void sort_with_vqsort(uint32_t *keys, size_t count, int threads) {
    static const hwy::Sorter sorter;
    sorter(keys, count, hwy::SortAscending());
}
