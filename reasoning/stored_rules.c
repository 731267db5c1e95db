/* The table of rules. The texts and names of the sources are strings in the dictionary. The table
 * also lists the rules' constants, so that they stay in the dictionary, and have ids. */
#include "base/buffer.h"
#include "reasoning/reasoner.h"
#include "sparql/parse/parse.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/key_list.h"
#include "store/tree/writer.h"

enum { SOURCES_MAX = 64 };

/* A key is an id, a role and two numbers. These are part of the file format. */
enum { KEY_ID, KEY_ROLE, KEY_NUMBER, KEY_LIMIT };
enum { ROLE_OPTIONS, ROLE_NAME, ROLE_TEXT, ROLE_CONSTANT };

void
rules_release(rule_set *set)
{
    if (!set || atomic_fetch_sub(&set->references, 1) > 1)
        return;
    for (size_t i = 0; i < set->request_count; i++)
        request_free(set->requests[i]);
    plan_cache_free(set->plans);
    fact_set_free(&set->auxiliary);
    arena_free(&set->arena);
    mem_free(set);
}

/* With `keys`, it adds the terms to the dictionary, and their keys to the list. */
typedef struct {
    txn *txn;
    key_list *keys;
    rule_set *set;
} id_finder;

static trivet_status
add_term(const id_finder *f, const term *t, term_id role, term_id number, term_id *id,
         trivet_error *err)
{
    TRY(dictionary_intern(txn_dictionary(f->txn), t, id, err));
    return key_list_add(f->keys, (index_key){{*id, role, number}}, err);
}

static trivet_status
find_ids(const id_finder *f, atom *a, trivet_error *err)
{
    for (unsigned at = 0; at < GRAPH; at++) {
        const term *constant = a->pattern->at[at].constant;
        if (!constant)
            continue;
        TRY(f->keys ? add_term(f, constant, ROLE_CONSTANT, 0, &a->ids[at], err)
                    : dictionary_find(txn_dictionary(f->txn), constant, &a->ids[at], err));
        if (!a->ids[at])
            return tree_damaged(txn_rules(f->txn), err, "lacks a constant of a rule");
    }
    return TRIVET_OK;
}

static trivet_status
find_ids_of_rule(const id_finder *f, rule *r, trivet_error *err)
{
    const atom_list *lists[] = {&r->head, &r->required, &r->optional};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            TRY(find_ids(f, &lists[list]->items[i], err));
    for (size_t i = 0; i < r->guard_count; i++)
        TRY(find_ids(f, &r->guards[i].atom, err));
    for (size_t i = 0; i < r->head.count; i++) {
        const term *predicate = r->head.items[i].pattern->at[PREDICATE].constant;
        if (predicate && span_starts_with(predicate->text, SPAN(AUXILIARY_NS)))
            TRY(fact_set_add(&f->set->auxiliary, &(quad){{r->head.items[i].ids[PREDICATE]}}, NULL,
                             err));
    }
    return TRIVET_OK;
}

/* Sets f->set as soon as there is something to release. */
static trivet_status
compile_sources(id_finder *f, const function_registry *functions, const rule_choice *choice,
                trivet_error *err)
{
    rule_set *set = f->set = mem_calloc(NULL, 1, sizeof *set);
    if (!set)
        return out_of_memory(NULL, err);
    *set =
        (rule_set){1, .all_graphs = choice->all_graphs, .max_conclusions = choice->max_conclusions};
    span names = {0};
    for (size_t i = 0; i < choice->count; i++) {
        const trivet_rule_source *source = &choice->sources[i];
        size_t first = set->count;
        TRY(rule_set_parse(set, source->name, source->text, functions, err));
        for (size_t k = first; built_in_rules(source->name).data && k < set->count; k++)
            set->rules[k].is_standard = !set->rules[k].guard_count;
        names = arena_join(&set->arena, i ? arena_join(&set->arena, names, SPAN(", ")) : SPAN(""),
                           span_of(source->name));
        if (set->arena.failed)
            return out_of_memory(NULL, err);
    }
    set->sources = names.data;
    for (size_t i = 0; i < set->count; i++)
        TRY(find_ids_of_rule(f, &set->rules[i], err));
    TRY(rule_set_stratify(set, err));
    rule_set_recognize_shapes(set);
    rule_set_recognize_equality(set);
    return set->arena.failed ? out_of_memory(NULL, err) : TRIVET_OK;
}

static trivet_status
hand_over_set(const id_finder *f, trivet_status status, rule_set **out)
{
    if (status == TRIVET_OK)
        *out = f->set;
    else
        rules_release(f->set);
    return status;
}

/* Writing */

static trivet_status
list_keys(id_finder *f, const function_registry *functions, const rule_choice *choice,
          trivet_error *err)
{
    TRY(compile_sources(f, functions, choice, err));
    for (size_t i = 0; i < choice->count; i++) {
        term_id id;
        const trivet_rule_source *source = &choice->sources[i];
        TRY(add_term(f, &(term){TRIVET_LITERAL, .text = span_of(source->name)}, ROLE_NAME, i, &id,
                     err));
        TRY(add_term(f, &(term){TRIVET_LITERAL, .text = source->text}, ROLE_TEXT, i, &id, err));
    }
    index_key options = {{ID_NONE, ROLE_OPTIONS, choice->all_graphs, choice->max_conclusions}};
    return key_list_add(f->keys, options, err);
}

