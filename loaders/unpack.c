/* libarchive does all of this but gzip, whose checksum it does not verify: a damaged file would
 * load as different data. */
#include "loaders/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <zlib.h>

typedef struct {
    byte_stream *packed;
    const watch *watch;
    z_stream gzip;
    bool inside_gzip_member;
    struct archive *archive;
    trivet_error failure; /* Of the packed stream, which libarchive cannot pass on. */
    byte_stream content;
    char block[64 << 10];
} unpacker;

packing
packing_of(span head)
{
    static const struct {
        size_t offset, size;
        const char *bytes;
        packing kind;
    } marks[] = {
        {0, 2, "\x1F\x8B", PACKING_GZIP},
        {4, 6, "1AY&SY", PACKING_COMPRESSED},           /* bzip2's first block */
        {4, 6, "\x17rE8P\x90", PACKING_COMPRESSED},     /* bzip2 of nothing */
        {0, 6, "\xFD\x37zXZ\0", PACKING_COMPRESSED},    /* xz */
        {0, 4, "\x28\xB5\x2F\xFD", PACKING_COMPRESSED}, /* zstd */
        {0, 4, "\x50\x2A\x4D\x18", PACKING_COMPRESSED}, /* zstd from pzstd */
        {0, 4, "PK\3\4", PACKING_ARCHIVE},
        {0, 4, "PK\5\6", PACKING_ARCHIVE},
        {257, 6, "ustar\0", PACKING_ARCHIVE},
        {257, 8, "ustar  \0", PACKING_ARCHIVE},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        bool lacks_signature = marks[i].offset == 4 && !span_starts_with(head, SPAN("BZh"));
        if (head.size >= marks[i].offset + marks[i].size && !lacks_signature &&
            memcmp(head.data + marks[i].offset, marks[i].bytes, marks[i].size) == 0)
            return marks[i].kind;
    }
    return PACKING_NONE;
}

static trivet_status
damaged(const char *reason, trivet_error *err)
{
    return error_set(err, TRIVET_INVALID, "cannot unpack the file: %s",
                     reason ? reason : "it is damaged or cut short");
}

/* Reads all the members of a gzip file, and the zeros that may pad it, as one text. */
static trivet_status
read_gzip(void *context, char *into, size_t capacity, size_t *size, trivet_error *err)
{
    unpacker *u = context;
    z_stream *z = &u->gzip;
    uInt room = (uInt)MIN(capacity, UINT_MAX);
    z->next_out = (Bytef *)into;
    z->avail_out = room;
    TRY(watch_check(u->watch, err));
    while (z->avail_out == room) {
        if (!z->avail_in) {
            size_t got;
            TRY(byte_stream_read(u->packed, u->block, sizeof u->block, &got, err));
            z->next_in = (Bytef *)u->block;
            z->avail_in = (uInt)got;
            if (!got && !u->inside_gzip_member)
                break;
        }
        if (!u->inside_gzip_member && *z->next_in == 0) {
            z->next_in++;
            z->avail_in--;
            continue;
        }
        int result = inflate(z, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return out_of_memory(NULL, err);
        if (result != Z_OK && result != Z_STREAM_END)
            return damaged(result == Z_BUF_ERROR ? "it is cut short" : z->msg, err);
        u->inside_gzip_member = result == Z_OK;
        if (result == Z_STREAM_END)
            inflateReset(z);
    }
    *size = room - z->avail_out;
    return TRIVET_OK;
}

static trivet_status
unpack_gzip(unpacker *u, unpack_visitor visit, void *context, trivet_error *err)
{
    enum { GZIP_HEADER = 16 };
    if (inflateInit2(&u->gzip, MAX_WBITS + GZIP_HEADER) != Z_OK)
        return out_of_memory(NULL, err);
    u->content = (byte_stream){.source = read_gzip, .context = u};
    trivet_status status = visit(context, NULL, &u->content, err);
    inflateEnd(&u->gzip);
    return status;
}

static la_ssize_t
feed_archive(struct archive *archive, void *context, const void **block)
{
    unpacker *u = context;
    size_t size;
    *block = u->block;
    if (byte_stream_read(u->packed, u->block, sizeof u->block, &size, &u->failure) == TRIVET_OK)
        return (la_ssize_t)size;
    archive_set_error(archive, EIO, "cannot read");
    return ARCHIVE_FATAL;
}

static trivet_status
archive_failure(unpacker *u, trivet_error *err)
{
    if (u->failure.status == TRIVET_OK)
        return damaged(archive_error_string(u->archive), err);
    *err = u->failure;
    return u->failure.status;
}

static trivet_status
read_member(void *context, char *into, size_t capacity, size_t *size, trivet_error *err)
{
    unpacker *u = context;
    TRY(watch_check(u->watch, err));
    la_ssize_t got = archive_read_data(u->archive, into, capacity);
    *size = got > 0 ? (size_t)got : 0;
    return got < 0 ? archive_failure(u, err) : TRIVET_OK;
}

/* libarchive converts names to the thread's locale, and loses those that do not fit it. */
static int
next_member(struct archive *archive, locale_t utf8, struct archive_entry **entry, const char **name)
{
    locale_t before = uselocale(utf8);
    int result = archive_read_next_header(archive, entry);
    *name = result == ARCHIVE_OK || result == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    uselocale(before);
    return result;
}

static trivet_status
visit_members(unpacker *u, packing kind, locale_t utf8, unpack_visitor visit, void *context,
              trivet_error *err)
{
    if (kind == PACKING_ARCHIVE) {
        archive_read_support_format_tar(u->archive);
        archive_read_support_format_zip_streamable(u->archive);
    } else {
        archive_read_support_filter_bzip2(u->archive);
        archive_read_support_filter_xz(u->archive);
        archive_read_support_filter_zstd(u->archive);
        archive_read_support_format_raw(u->archive);
        archive_read_support_format_empty(u->archive);
    }
    if (archive_read_open(u->archive, u, NULL, feed_archive, NULL) != ARCHIVE_OK)
        return archive_failure(u, err);
    for (;;) {
        struct archive_entry *entry;
        const char *name;
        int result = next_member(u->archive, utf8, &entry, &name);
        if (result == ARCHIVE_EOF)
            break;
        if (!name)
            return archive_failure(u, err);
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
            continue;
        u->content = (byte_stream){.source = read_member, .context = u};
        TRY(visit(context, kind == PACKING_ARCHIVE ? name : NULL, &u->content, err));
    }
    /* An outer layer checks its sum only at its very end. */
    for (size_t size = 1; size;)
        TRY(byte_stream_read(u->packed, u->block, sizeof u->block, &size, err));
    return TRIVET_OK;
}

static trivet_status
unpack_archive(unpacker *u, packing kind, unpack_visitor visit, void *context, trivet_error *err)
{
    if (!(u->archive = archive_read_new()))
        return out_of_memory(NULL, err);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    trivet_status status = visit_members(u, kind, utf8, visit, context, err);
    if (utf8)
        freelocale(utf8);
    archive_read_free(u->archive);
    return status;
}

trivet_status
unpack(byte_stream *packed, packing kind, budget *b, const watch *w, unpack_visitor visit,
       void *context, trivet_error *err)
{
    unpacker *u = mem_calloc(b, 1, sizeof *u);
    if (!u)
        return out_of_memory(b, err);
    u->packed = packed;
    u->watch = w;
    trivet_status status = kind == PACKING_GZIP ? unpack_gzip(u, visit, context, err)
                                                : unpack_archive(u, kind, visit, context, err);
    mem_free(u);
    return status;
}
