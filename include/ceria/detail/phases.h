/* CE_PHASE, from <ceria/task.h>. */
#ifndef CERIA_DETAIL_PHASES_H
#define CERIA_DETAIL_PHASES_H

#ifdef CE_GPU_CODE
#if CE_GROUPED_
#define CE_BARRIER_ barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
/* The first barrier keeps the phase from changing what slower items still read before it. */
#define CE_PHASE(s) for (int ce_once_ = (CE_BARRIER_, 1); ce_once_; CE_BARRIER_, ce_once_ = 0)
#else
#define CE_PHASE(s) for (int ce_once_ = 1; ce_once_; ce_once_ = 0)
#endif
#else
#define CE_EACH_ITEM_(s, axis)                                                                               \
    for ((s)->item_##axis = 0, (s)->axis = (s)->group_##axis * (s)->items_##axis;                            \
         (s)->item_##axis < (s)->items_##axis; (s)->item_##axis++, (s)->axis++)
#define CE_PHASE(s) CE_EACH_ITEM_(s, z) CE_EACH_ITEM_(s, y) CE_EACH_ITEM_(s, x)
#endif

#endif
