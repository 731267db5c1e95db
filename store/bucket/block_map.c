#include "store/bucket/block_map.h"

enum {
    PREFETCH_PAGES_MAX = 80,
    ENTRY_BYTES_MIN = 2,
};

/* Lists of entries */

trivet_status
entries_add(entry_list *list, budget *b, map_entry entry, trivet_error *err)
{
    if (!mem_reserve(b, &list->items, &list->capacity, list->count + 1))
        return out_of_memory(b, err);
    list->items[list->count++] = entry;
    return TRIVET_OK;
}

static size_t
count_up_to(const entry_list *list, uint64_t key)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const map_entry *
entries_find(const entry_list *list, uint64_t key)
{
    size_t count = count_up_to(list, key);
    return count && list->items[count - 1].key == key ? &list->items[count - 1] : NULL;
}

/* How an entry's place is stored, in the two bits below its size. */
enum { PLACE_FOLLOWS, PLACE_IN_SAME_PACK, PLACE_IN_OTHER_PACK, PLACE_BITS = 2 };

void
entries_encode(const map_entry *entries, size_t count, buffer *out)
{
    buffer_put_varint(out, count);
    map_entry last = {0};
    for (size_t i = 0; i < count; last = entries[i++]) {
        extent at = entries[i].at;
        unsigned place = at.pack != last.at.pack                      ? PLACE_IN_OTHER_PACK
                         : at.offset != last.at.offset + last.at.size ? PLACE_IN_SAME_PACK
                                                                      : PLACE_FOLLOWS;
        buffer_put_varint(out, entries[i].key - last.key);
        buffer_put_varint(out, (uint64_t)at.size << PLACE_BITS | place);
        if (place == PLACE_IN_OTHER_PACK)
            buffer_put_varint(out, at.pack);
        if (place != PLACE_FOLLOWS)
            buffer_put_varint(out, at.offset);
    }
}

trivet_status
entries_decode(byte_source *in, budget *b, entry_list *out, trivet_error *err)
{
    const uint64_t key_max = ((uint64_t)SEGMENT_COUNT << KEY_ID_BITS) - 1;
    size_t count = take_varint(in, in->left / ENTRY_BYTES_MIN);
    if (!mem_reserve(b, &out->items, &out->capacity, count))
        return out_of_memory(b, err);
    for (map_entry entry = {0}; out->count < count; out->items[out->count++] = entry) {
        uint64_t step = take_varint(in, key_max - entry.key);
        uint64_t sized = take_varint(in, (uint64_t)INT32_MAX << PLACE_BITS);
        unsigned place = sized % (1 << PLACE_BITS);
        in->failed |= (out->count && !step) || place > PLACE_IN_OTHER_PACK;
        entry.key += step;
        if (place == PLACE_IN_OTHER_PACK)
            entry.at.pack = take_varint(in, UINT64_MAX);
        entry.at.offset = place == PLACE_FOLLOWS ? entry.at.offset + entry.at.size
                                                 : (uint32_t)take_varint(in, UINT32_MAX);
        entry.at.size = (uint32_t)(sized >> PLACE_BITS);
    }
    return TRIVET_OK;
}

/* Pages */

typedef struct {
    size_t count;
    map_entry items[];
} cached_page;

static cache_key
page_key(extent at)
{
    return (cache_key){at.pack, at.offset};
}

static size_t
page_for(const block_map *map, uint64_t key)
{
    return MAX(count_up_to(map->pages, key), 1) - 1;
}

static bool
page_is_sound(const block_map *map, size_t number, const entry_list *page)
{
    const entry_list *pages = map->pages;
    for (size_t i = 0; i < page->count; i++)
        if (!page->items[i].at.pack || page->items[i].at.size < sizeof(uint64_t))
            return false;
    return page->count && page->count <= PAGE_ENTRIES_MAX &&
           page->items[0].key == pages->items[number].key &&
           page_for(map, page->items[page->count - 1].key) == number;
}

static trivet_status
read_page(const block_map *map, size_t number, entry_list *out, trivet_error *err)
{
    const bucket_client *client = map->reader->client;
    buffer encoded = {.budget = client->budget};
    trivet_status status =
        pack_read(map->reader, map->generation, map->pages->items[number].at, &encoded, err);
    byte_source in = byte_source_of(buffer_span(&encoded));
    if (status == TRIVET_OK)
        status = entries_decode(&in, client->budget, out, err);
    buffer_free(&encoded);
    TRY(status);
    return byte_source_finished(&in) && page_is_sound(map, number, out)
               ? TRIVET_OK
               : store_damaged(client->name, err, "a page of its block map is malformed");
}

/* The entries last until the reference is released. */
static trivet_status
pin_page(const block_map *map, size_t number, cache_ref *ref, entry_list *out, trivet_error *err)
{
    cache_key key = page_key(map->pages->items[number].at);
    if (!cache_find(map->page_cache, key, ref)) {
        budget *b = map->reader->client->budget;
        entry_list decoded = {0};
        trivet_status status = read_page(map, number, &decoded, err);
        size_t size = decoded.count * sizeof(map_entry);
        cached_page *page = status == TRIVET_OK ? mem_alloc(b, sizeof *page + size) : NULL;
        if (page)
            page->count = decoded.count;
        for (size_t i = 0; page && i < decoded.count; i++)
            page->items[i] = decoded.items[i];
        mem_free(decoded.items);
        TRY(status);
        if (!page)
            return out_of_memory(b, err);
        *ref = cache_add(map->page_cache, key, page, size);
    }
    cached_page *page = ref->data;
    *out = (entry_list){.items = page->items, .count = page->count};
    return TRIVET_OK;
}

