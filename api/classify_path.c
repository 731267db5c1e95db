/* Telling the path of a store from that of something to load. */
#include <sys/stat.h>

#include "loaders/file_name.h"
#include "loaders/input.h"
#include "store/bucket/back_ends.h"

trivet_path_kind
trivet_classify_path(const char *path)
{
    if (bucket_back_end.accepts(path) || file_is_database(path))
        return TRIVET_PATH_STORE;
    struct stat about;
    bool exists = stat(path, &about) == 0;
    name_kind name = file_name_meaning(path).kind;
    if (name == NAMED_RDF || name == NAMED_XML || name == NAMED_ARCHIVE ||
        (exists && S_ISFIFO(about.st_mode)))
        return TRIVET_PATH_NAMED_RDF;
    return exists && (S_ISDIR(about.st_mode) || about.st_size) ? TRIVET_PATH_OTHER
                                                               : TRIVET_PATH_STORE;
}
