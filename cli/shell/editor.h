/* Reading entries at a terminal, with libedit. An entry is edited, and recalled, as a whole,
 * however many lines it has. */
#ifndef CLI_SHELL_EDITOR_H
#define CLI_SHELL_EDITOR_H

#include "cli/shell/session.h"

typedef struct editor editor;

/* NULL without memory. */
editor *editor_open(const session *s);
/* Valid until the next call; empty after Ctrl-C, and NULL at the end of input. */
const char *editor_read(editor *e);
void editor_close(editor *e);

#endif
