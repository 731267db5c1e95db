/* Names, compression, archives and descriptors. */
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/loaders/checks.h"
#include "tests/support/transcript.h"

#define TRIPLE(object) "<x:s> <x:p> <x:" object "> .\n"
#define READ(object) "<x:s> <x:p> <x:" object ">\n"
#define XML "<T xmlns='x:' xmlns:r='" RDF_NS "' r:about='x:s'/>"
#define XML_READ "@r: " RDF_NS "\n<x:s> <" RDF_NS "type> <x:T>\n"

enum { PACKED_CAPACITY = 32 << 10 };

typedef struct {
    const char *name;
    span content;
} member;

static span
pack(char *into, int format, int filter, const member *members, size_t count)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
    struct archive *archive = archive_write_new();
    size_t size;
    archive_write_set_format(archive, format);
    archive_write_add_filter(archive, filter);
    archive_write_set_bytes_in_last_block(archive, 1);
    assert_int_equal(archive_write_open_memory(archive, into, PACKED_CAPACITY, &size), ARCHIVE_OK);
    for (size_t i = 0; i < count; i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members[i].name);
        archive_entry_set_filetype(entry, members[i].content.data ? AE_IFREG : AE_IFDIR);
        archive_entry_set_size(entry, (la_int64_t)members[i].content.size);
        assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
        if (members[i].content.size)
            archive_write_data(archive, members[i].content.data, members[i].content.size);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    uselocale(before);
    freelocale(utf8);
    return (span){into, size};
}

static span
compress(char *into, int filter, span text)
{
    return pack(into, ARCHIVE_FORMAT_RAW, filter, &(member){"data", text}, 1);
}

static const char *
read_named(const char *name, span data)
{
    return transcript_of(&(trivet_input){.path = name, .data = data}, NULL, false);
}

TEST(the_name_tells_the_format_in_any_case)
{
    assert_string_equal(read_named("A.NT", SPAN(TRIPLE("o"))), READ("o"));
    assert_contains(read_named("a.b/c.Nt.GZ", SPAN("<x:s> <x:p> 1 .")), "!a.b/c.Nt.GZ:1:13: ");
    assert_string_equal(read_named("a.RDF", SPAN(XML)), XML_READ);
    assert_contains(read_named("a.jsonld", SPAN("{}")), "--format");
}

TEST(the_content_tells_it_where_the_name_cannot)
{
    const char *names[] = {NULL, "/dev/stdin", "a.owl"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(read_named(names[i], SPAN(XML)), XML_READ);
        assert_string_equal(read_named(names[i], SPAN("<?xml version='1.0'?>" XML)), XML_READ);
        assert_string_equal(read_named(names[i], SPAN(TRIPLE("o"))), READ("o"));
    }
}

static const int filters[] = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ,
                              ARCHIVE_FILTER_ZSTD};

TEST(compressed_files_may_be_empty_or_joined)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        static char packed[2 * PACKED_CAPACITY];
        assert_string_equal(read_named("a.nt", compress(packed, filters[i], SPAN(""))), "");
        span both = compress(packed, filters[i], SPAN(TRIPLE("a")));
        both.size += compress(packed + both.size, filters[i], SPAN(TRIPLE("b"))).size;
        assert_string_equal(read_named("a.nt", both), READ("a") READ("b"));
    }
}

TEST(damage_is_an_error)
{
    static char packed[PACKED_CAPACITY];
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        span whole = compress(packed, filters[i], SPAN(TRIPLE("a") TRIPLE("b")));
        for (size_t size = 1; size < whole.size; size++)
            assert_contains(read_named("a.nt", (span){packed, size}), "!a.nt:");
    }
    member one = {"a.nt", SPAN(TRIPLE("a"))};
    span tarball = pack(packed, ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, &one, 1);
    packed[tarball.size - 8] ^= 1; /* The checksum. */
    assert_contains(read_named("a.tgz", tarball), "cannot unpack");
}