trivet_status
map_find(const block_map *map, uint64_t key, extent *out, trivet_error *err)
{
    *out = (extent){0};
    if (!map->pages->count)
        return TRIVET_OK;
    cache_ref ref;
    entry_list page;
    TRY(pin_page(map, page_for(map, key), &ref, &page, err));
    const map_entry *found = entries_find(&page, key);
    if (found)
        *out = found->at;
    cache_release(&ref);
    return TRIVET_OK;
}

void
map_prefetch(const block_map *map, const block_address *at, size_t count)
{
    if (!map->pages->count)
        return;
    extent wanted[PREFETCH_PAGES_MAX];
    size_t found = 0, previous = SIZE_MAX;
    /* A map of a few megabytes is fetched whole at first, which saves many round trips later. */
    bool whole = map->pages->count <= COUNT_OF(wanted) && !map->reader->client->traffic.memory_hits;
    for (size_t i = 0; i < (whole ? map->pages->count : count) && found < COUNT_OF(wanted); i++) {
        size_t number = whole ? i : page_for(map, key_of_address(at[i]));
        extent page = map->pages->items[number].at;
        cache_ref ref = {0};
        if (number != previous && !cache_find(map->page_cache, page_key(page), &ref))
            wanted[found++] = page;
        cache_release(&ref);
        previous = number;
    }
    pack_prefetch(map->reader, map->generation, wanted, found);
}

/* Changes */

/* The changes from *next on that belong to this page; moves *next past them. */
static entry_list
changes_for_page(const block_map *map, size_t number, const entry_list *changes, size_t *next)
{
    size_t first = *next;
    *next = number + 1 < map->pages->count
                ? count_up_to(changes, map->pages->items[number + 1].key - 1)
                : changes->count;
    return (entry_list){.items = first < *next ? &changes->items[first] : NULL,
                        .count = *next - first};
}

static trivet_status
visit_merged(const entry_list *page, const entry_list *changes, entry_visitor visit, void *context,
             trivet_error *err)
{
    for (size_t old = 0, new = 0; old < page->count || new < changes->count;) {
        bool changed = new < changes->count &&
                       (old == page->count || changes->items[new].key <= page->items[old].key);
        map_entry entry = changed ? changes->items[new ++] : page->items[old];
        old += old < page->count && page->items[old].key == entry.key;
        if (entry.at.size)
            TRY(visit(context, entry, err));
    }
    return TRIVET_OK;
}

/* A map without pages counts as one with an empty page. */
static trivet_status
visit_page(const block_map *map, size_t number, const entry_list *changes, entry_visitor visit,
           void *context, trivet_error *err)
{
    cache_ref ref = {0};
    entry_list page = {0};
    if (map->pages->count)
        TRY(pin_page(map, number, &ref, &page, err));
    trivet_status status = visit_merged(&page, changes, visit, context, err);
    cache_release(&ref);
    return status;
}

trivet_status
map_each(const block_map *map, const entry_list *changes, entry_visitor visit, void *context,
         trivet_error *err)
{
    for (size_t number = 0, next = 0; number < MAX(map->pages->count, 1); number++) {
        entry_list own = changes_for_page(map, number, changes, &next);
        TRY(visit_page(map, number, &own, visit, context, err));
    }
    return TRIVET_OK;
}

typedef struct {
    budget *budget;
    entry_list entries;
    buffer encoded;
} page_builder;

static trivet_status
collect_entry(void *context, map_entry entry, trivet_error *err)
{
    page_builder *builder = context;
    return entries_add(&builder->entries, builder->budget, entry, err);
}

/* Writes the collected entries as pages of equal size. */
static trivet_status
write_pages(page_builder *builder, pack_writer *writer, entry_list *out, trivet_error *err)
{
    size_t count = builder->entries.count,
           pages = (count + PAGE_ENTRIES_MAX - 1) / PAGE_ENTRIES_MAX;
    for (size_t i = 0; i < pages; i++) {
        size_t first = count * i / pages, end = count * (i + 1) / pages;
        map_entry page = {.key = builder->entries.items[first].key};
        builder->encoded.size = 0;
        entries_encode(&builder->entries.items[first], end - first, &builder->encoded);
        TRY(buffer_status(&builder->encoded, err));
        TRY(pack_append(writer, buffer_span(&builder->encoded), &page.at, err));
        TRY(entries_add(out, builder->budget, page, err));
    }
    builder->entries.count = 0;
    return TRIVET_OK;
}

static trivet_status
apply_to_pages(const block_map *map, const entry_list *changes, page_builder *builder,
               pack_writer *writer, entry_list *out, trivet_error *err)
{
    /* Neighbours that both change are written together, so pages that shrink get merged. */
    for (size_t number = 0, next = 0; number < MAX(map->pages->count, 1); number++) {
        entry_list own = changes_for_page(map, number, changes, &next);
        if (own.count) {
            TRY(visit_page(map, number, &own, collect_entry, builder, err));
        } else if (map->pages->count) {
            TRY(write_pages(builder, writer, out, err));
            TRY(entries_add(out, builder->budget, map->pages->items[number], err));
        }
    }
    return write_pages(builder, writer, out, err);
}

trivet_status
map_apply(const block_map *map, const entry_list *changes, pack_writer *writer, entry_list *out,
          trivet_error *err)
{
    budget *b = writer->open.budget;
    page_builder builder = {.budget = b, .encoded.budget = b};
    trivet_status status = apply_to_pages(map, changes, &builder, writer, out, err);
    mem_free(builder.entries.items);
    buffer_free(&builder.encoded);
    return status;
}
