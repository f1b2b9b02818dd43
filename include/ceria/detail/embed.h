/* Puts a task's source text in its object file, for a device's compiler. */
#ifndef CERIA_DETAIL_EMBED_H
#define CERIA_DETAIL_EMBED_H

#ifdef CE_GPU_CODE
#define CE_TASK_HEADER CE_NOTHING_
#define CE_EMBED(file) CE_NOTHING_
#else
typedef struct ce_gpu_body_ {
    const char *sources; /* "path\0text\0" for each embedded file, then "\0" */
    const char *file, *function;
} ce_gpu_body_;

/* Appends a file, once, to this object's list of sources; subsection 1 holds the list's end. */
#define CE_EMBED(file)                                                                                       \
    __asm__(".pushsection .rodata.ce_sources, \"a\"\n"                                                       \
            ".ifndef .Lce_sources\n.Lce_sources:\n.subsection 1\n.byte 0\n.subsection 0\n.endif\n"           \
            ".ifndef \".Lce_file " file "\"\n\".Lce_file " file "\":\n"                                      \
            ".asciz \"" file "\"\n.incbin \"" file "\"\n.byte 0\n.endif\n"                                   \
            ".popsection")

/* Embeds `file` and names the list `symbol`. */
#define CE_SOURCES_(symbol, file)                                                                            \
    CE_EMBED(file);                                                                                          \
    __asm__(".globl " #symbol "\n.hidden " #symbol "\n.set " #symbol ", .Lce_sources");                      \
    CE_EXTERN_ __attribute__((visibility("hidden"))) const char symbol[]

#define CE_TASK_HEADER CE_EMBED(__FILE__)
#endif

#endif
