/* Takes in the body of a request, within the limits. Each step may reply with a refusal, after
 * which the rest is thrown away. */
#ifndef HTTP_BODY_H
#define HTTP_BODY_H

#include "http/exchange.h"

void body_begin(exchange *x);
/* False when it is time to hang up on a refused client that sends on and on. */
bool body_feed(exchange *x, span data);
void body_finish(exchange *x);

/* Whether to send a refusal before the body and close. Otherwise the body is read first, since
 * many clients look for no reply until they have sent it. */
bool body_can_be_skipped(const exchange *x);

#endif
