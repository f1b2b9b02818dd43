/* Puts a task's source text in its object file, for a device's compiler. */
#ifndef CERIA_DETAIL_EMBED_H
#define CERIA_DETAIL_EMBED_H

#ifdef CE_GPU_CODE
#define CE_TASK_HEADER CE_NOTHING_
#define CE_EMBED(file) CE_NOTHING_
#define CE_TASK_MACRO(name) CE_NOTHING_
#else
typedef struct ce_gpu_body_ {
    const char *sources; /* "name\0text\0" for each record, then "\0" */
    const char *file, *function;
} ce_gpu_body_;

/* A record is a file under its path, or, under a name that starts with #, something that the C compiler knew.
 */
#define CE_IN_SOURCES_(lines) __asm__(".pushsection .rodata.ce_sources, \"a\"\n" lines ".popsection")
#define CE_RECORD_(name, text) ".asciz \"" name "\"\n.asciz " CE_STRING_(text) "\n"
#define CE_SPELL_(...) #__VA_ARGS__
#define CE_STRING_(...) CE_SPELL_(__VA_ARGS__)

#ifdef __CHAR_UNSIGNED__
#define CE_CHAR_RECORD_ CE_RECORD_("#unsigned char", "")
#else
#define CE_CHAR_RECORD_
#endif
#ifdef __cplusplus
#define CE_LANGUAGE_RECORD_ CE_RECORD_("#c++", "")
#else
#define CE_LANGUAGE_RECORD_
#endif

/* Starts this file's list, at the label 7001. With -flto, many files are assembled as one: each list then
 * ends the one before it, and subsection 1 ends the last. */
CE_IN_SOURCES_(".ifndef .Lce_list\n.set .Lce_list, 0\n.subsection 1\n.byte 0\n.subsection 0\n.endif\n"
               ".set .Lce_list, .Lce_list + 1\n.byte 0\n7001:\n" CE_CHAR_RECORD_ CE_LANGUAGE_RECORD_);

/* Assembles the lines unless this list has had that key. */
#define CE_ONCE_FOR_(key, lines)                                                                             \
    CE_IN_SOURCES_(".ifndef \".Lce " key "\"\n.set \".Lce " key "\", 0\n.endif\n"                            \
                   ".if .Lce_list - \".Lce " key "\"\n.set \".Lce " key "\", .Lce_list\n" lines ".endif\n")

/* Under a prefix map, Ceria's specs for GCC give the real path of the main file. Only the assembler sees it.
 */
#define CE_INCBIN_(path) ".incbin \"" path "\"\n"
#ifdef CE_MAIN_PATH_
#define CE_TEXT_OF_(file)                                                                                    \
    ".ifeqs \"" file "\", \"" __BASE_FILE__                                                                  \
    "\"\n" CE_INCBIN_(CE_MAIN_PATH_) ".else\n" CE_INCBIN_(file) ".endif\n"
#else
#define CE_TEXT_OF_(file) CE_INCBIN_(file)
#endif

/* The file that is being read as C is followed by its depth among the includes. */
#define CE_LEVEL_(file) ".ifeqs \"" file "\", \"" __FILE__ "\"\n" CE_LEVEL_RECORD_ ".endif\n"
#define CE_LEVEL_RECORD_ CE_RECORD_("#level", CE_STRING_(__INCLUDE_LEVEL__))
#define CE_EMBED(file)                                                                                       \
    CE_ONCE_FOR_(file, ".asciz \"" file "\"\n" CE_TEXT_OF_(file) ".byte 0\n" CE_LEVEL_(file))

#define CE_TASK_MACRO(name) CE_ONCE_FOR_("#macro " #name, CE_RECORD_("#macro " #name, CE_STRING_(name)))

/* Embeds `file` and names the list `symbol`. */
#define CE_SOURCES_(symbol, file)                                                                            \
    CE_EMBED(file);                                                                                          \
    __asm__(".globl " #symbol "\n.hidden " #symbol "\n.set " #symbol ", 7001b");                             \
    CE_EXTERN_ __attribute__((visibility("hidden"))) const char symbol[]

#define CE_TASK_HEADER CE_EMBED(__FILE__)
#endif

#endif
