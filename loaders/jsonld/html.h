/* Finds the JSON-LD in an HTML page (JSON-LD 1.1, section 7). */
#ifndef LOADERS_JSONLD_HTML_H
#define LOADERS_JSONLD_HTML_H

#include "base/buffer.h"

/* ASCII's record separator, which JSON never holds. */
#define SCRIPT_SEPARATOR '\x1E'

/* Rewrites the page in place as its scripts, each between two SCRIPT_SEPARATORs. All else becomes
 * white space, so each character of a script keeps its line and column. Appends the href of the
 * page's base element to `base`, and says whether there is any script. */
bool html_keep_scripts(buffer *page, buffer *base);

#endif
