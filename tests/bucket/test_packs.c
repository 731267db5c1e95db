/* The parts of store/bucket/ that need no server; and with $TRIVET_TEST_BUCKET, the whole back end
 * against a model. */
#include "store/blocks/bytes.h"
#include "store/bucket/back_ends.h"
#include "store/bucket/head.h"
#include "tests/support/bucket_location.h"
#include "tests/support/store_testing.h"

static void
set_or_unset(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

/* Parsing contacts nobody. */
static void
locations_become_urls(void **state)
{
    (void)state;
    static const struct {
        const char *location, *endpoint, *region, *style, *url, *complaint;
    } cases[] = {
        {"s3://b/x/y/", "http://h:9/", .url = "http://h:9/b/x/y/"},
        {"s3://b", "http://h/under", .url = "http://h/under/b/"},
        {"s3://b/a b+?", "https://h", .style = "virtual", .url = "https://b.h/a%20b%2B%3F/"},
        {"s3://b/x", .region = "eu-west-1", .url = "https://b.s3.eu-west-1.amazonaws.com/x/"},
        {"s3://b.c/x", .region = "eu-west-1", .url = "https://s3.eu-west-1.amazonaws.com/b.c/x/"},
        {"https://h/site", .url = "https://h/site/"},
        {"s3://b/x", .complaint = "needs AWS_ENDPOINT_URL"},
        {"s3://b/x", .region = "h/", .complaint = "not the name of a region"},
        {"s3://b/x", "ftp://h", .complaint = "http or https"},
        {"s3://b/x", "http://h", .style = "both", .complaint = "path or virtual"},
        {"s3://", "http://h", .complaint = "BUCKET"},
        {"s3://../x", "http://h", .complaint = "BUCKET"},
        {"s3://b@h/x", "http://h", .complaint = "BUCKET"},
        {"s3://b/x/..", "http://h", .complaint = "PREFIX"},
        {"s3://b//x", "http://h", .complaint = "PREFIX"},
        {"http://h/site?key=1", .complaint = "query"},
    };
    arena a = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set_or_unset("AWS_ENDPOINT_URL", cases[i].endpoint);
        set_or_unset("AWS_REGION", cases[i].region);
        set_or_unset("TRIVET_S3_ADDRESSING", cases[i].style);
        bucket_address address;
        if (cases[i].complaint) {
            MUST_FAIL(bucket_address_parse(cases[i].location, &a, &address, &err), TRIVET_INVALID,
                      cases[i].complaint);
        } else {
            MUST(bucket_address_parse(cases[i].location, &a, &address, &err));
            assert_string_equal(address.store_url, cases[i].url);
        }
    }
    arena_free(&a);
}

static void
receipts_tell_the_truth_or_that_they_cannot(void **state)
{
    (void)state;
    enum { HEADS = 2000 };
    static uint64_t writer_of[HEADS + 1];
    uint64_t seed = 1, known = 0, unknown = 0;
    head_contents head = {0};
    while (head.serial < HEADS) {
        uint64_t writer = 1 + random_below(&seed, head.serial < HEADS / 2 ? 5 : 400);
        head_sign(&head, writer);
        writer_of[head.serial] = writer;
        /* A writer only asks about its latest attempt, which has either won or lost. */
        receipt attempt = {.serial = 1 + random_below(&seed, head.serial)};
        bool won = random_below(&seed, 2), latest = true;
        attempt.writer = writer_of[attempt.serial] + !won;
        for (uint64_t later = attempt.serial + 1; later <= head.serial; later++)
            latest &= writer_of[later] != attempt.writer;
        put_outcome outcome = head_trace(&head, attempt);
        if (latest && outcome == PUT_UNKNOWN)
            assert_true(head.serial - attempt.serial >= RECEIPTS_MAX);
        else if (latest)
            assert_int_equal(outcome, won ? PUT_APPLIED : PUT_NOT_APPLIED);
        *(outcome == PUT_UNKNOWN ? &unknown : &known) += latest;
    }
    assert_true(known > 100 && unknown > 20);
}

/* A published head comes from a stranger, who can give any bytes a valid checksum. */
static void
any_head_is_refused_or_stays_within_its_bytes(void **state)
{
    (void)state;
    map_entry page = {5, {77, 0, 100}}, recent[] = {{6, {0, 0, 10}}, {7, {0}}, {9, {78, 50, 20}}};
    head_contents contents = {.generation = 3,
                              .retired_count = 2,
                              .state.bytes = SPAN("state"),
                              .pages = {&page, 1, 1},
                              .recent = {recent, COUNT_OF(recent), COUNT_OF(recent)},
                              .records = SPAN("0123456789")};
    head_sign(&contents, 42);
    uint64_t seed = 2, accepted = 0, rounds = test_rounds(20000);
    for (uint64_t round = 0; round < rounds; round++) {
        buffer bytes = {0};
        head_encode(&contents, &bytes);
        size_t size = bytes.size - sizeof(uint64_t);
        for (uint64_t edits = round % 4; edits; edits--)
            bytes.data[random_below(&seed, size)] = (char)random_below(&seed, 256);
        store_word(bytes.data + size, hash_bytes(bytes.data, size, 0));
        bucket_head *head;
        trivet_error err;
        if (head_decode(&bytes, "it", &head, &err) != TRIVET_OK) {
            assert_true(round % 4);
            continue;
        }
        accepted++;
        const head_contents *c = &head->contents;
        for (size_t i = 0; i < c->recent.count; i++) {
            extent at = c->recent.items[i].at;
            assert_true(at.pack || (uint64_t)at.offset + at.size <= c->records.size);
        }
        if (round % 4 == 0)
            assert_memory_equal(c->recent.items, recent, sizeof recent);
        head_release(head);
    }
    assert_true(accepted > rounds / 4 && accepted < rounds);
}

