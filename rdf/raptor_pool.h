/* Raptor worlds, each lent to one thread at a time. Making two at once crashes, and freeing one
 * tears down libxml2's global state, so they are made under a lock and kept until exit. */
#ifndef RDF_RAPTOR_POOL_H
#define RDF_RAPTOR_POOL_H

#include <raptor2.h>

/* An open world, or NULL without memory. The borrower sets the handlers that it needs. */
raptor_world *raptor_pool_take(void);
/* Accepts NULL. */
void raptor_pool_return(raptor_world *world);

/* The same lock, for making a rasqal world, which makes a raptor world of its own. */
void raptor_pool_lock(void);
void raptor_pool_unlock(void);

#endif
