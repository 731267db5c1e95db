#include "tests/support/store_testing.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#include "store/dictionary.h"
#include "store/table_cursor.h"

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
        TRY(dictionary_intern(t, &part, &out->at[position], err));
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
        TRY(table_cursor_read(c, &key, 1, &count, err));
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
    trivet_status status = dictionary_reader_open(t, NULL, &reader, err);
    for (index_order order = 0; order < ORDER_COUNT && status == TRIVET_OK; order++) {
        cursor *c = NULL;
        status = cursor_open(t, order, &(graph_scope){.kind = SCOPE_ALL}, NULL, &c, err);
        if (status == TRIVET_OK)
            status = digest_rows(c, reader, digest, err);
        cursor_close(c);
    }
    dictionary_reader_close(reader);
    txn_free(t);
    return status;
}
