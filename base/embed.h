/* Files that the assembler builds into the program. It finds them from the source root, which the
 * build puts on its include path. */
#ifndef BASE_EMBED_H
#define BASE_EMBED_H

/* clang-format off */
#define FILE_AT(path) ".incbin \"" path "\"\n"

/* Defines `symbol` as the text of one or more FILE_AT, with a NUL after it. */
#define EMBED_TEXT(symbol, files)                                                                  \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #symbol "\n.hidden " #symbol "\n"                                            \
            #symbol ":\n" files ".byte 0\n"                                                        \
            ".popsection");                                                                        \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses): it is a name. */
/* clang-format on */

#endif