static trivet_status
check_sizes(const rule_choice *choice, trivet_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < choice->count; i++)
        bytes += choice->sources[i].text.size;
    if (choice->count > SOURCES_MAX || bytes > RULE_TEXT_MAX)
        return error_set(err, TRIVET_LIMIT, "rules may come from %d files, of %d MB in all",
                         SOURCES_MAX, RULE_TEXT_MAX >> 20);
    return TRIVET_OK;
}

trivet_status
rules_store(txn *t, const function_registry *functions, const rule_choice *choice, const watch *w,
            rule_set **out, trivet_error *err)
{
    *out = NULL;
    TRY(check_sizes(choice, err));
    TRY(tree_clear(txn_rules(t), w, err));
    if (!choice->count)
        return TRIVET_OK;
    key_list keys = {0};
    id_finder f = {t, .keys = &keys};
    trivet_status status = list_keys(&f, functions, choice, err);
    keys_sort(keys.keys, keys.count);
    if (status == TRIVET_OK)
        status = tree_change(txn_rules(t), keys.keys, keys.count, true, err);
    mem_free(keys.keys);
    if (status == TRIVET_OK)
        status = txn_apply_deferred(t, err);
    return hand_over_set(&f, status, out);
}

/* Reading */

typedef struct {
    txn *txn;
    dictionary_reader *terms;
    arena names;
    trivet_rule_source sources[SOURCES_MAX];
    rule_choice choice;
} table_reader;

static trivet_status
read_keys(void *context, index_key *keys, size_t count, trivet_error *err)
{
    table_reader *reader = context;
    for (size_t i = 0; i < count; i++) {
        const term_id *key = keys[i].column;
        if (key[KEY_ROLE] == ROLE_OPTIONS) {
            reader->choice.all_graphs = key[KEY_NUMBER];
            reader->choice.max_conclusions = key[KEY_LIMIT];
        } else if (key[KEY_ROLE] != ROLE_CONSTANT) {
            term string;
            if (key[KEY_NUMBER] >= SOURCES_MAX)
                return tree_damaged(txn_rules(reader->txn), err, "has too many sources");
            TRY(dictionary_read(reader->terms, &key[KEY_ID], 1, &string, err));
            trivet_rule_source *source = &reader->sources[key[KEY_NUMBER]];
            if (key[KEY_ROLE] == ROLE_TEXT)
                source->text = string.text;
            else if (!(source->name = arena_span(&reader->names, string.text).data))
                return out_of_memory(NULL, err);
            reader->choice.count = MAX(reader->choice.count, key[KEY_NUMBER] + 1);
        }
    }
    return TRIVET_OK;
}

static trivet_status
read_rules(txn *t, const function_registry *functions, rule_set **out, trivet_error *err)
{
    table_reader reader = {t, .choice.sources = reader.sources};
    id_finder f = {.txn = t};
    TRY(dictionary_reader_open(txn_dictionary(t), NULL, &reader.terms, err));
    trivet_status status = tree_scan(txn_rules(t), NULL, NULL, read_keys, &reader, err);
    for (size_t i = 0; status == TRIVET_OK && i < reader.choice.count; i++)
        if (!reader.sources[i].name)
            status = tree_damaged(txn_rules(t), err, "has a source without a name");
    if (status == TRIVET_OK)
        status = compile_sources(&f, functions, &reader.choice, err);
    dictionary_reader_close(reader.terms);
    arena_free(&reader.names);
    return hand_over_set(&f, status, out);
}

static rule_set *
retain(rule_set *set)
{
    atomic_fetch_add(&set->references, 1);
    return set;
}

trivet_status
rules_acquire(txn *t, const function_registry *functions, rule_set **out, trivet_error *err)
{
    const key_tree *table = txn_rules(t);
    *out = NULL;
    if (!tree_size(table))
        return TRIVET_OK;
    /* The id of a block that is never committed will be given out again. */
    if (tree_block_name(table, &table->root.top, 0).uncommitted)
        return read_rules(t, functions, out, err);

    rule_cache *cache = txn_index_memory(t, &reasoning_index);
    uint64_t epoch = txn_snapshot(t).epoch, block = table->root.top.block;
    pthread_mutex_lock(&cache->mutex);
    if (cache->set && cache->epoch == epoch && cache->block == block)
        *out = retain(cache->set);
    pthread_mutex_unlock(&cache->mutex);
    if (*out)
        return TRIVET_OK;

    TRY(read_rules(t, functions, out, err));
    pthread_mutex_lock(&cache->mutex);
    rules_release(cache->set);
    cache->set = retain(*out);
    cache->epoch = epoch;
    cache->block = block;
    pthread_mutex_unlock(&cache->mutex);
    return TRIVET_OK;
}
