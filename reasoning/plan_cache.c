/* A small change runs many queries, each of which joins a few facts with the rest of a rule.
 * Planning one takes longer than running it, so their plans are kept from commit to commit. */
#include "reasoning/reasoner.h"
#include "sparql/plan/costs.h"

enum {
    CACHE_BYTES = 4 << 20,
    TYPICAL_ROWS = 2,
    /* The estimates are out of date once the store has grown or shrunk by this share or by so many
     * quads. Its contents may also shift while its size stays, so plans are run only so often. */
    DRIFT_SHARE = 8,
    DRIFT_MAX = 4096,
    RUNS_MAX = 1 << 16,
};

typedef struct {
    bool is_planned, is_usable;
    prepared_plan plan;
} cache_entry;

struct plan_cache {
    budget budget;
    arena arena;
    uint64_t quads, runs;  /* The store's size when the cache was emptied, and its uses since. */
    cache_entry **entries; /* By the number of the rule: one for each atom of its head and body. */
};

void
plan_cache_free(plan_cache *cache)
{
    if (cache)
        arena_free(&cache->arena);
    mem_free(cache);
}

/* Transactions share a rule set, so one takes its cache away while it uses it. */
static bool
take_cache(reasoner *r)
{
    if (r->plans || (r->plans = atomic_exchange(&r->rules->plans, NULL)))
        return true;
    if (!(r->plans = mem_calloc(NULL, 1, sizeof *r->plans)))
        return false;
    r->plans->budget.limit = CACHE_BYTES;
    r->plans->arena.budget = &r->plans->budget;
    return true;
}

void
plan_cache_release(reasoner *r)
{
    if (r->plans)
        plan_cache_free(atomic_exchange(&r->rules->plans, r->plans));
}

/* Empties the cache if it is out of date. */
static void
count_use(plan_cache *cache, uint64_t quads)
{
    uint64_t drift = MAX(quads, cache->quads) - MIN(quads, cache->quads);
    if (drift <= MIN(cache->quads / DRIFT_SHARE, DRIFT_MAX) && ++cache->runs <= RUNS_MAX)
        return;
    arena_free(&cache->arena);
    cache->entries = NULL;
    cache->quads = quads;
    cache->runs = 0;
}

/* NULL if the cache is full. */
static cache_entry *
entry_of(plan_cache *cache, const rule_set *set, const rule *of, const atom *a)
{
    if (!cache->entries &&
        !(cache->entries = arena_array(&cache->arena, cache_entry *, set->count)))
        return NULL;
    cache_entry **own = &cache->entries[of->number - 1];
    if (!*own &&
        !(*own = arena_array(&cache->arena, cache_entry, of->head.count + of->required.count)))
        return NULL;
    size_t at = 0;
    while (a !=
           (at < of->head.count ? &of->head.items[at] : &of->required.items[at - of->head.count]))
        at++;
    return *own + at;
}

static trivet_status
prepare(reasoner *r, const rule *of, const atom *a, var_list columns, cache_entry *entry,
        trivet_error *err)
{
    arena *memory = &r->plans->arena;
    inline_data rows = {atom_variables(memory, a, 1), .rows = TYPICAL_ROWS, .is_parameter = true};
    algebra *parameter = pattern_new(memory, (algebra){ALGEBRA_VALUES, .values = rows}, NULL, 0);
    algebra *pattern = pattern_replace_atom(memory, of->body, a, parameter);
    if (pattern == of->body) /* The atom is in the head. */
        pattern = pattern_join(memory, parameter, of->body);
    columns.items = arena_copy(memory, columns.items, columns.count * sizeof *columns.items);
    if (memory->failed)
        return TRIVET_OK;
    eval_settings settings = r->settings;
    settings.threads = 1;
    settings.join = TRIVET_JOIN_INDEX; /* A scan would be slow if its table were to grow. */
    trivet_status status =
        solutions_prepare(of->request, pattern, columns, &settings, memory, &entry->plan, err);
    /* A costlier query repays a plan that is made for its very rows. */
    entry->is_usable = status == TRIVET_OK && entry->plan.plan.root->cost < COST_PLANNING;
    return memory->failed ? TRIVET_OK : status;
}

trivet_status
plan_cache_find(reasoner *r, const rule *of, const atom *a, var_list columns,
                const prepared_plan **out, trivet_error *err)
{
    *out = NULL;
    if (!take_cache(r))
        return out_of_memory(NULL, err);
    count_use(r->plans, catalog_totals(r->settings.txn).keys);
    cache_entry *entry = entry_of(r->plans, r->rules, of, a);
    if (entry && !entry->is_planned) {
        TRY(prepare(r, of, a, columns, entry, err));
        entry->is_planned = true;
    }
    *out = entry && entry->is_usable ? &entry->plan : NULL;
    return TRIVET_OK;
}
