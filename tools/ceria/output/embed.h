/* Puts a file's text in the program. The path is from the top folder, and mk/command.mk names the dependency.
 */
#ifndef CERIA_OUTPUT_EMBED_H
#define CERIA_OUTPUT_EMBED_H

#define EMBED(name, path)                                                                                    \
    extern const char name[];                                                                                \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

#endif
