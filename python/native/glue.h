/* The little that the Python package cannot do in Python. */
#ifndef PYTHON_NATIVE_GLUE_H
#define PYTHON_NATIVE_GLUE_H

#include "trivet.h"

/* Until it is called with NULL, Ctrl-C raises the interrupt too. Python's own handler only sets a
 * flag, which nothing reads during a long call. For the main thread alone. Returns whether Ctrl-C
 * has been pressed since the last call. */
TRIVET_API bool trivet_python_watch_sigint(trivet_interrupt *interrupt);

/* An empty stream, and the destructor of a capsule that holds it. That runs while Python frees
 * objects, perhaps with an exception under way, when no Python code should. */
TRIVET_API struct ArrowArrayStream *trivet_python_new_stream(void);
TRIVET_API void trivet_python_free_stream(void *capsule);

#endif
