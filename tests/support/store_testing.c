#include "tests/support/store_testing.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "indexes/language/language_index.h"
#include "store/adjacency/adjacency.h"
#include "store/bucket/back_ends.h"
#include "store/dictionary/dictionary.h"
#include "store/maintenance/maintenance.h"
#include "store/quads/statistics.h"
#include "store/sqlite/back_ends.h"
#include "store/tree/key_scan.h"
#include "tests/support/bucket_location.h"
#include "tests/support/memory_back_end.h"
#include "tests/support/toy_index.h"

typedef struct {
    char path[PATH_MAX];
    arena names;
} test_folder;

int
test_folder_make(void **state)
{
    test_folder *folder = *state = calloc(1, sizeof *folder);
    const char *parent = getenv("TMPDIR");
    if (!folder)
        return -1;
    snprintf(folder->path, sizeof folder->path, "%s/trivet-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder->path) ? 0 : -1;
}

static int
remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    return remove(path);
}

int
test_folder_remove(void **state)
{
    test_folder *folder = *state;
    chmod(folder->path, 0700);
    int result = nftw(folder->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&folder->names);
    free(folder);
    return result;
}

const char *
test_path(void **state, const char *name)
{
    test_folder *folder = *state;
    size_t size = strlen(folder->path) + strlen(name) + 2;
    char *path = arena_bytes(&folder->names, size);
    assert_non_null(path);
    snprintf(path, size, "%s/%s", folder->path, name);
    return path;
}

buffer
read_whole_file(const char *path)
{
    buffer contents = {0};
    char chunk[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));)
        buffer_append(&contents, chunk, size);
    fclose(file);
    return contents;
}

void
write_whole_file(const char *path, span contents)
{
    remove(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
}

unsigned
test_rounds(unsigned usual)
{
    const char *rounds = getenv("TRIVET_TEST_ROUNDS");
    return rounds ? (unsigned)strtoul(rounds, NULL, 10) : usual;
}

trivet_status
test_store_open(const char *location, const store_options *options, store **out, trivet_error *err)
{
    static const block_store_type *const back_ends[] = {
        &memory_back_end, &temporary_back_end, &bucket_back_end, &file_back_end, NULL,
    };
    static const derived_index *const indexes[] = {
        &statistics_index, &adjacency_index, &language_index, &toy_index, NULL,
    };
    store_options given = options ? *options : (store_options){0};
    given.back_ends = back_ends;
    given.indexes = indexes;
    return store_open(location, &given, out, err);
}

const char *
test_location(void **state, test_back_end back_end, const char *name)
{
    const char *in_bucket = back_end == ON_FILE ? test_bucket_location() : NULL;
    if (in_bucket)
        return in_bucket;
    return back_end == ON_FILE ? test_path(state, name) : back_end == IN_MEMORY ? "memory:" : NULL;
}

store *
open_test_store(const char *location, trivet_access access)
{
    store *s;
    MUST(test_store_open(location, &(store_options){.access = access, .block_size = 16}, &s, &err));
    return s;
}

static trivet_status
numbered_quad(txn *t, unsigned number, quad *out, trivet_error *err)
{
    const unsigned parts[QUAD_WIDTH] = {number / 3, number % 5, number, number % 4};
    *out = (quad){{0}};
    for (unsigned position = 0; position < (number % 2 ? QUAD_WIDTH : GRAPH); position++) {
        char text[32];
        snprintf(text, sizeof text, "urn:%c%u", "spog"[position], parts[position]);
        term part = position == OBJECT ? term_language_string(span_of(text), SPAN("en-GB"))
                                       : term_iri(span_of(text));
        TRY(dictionary_intern(txn_dictionary(t), &part, &out->at[position], err));
    }
    return TRIVET_OK;
}

trivet_status
change_numbers(txn *t, unsigned first, unsigned count, bool add, trivet_error *err)
{
    quad *quads = calloc(count + 1, sizeof *quads);
    trivet_status status = quads ? TRIVET_OK : out_of_memory(NULL, err);
    for (unsigned i = 0; i < count && status == TRIVET_OK; i++)
        status = numbered_quad(t, first + i, &quads[i], err);
    if (status == TRIVET_OK)
        status = (add ? txn_insert : txn_delete)(t, quads, count, NULL, err);
    free(quads);
    return status;
}

static trivet_status
digest_rows(cursor *c, dictionary_reader *reader, uint64_t *digest, trivet_error *err)
{
    key_range all = key_range_of_prefix(NULL, 0);
    TRY(cursor_range(c, &all, err));
    for (;;) {
        index_key key;
        term terms[QUAD_WIDTH];
        size_t count;
        TRY(cursor_read_keys(c, &key, 1, &count, err));
        if (!count)
            return TRIVET_OK;
        TRY(dictionary_read(reader, key.column, QUAD_WIDTH, terms, err));
        uint64_t hash = 0;
        for (unsigned i = 0; i < QUAD_WIDTH; i++)
            hash = hash_word(hash, term_hash(&terms[i]));
        *digest += hash;
    }
}

trivet_status
store_digest(store *s, uint64_t *digest, trivet_error *err)
{
    txn *t;
    dictionary_reader *reader = NULL;
    TRY(txn_begin_read(s, &t, err));
    *digest = 0;
    trivet_status status = dictionary_reader_open(txn_dictionary(t), NULL, &reader, err);
    for (index_order order = 0; order < ORDER_COUNT && status == TRIVET_OK; order++) {
        cursor *c = NULL;
        status = cursor_open(txn_order(t, order), &(graph_scope){.kind = SCOPE_ALL}, NULL, &c, err);
        if (status == TRIVET_OK)
            status = digest_rows(c, reader, digest, err);
        cursor_close(c);
    }
    dictionary_reader_close(reader);
    txn_free(t);
    return status;
}

txn *
must_begin_write(store *s)
{
    txn *t;
    MUST(txn_begin_write(s, NULL, &t, &err));
    return t;
}

void
must_commit(txn *t)
{
    MUST(txn_commit(t, &err));
    txn_free(t);
}

void
commit_numbers(store *s, unsigned first, unsigned count, bool add)
{
    txn *t = must_begin_write(s);
    MUST(change_numbers(t, first, count, add, &err));
    must_commit(t);
}

uint64_t
digest_of_store(store *s)
{
    uint64_t digest;
    MUST(store_digest(s, &digest, &err));
    return digest;
}

uint64_t
digest_of_numbers(unsigned count)
{
    store *s = open_test_store(NULL, TRIVET_CREATE);
    commit_numbers(s, 0, count, true);
    uint64_t digest = digest_of_store(s);
    store_close(s);
    return digest;
}

const char *
make_store(void **state, const char *name, unsigned count)
{
    const char *path = test_path(state, name);
    store *s = open_test_store(path, TRIVET_CREATE);
    commit_numbers(s, 0, count, true);
    store_close(s);
    return path;
}

void
assert_numbers(const char *path, unsigned count)
{
    store *s = open_test_store(path, TRIVET_READ_ONLY);
    assert_int_equal(digest_of_store(s), digest_of_numbers(count));
    MUST(store_check(s, NULL, &err));
    store_close(s);
}

uint64_t
size_of(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 ? (uint64_t)found.st_size : 0;
}

size_t
files_in_folder(void **state)
{
    DIR *folder = opendir(test_path(state, ""));
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    if (folder)
        closedir(folder);
    return count;
}

void
run_sql(const char *path, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}
