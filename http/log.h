/* The line that each request leaves in the log. */
#ifndef HTTP_LOG_H
#define HTTP_LOG_H

#include "http/exchange.h"

/* Whatever came from the client is escaped and cut short, so the line is one line, and is written
 * in one piece. No header and no parameter but the SPARQL text goes into it. */
void log_exchange(int fd, const exchange *x, double seconds);

#endif