TEST(archives_give_their_rdf_members)
{
    static char inner[PACKED_CAPACITY], packed[PACKED_CAPACITY];
    const member members[] = {
        {"d.ttl/", {0}},
        {"README.md", SPAN("text")},
        {"__MACOSX/._a.ttl", SPAN("\0\5\26\7")},
        {"catalog.xml", SPAN("<catalog/>")},
        {"logo.png", SPAN("\x89PNG")},
        {"d/é.TTL", SPAN(TRIPLE("a"))},
        {"license.nt.gz", compress(inner, ARCHIVE_FILTER_GZIP, SPAN(TRIPLE("b")))},
        {"c.xml", SPAN(XML)},
        {"./bad.nt", SPAN("\nx")},
    };
    const int formats[] = {ARCHIVE_FORMAT_ZIP, ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE,
                           ARCHIVE_FORMAT_TAR_GNUTAR};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        int filter = i ? filters[i] : ARCHIVE_FILTER_NONE;
        span all = pack(packed, formats[i], filter, members, COUNT_OF(members));
        assert_contains(read_named("a", all), READ("a") READ("b") XML_READ "!a/bad.nt:2:1: ");
        assert_contains(read_named("a", pack(packed, formats[i], filter, members, 5)), "no member");
    }
}

TEST(a_stated_format_holds_for_all_members)
{
    static char packed[PACKED_CAPACITY];
    const member members[] = {{"README", SPAN("text")}, {"part-0", SPAN(TRIPLE("a"))}};
    trivet_input input = {.data = pack(packed, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members, 2),
                          .format = TRIVET_FORMAT_NTRIPLES};
    assert_string_equal(transcript_of(&input, NULL, false), READ("a"));
}

TEST(packing_has_a_limit)
{
    static char packed[2][PACKED_CAPACITY];
    span data = SPAN(TRIPLE("a"));
    for (int layers = 1; layers <= 9; layers++) {
        data = compress(packed[layers % 2], ARCHIVE_FILTER_GZIP, data);
        assert_contains(read_named("a.nt", data), layers <= 8 ? READ("a") : "more than 8 layers");
    }
}

TEST(a_file_is_its_own_base)
{
    char path[] = "/tmp/trivet input XXXXXX", expected[128];
    int fd = mkstemp(path);
    assert_int_equal(write(fd, "<x:s> <x:p> <#o> .", 18), 18);
    snprintf(expected, sizeof expected, "<x:s> <x:p> <file:///tmp/trivet%%20input%%20%s#o>\n",
             strrchr(path, ' ') + 1);
    assert_string_equal(read_named(path, (span){0}), expected);
    close(fd);
    unlink(path);
    assert_contains(read_named(path, (span){0}), "no such file");
    assert_contains(read_named("/", (span){0}), "folder");
}

TEST(a_silent_pipe_can_be_given_up)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], TRIPLE("a"), strlen(TRIPLE("a"))), strlen(TRIPLE("a")));
    trivet_input input = {.use_fd = true, .fd = ends[0]};
    watch w = {.limit = 0.05};
    watch_resume(&w);
    assert_contains(transcript_of(&input, &(reader_options){.watch = &w}, false), "!:0:0: ");

    assert_int_equal(write(ends[1], TRIPLE("b"), strlen(TRIPLE("b"))), strlen(TRIPLE("b")));
    close(ends[1]);
    assert_contains(transcript_of(&input, NULL, false), READ("b"));
    assert_int_equal(close(ends[0]), 0);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_name_tells_the_format_in_any_case),
        cmocka_unit_test(the_content_tells_it_where_the_name_cannot),
        cmocka_unit_test(compressed_files_may_be_empty_or_joined),
        cmocka_unit_test(damage_is_an_error),
        cmocka_unit_test(archives_give_their_rdf_members),
        cmocka_unit_test(a_stated_format_holds_for_all_members),
        cmocka_unit_test(packing_has_a_limit),
        cmocka_unit_test(a_file_is_its_own_base),
        cmocka_unit_test(a_silent_pipe_can_be_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
