/* What the macros of <ceria/cell.h> call. */
#ifndef CERIA_DETAIL_CELL_CALLS_H
#define CERIA_DETAIL_CELL_CALLS_H

#include <ceria/task.h>

typedef struct ce_addr {
    uint64_t bits;
} ce_addr;

typedef struct ce_dma_element {
    ce_addr remote;
    size_t bytes;
} ce_dma_element;

typedef struct ce_cache ce_cache;

enum { CE_GET_ = 0, CE_PUT_ = 1, CE_FENCE_ = 2, CE_BAR_ = 4 };

#define CE_QUOTE_(text) #text
#define CE_QUOTE_VALUE_(macro) CE_QUOTE_(macro)
#define CE_HERE_ __FILE__ ":" CE_QUOTE_VALUE_(__LINE__)

#undef CE_NEEDS_STORE_
#define CE_NEEDS_STORE_ true
#undef CE_DEFINE_HOST_TASK
#define CE_DEFINE_HOST_TASK(name)                                                                            \
    _Static_assert(0, "a host task has no local store: move it to a file without <ceria/cell.h>")

#define CE_CALL_ CE_EXTERN_ __attribute__((visibility("default")))

CE_CALL_ ce_addr ce_entry_addr_(const SchedTask *s, int list, int i, const char *here);
CE_CALL_ void *ce_ls_alloc_(size_t bytes, const char *here);
CE_CALL_ void *ce_ls_state_(int64_t key, size_t bytes, const char *here);
CE_CALL_ void ce_ls_drop_state_(int64_t key, const char *here);
CE_CALL_ size_t ce_ls_room_(void);
CE_CALL_ uint32_t ce_ls_offset_(const void *local, const char *here);
CE_CALL_ ce_addr ce_ls_addr_(int spe, uint32_t offset, const char *here);

CE_CALL_ void ce_dma_(int kind, const void *local, ce_addr remote, size_t bytes, int tag, const char *here);
CE_CALL_ void ce_dma_list_(int kind, const void *local, const ce_dma_element *list, size_t count, int tag,
                           const char *here);
CE_CALL_ uint32_t ce_dma_wait_(uint32_t mask, bool wants_all, const char *here);
CE_CALL_ int ce_dma_room_(void);

CE_CALL_ void ce_load_reserve_(void *local, ce_addr remote, const char *here);
CE_CALL_ bool ce_store_conditional_(const void *local, ce_addr remote, const char *here);

CE_CALL_ ce_cache *ce_cache_open_(size_t segment_bytes, size_t segments, const char *here);
CE_CALL_ const void *ce_cache_read_(ce_cache *cache, ce_addr remote, size_t bytes, const char *here);
CE_CALL_ uint64_t ce_cache_misses_(const ce_cache *cache);

CE_CALL_ uint32_t ce_mail_read_(const char *here);
CE_CALL_ int ce_mail_count_(const char *here);
CE_CALL_ void ce_mail_write_(uint32_t word, const char *here);
CE_CALL_ void ce_mail_send_(int spe, uint32_t word, const char *here);
CE_CALL_ uint32_t ce_signal_read_(int reg, const char *here);
CE_CALL_ void ce_signal_send_(int spe, int reg, uint32_t word, const char *here);

#endif