/* The model */

enum { BLOCKS = 60000, REWRITTEN = 50, LARGE_BYTES = 3 << 20 };

/* A block's bytes follow from its version, which is 0 if it is not there. */
typedef struct {
    uint64_t versions[BLOCKS], used;
} model;

/* The first few are put again and again, as blocks of terms are. */
static block_address
address_of(uint64_t number)
{
    return (block_address){number < REWRITTEN ? SEGMENT_TERMS : number % 3, number + 1};
}

static stored_block
block_of(uint64_t version)
{
    static char noise[2 * LARGE_BYTES];
    if (!noise[1])
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (char)(hash_word(0, i) | (i == 1));
    return (stored_block){
        {noise + version % LARGE_BYTES, version % 5003 ? version % 300 : LARGE_BYTES}, version};
}

static void
change_at_random(block_session *session, model *m, uint64_t count, uint64_t *seed)
{
    while (count--) {
        uint64_t kind = random_below(seed, 8), number = random_below(seed, m->used);
        if (kind < 3 && number >= REWRITTEN && m->versions[number]) {
            MUST(bucket_back_end.remove(session, address_of(number), &err));
            m->versions[number] = 0;
            continue;
        }
        number = kind == 3 || m->used == BLOCKS ? number % REWRITTEN : m->used++;
        m->versions[number] = 1 + random_below(seed, UINT32_MAX);
        MUST(bucket_back_end.put(session, address_of(number), block_of(m->versions[number]), &err));
    }
}

static void
assert_as_modelled(block_session *session, const model *m)
{
    block_buffer found = {0};
    for (uint64_t number = 0; number < m->used; number++) {
        trivet_error err;
        assert_int_equal(bucket_back_end.get(session, address_of(number), &found, &err),
                         m->versions[number] ? TRIVET_OK : TRIVET_DONE);
        stored_block wanted = block_of(m->versions[number]);
        assert_true(!m->versions[number] || (found.checksum == wanted.checksum &&
                                             span_equal(buffer_span(&found.bytes), wanted.bytes)));
    }
    buffer_free(&found.bytes);
}

static void
blocks_agree_with_a_model(void **state)
{
    (void)state;
    const char *location = test_bucket_location();
    if (!location)
        skip();
    static model committed = {.used = REWRITTEN}, pending, saved;
    const block_store_type *b = &bucket_back_end;
    block_store_options options = {.name = "it", .access = TRIVET_CREATE, .cache_bytes = 1 << 30};
    block_store *blocks;
    block_buffer head = {0};
    uint64_t seed = 3;
    MUST(b->open(location, &options, &blocks, &err));
    for (unsigned round = 0; round < 60; round++) {
        block_session *reader, *writer;
        MUST(b->begin_read(blocks, &reader, &head, &err));
        MUST(b->begin_optimistic_write(blocks, NULL, &writer, &head, &err));
        pending = committed;
        if (round == 50) {
            MUST(b->clear(writer, &err));
            memset(pending.versions, 0, sizeof pending.versions);
        }
        change_at_random(writer, &pending, round % 20 == 10 ? 25000 : random_below(&seed, 400),
                         &seed);
        saved = pending;
        MUST(b->savepoint(writer, SAVEPOINT_SET, &err));
        change_at_random(writer, &pending, round == 15 ? 15000 : 40, &seed);
        if (round % 2) {
            MUST(b->savepoint(writer, SAVEPOINT_ROLL_BACK, &err));
            pending = saved;
        }
        MUST(b->savepoint(writer, SAVEPOINT_RELEASE, &err));
        change_at_random(writer, &pending, 5, &seed);
        assert_as_modelled(writer, &pending);
        if (round % 7)
            MUST(b->commit(writer, block_of(round), &err));
        b->end(writer);
        assert_as_modelled(reader, &committed);
        if (round % 20 == 19)
            MUST(b->verify(reader, &err));
        b->end(reader);
        if (round % 7)
            committed = pending;
    }
    b->close(blocks, CLOSE_NORMALLY);
    buffer_free(&head.bytes);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_agree_with_a_model),
        cmocka_unit_test(receipts_tell_the_truth_or_that_they_cannot),
        cmocka_unit_test(any_head_is_refused_or_stays_within_its_bytes),
        cmocka_unit_test(locations_become_urls), /* Last, as it changes the environment. */
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
