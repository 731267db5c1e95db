#include "api/store_modules.h"

#include "indexes/geo/geo_index.h"
#include "indexes/language/language_index.h"
#include "indexes/text/text_index.h"
#include "reasoning/reasoning.h"
#include "store/adjacency/adjacency.h"
#include "store/bucket/back_ends.h"
#include "store/quads/statistics.h"
#include "store/sqlite/back_ends.h"

/* The file comes last, as it takes any location for a path. */
static const block_store_type *const back_ends[] = {
    &temporary_back_end, &bucket_back_end, &folder_back_end, &file_back_end, NULL,
};

static const derived_index *const indexes[] = {
    &statistics_index,
    &adjacency_index,
    &language_index,
    &text_index,
    &geo_index,
    &reasoning_index,
    NULL,
};

trivet_status
store_open_standard(const char *location, const store_options *options, store **out,
                    trivet_error *err)
{
    store_options given = options ? *options : (store_options){0};
    given.back_ends = given.back_ends ? given.back_ends : back_ends;
    given.indexes = given.indexes ? given.indexes : indexes;
    return store_open(location, &given, out, err);
}
