#include "python/native/glue.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "api/table/arrow.h"

static struct sigaction earlier;
static trivet_interrupt *_Atomic watched;
static atomic_bool pressed;

static void
on_sigint(int number, siginfo_t *about, void *context)
{
    trivet_interrupt *interrupt = watched;
    pressed = true;
    if (interrupt)
        trivet_interrupt_raise(interrupt);
    if (earlier.sa_flags & SA_SIGINFO)
        earlier.sa_sigaction(number, about, context);
    else
        earlier.sa_handler(number);
}

bool
trivet_python_watch_sigint(trivet_interrupt *interrupt)
{
    struct sigaction now;
    sigaction(SIGINT, NULL, &now);
    watched = interrupt;
    if (now.sa_sigaction == on_sigint) {
        if (!interrupt)
            sigaction(SIGINT, &earlier, NULL);
    } else if (interrupt && now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN) {
        earlier = now;
        now.sa_sigaction = on_sigint;
        now.sa_flags |= SA_SIGINFO;
        sigaction(SIGINT, &now, NULL);
    }
    return atomic_exchange(&pressed, false);
}

/* The interpreter has these, in its stable interface. */
void *PyCapsule_GetPointer(void *capsule, const char *name);
const char *PyCapsule_GetName(void *capsule);

struct ArrowArrayStream *
trivet_python_new_stream(void)
{
    return calloc(1, sizeof(struct ArrowArrayStream));
}

void
trivet_python_free_stream(void *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    if (stream->release)
        stream->release(stream);
    free(stream);
}
