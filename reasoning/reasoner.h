/* The insides of a reasoner, for the files of reasoning/.
 *
 * A fact is passed around as a quad. Unless it is said otherwise, its graph holds the number of the
 * rule that has just concluded it, or 0. */
#ifndef REASONING_REASONER_H
#define REASONING_REASONER_H

#include "reasoning/reasoning.h"
#include "sparql/algebra/var_set.h"
#include "sparql/exec/prepared.h"
#include "sparql/update/quad_queue.h"
#include "store/catalog.h"
#include "store/tree/cursor.h"

/* The conclusions of the first stratum are stored apart from those of later ones, so that its rules
 * can leave those out. A fact that follows in both layers is in the first. */
typedef struct {
    term_id inferred, auxiliary; /* Its graphs. */
    graph_scope concluded;       /* Those two. */
    graph_scope facts;           /* All that its rules read. */
} layer;

enum { FIRST_LAYER, LATER_LAYER, LAYERS };

/* Whether the store has a match for a rule's first atom. */
typedef enum { FIRST_ATOM_UNKNOWN, FIRST_ATOM_MATCHED, FIRST_ATOM_UNMATCHED } first_atom_state;

struct reasoner {
    eval_settings settings;
    rule_set *rules;
    plan_cache *plans; /* NULL until it is needed. */
    graph_scope asserted, concluded;
    layer layers[LAYERS];
    cursor *cursors[ORDER_GSPO]; /* Each is opened when it is first needed, and sees every graph. */
    arena query_memory;          /* For the pattern that is being evaluated. */
    arena results;               /* For lists of derivations. */
    uint64_t limit;              /* Of conclusions. */
    uint64_t derivations, derivations_max; /* Repeats included. */
    /* Earlier writes have been allowed this work, so it is not refused for coming at once. */
    bool is_redoing;
    size_t batches_max; /* The work after which a query gives up; 0: it never does. */

    quad_queue changed; /* The new or lost facts that may make a constraint match. */
    bool changed_all;   /* Those are not known, as the conclusions were worked out anew. */
    quad_queue deletions;

    first_atom_state first_atoms[]; /* For each rule. */
};

static inline const layer *
layer_of(const reasoner *r, unsigned stratum)
{
    return &r->layers[stratum > 0 && r->rules->strata > 1 ? LATER_LAYER : FIRST_LAYER];
}

/* About the work of finding all conclusions. */
static inline size_t
batches_to_start_anew(const reasoner *r)
{
    enum { LEAST_BATCHES = 1024, FACTS_PER_BATCH = 64 };
    return LEAST_BATCHES + catalog_totals(r->settings.txn).keys / FACTS_PER_BATCH;
}

/* For when the store may have gained facts. */
static inline void
forget_first_atoms(reasoner *r)
{
    for (size_t i = 0; i < r->rules->count; i++)
        r->first_atoms[i] = FIRST_ATOM_UNKNOWN;
}

/* stored_rules.c */

/* Gives NULL if the snapshot has no rules. */
trivet_status rules_acquire(txn *t, const function_registry *functions, rule_set **out,
                            trivet_error *err);
void rules_release(rule_set *set);
/* Gives the rules as rules_acquire would. */
trivet_status rules_store(txn *t, const function_registry *functions, const rule_choice *choice,
                          const watch *w, rule_set **out, trivet_error *err);

/* The shared memory of reasoning_index. */
typedef struct {
    pthread_mutex_t mutex;
    rule_set *set;
    uint64_t epoch, block; /* Of the table that it was read from. */
} rule_cache;

/* change_log.c */

typedef struct {
    uint64_t removed, added;
} change_count;

/* The quads that were added or removed since the last catching up, and perhaps some that a rollback
 * has undone. It is the pending memory of reasoning_index. */
typedef struct {
    eval_settings settings;
    quad_queue quads;
    change_count in_default_graph, in_all_graphs;
} change_log;

void change_log_clear(change_log *log);

/* facts.c */

typedef struct {
    quad_consumer consume;
    void *context;
} fact_sink;

static inline uint64_t
conclusion_count(const reasoner *r)
{
    store_totals totals = catalog_totals(r->settings.txn);
    return totals.inferred + totals.auxiliary;
}

/* Sorts by predicate, subject and object. Returns how many are left. */
size_t facts_sort_distinct(quad *facts, size_t count);
/* The same, and keeps those that the scope has, or else those that it lacks. Threads may call it at
 * once. */
trivet_status facts_keep(const reasoner *r, const graph_scope *scope, bool present, quad *facts,
                         size_t *count, trivet_error *err);
/* Sets the fact's graph to one in which the rules see it. */
trivet_status fact_locate(reasoner *r, quad *fact, bool *found, trivet_error *err);
/* Counts up to two quads of any graph that match a triple, in which ID_NONE stands for any term.
 * The first takes its place. */
trivet_status facts_find(reasoner *r, quad *pattern, size_t *matches, trivet_error *err);
/* Whether all such quads pass a test. */
trivet_status facts_all_pass(reasoner *r, const quad *pattern,
                             bool (*test)(const void *context, const quad *match),
                             const void *context, bool *out, trivet_error *err);

/* Hands over a layer's facts in the order of an index, many at a time, with 0 for their graphs.
 * Unless the predicate is ID_NONE, only those that have it, and the index must start with the
 * predicate. */
trivet_status facts_scan(reasoner *r, const layer *in, index_order order, term_id predicate,
                         fact_sink sink, trivet_error *err);

/* FACTS_ADD_NEW is for facts as facts_keep leaves those that the store lacks. */
typedef enum { FACTS_REMOVE, FACTS_ADD, FACTS_ADD_NEW } fact_change;

/* Adds or removes conclusions. The array is used as scratch space. */
trivet_status facts_write(reasoner *r, const layer *in, quad *facts, size_t count,
                          fact_change change, trivet_error *err);
trivet_status facts_remove_if_concluded(reasoner *r, const layer *in, const quad *facts,
                                        size_t count, trivet_error *err);
/* As atom_rows needs them. */
void facts_sort_by_predicate(quad *facts, size_t count);
/* How many facts in a row have the predicate of the first, which must be there. */
size_t facts_count_first_predicate(const quad *facts, size_t count);

/* plan_cache.c */

/* The plan of a conjunctive rule with a few rows for an atom of its head or its body, or NULL if
 * the query should be planned on its own. An atom must always come with the same columns. */
trivet_status plan_cache_find(reasoner *r, const rule *of, const atom *a, var_list columns,
                              const prepared_plan **out, trivet_error *err);
void plan_cache_release(reasoner *r);
void plan_cache_free(plan_cache *cache);

/* atom_rows.c */

typedef struct {
    const quad *facts; /* Sorted by predicate. */
    size_t count;
    const fact_set *skipped_links; /* Predicates that a transitive rule passes over, or NULL. */
    bool may_be_absent;            /* They count as premises even if the store lacks them. */
} fact_batch;

/* A VALUES pattern with the facts that match one of a rule's atoms, be it in the body or the head.
 * Gives NULL if there are none, or if lookups show that the rule cannot match with them. */
trivet_status atom_rows(reasoner *r, const rule *of, const atom *a, fact_batch given, algebra **out,
                        trivet_error *err);
/* False if lookups show that the rule has no solution at all. */
trivet_status rule_may_match(reasoner *r, const rule *of, bool *out, trivet_error *err);
/* Whether a solution may have had lost facts, which the store need not have, for two atoms. */
trivet_status rule_may_join_lost(reasoner *r, const rule *of, const fact_set *lost, bool *out,
                                 trivet_error *err);

/* query.c */

typedef struct {
    const rule *rule;
    const algebra *pattern; /* NULL is a failure to allocate it. */
    var_list columns;
    batch_visitor visit;
    void *context;
    /* These allow plans that may give up. The next plan then visits some solutions again. */
    const atom *atom; /* If set, the pattern only joins the rule with rows for this atom, */
    algebra *rows;    /* which are this VALUES. */
    bool may_split;   /* It may run for each axiom, as it is the body with any `atom` replaced. */
} rule_query;

/* A visitor's TRIVET_DONE is passed on. That is also the result of passing r->batches_max. */
trivet_status rule_query_run(reasoner *r, const rule_query *q, trivet_error *err);

/* evaluate.c. Each evaluation ends by freeing query_memory. One that gives up returns TRIVET_DONE.
 */

/* A NULL pattern is a failure to allocate it. A visitor's TRIVET_DONE is passed on. */
trivet_status rule_solve(reasoner *r, const rule *of, const algebra *pattern, var_list columns,
                         batch_visitor visit, void *context, trivet_error *err);

/* The same, for the solutions of the body that conclude one of the rows of an atom of the head.
 * Some may be visited twice. */
trivet_status rule_solve_backward(reasoner *r, const rule *of, const atom *head, algebra *rows,
                                  var_list columns, batch_visitor visit, void *context,
                                  trivet_error *err);

/* Hands over the conclusions for each solution of the pattern, repeats included. TRIVET_DONE says
 * that it stopped early, because the sink said so or too many computed terms were waiting. */
trivet_status rule_fire(reasoner *r, const rule *of, const algebra *pattern, fact_sink sink,
                        trivet_error *err);
/* The same, for a form of the rule's body, with the rows in place of a required atom, if one is
 * given. A kept plan is of the plain body, so it may also find what body_without_aliases leaves
 * out. */
trivet_status rule_fire_on_rows(reasoner *r, const rule *of, algebra *body, const atom *a,
                                algebra *rows, fact_sink sink, trivet_error *err);
/* The solutions of a body in which a guard matches one of the rows. */
algebra *guard_pattern(reasoner *r, const guard *g, algebra *rows, algebra *body);
/* The solutions of a body that conclude one of the rows, which are of an atom of the head. */
algebra *head_pattern(reasoner *r, const rule *of, algebra *rows, algebra *body);
/* Hands over those of the facts that the rule concludes from the store. */
trivet_status rule_rederive(reasoner *r, const rule *of, fact_batch given, fact_sink sink,
                            trivet_error *err);

/* The fact that an atom stands for in one solution. A variable may leave it ID_NONE. */
static inline quad
atom_fill(const atom *a, var_list columns, const batch *rows, size_t row)
{
    quad fact = {{a->ids[SUBJECT], a->ids[PREDICATE], a->ids[OBJECT]}};
    for (unsigned at = 0; at < GRAPH; at++)
        if (!fact.at[at])
            fact.at[at] = rows->columns[var_set_rank(columns, atom_variable(a, at))][row];
    return fact;
}

/* collector.c */

/* Keeps the facts that the store lacks, until no query is reading it and they can be written. */
typedef struct {
    reasoner *reasoner;
    unsigned stratum;
    quad *unchecked;
    size_t count, capacity;
    quad_queue found;
    bool has_few_repeats; /* In `found`, when it was last full. */
} collector;

collector collector_start(reasoner *r, unsigned stratum);
/* A quad_consumer. TRIVET_DONE asks for collector_write, as it has found more than the limit. */
trivet_status collector_add(void *self, quad *facts, size_t count, trivet_error *err);
/* Writes the new facts as conclusions, and first shows them to the sink. */
trivet_status collector_write(collector *c, fact_sink sink, trivet_error *err);
void collector_free(collector *c);
/* TRIVET_LIMIT if the store may not have that many more conclusions, which the rule has found. */
trivet_status require_room(const reasoner *r, uint64_t more, const rule *by, trivet_error *err);

/* transitive.c */

/* Collects the transitive closure of a predicate. */
trivet_status collect_closure(collector *c, const rule *by, term_id predicate, trivet_error *err);

/* equivalence.c */

/* Reads the least names that a name is linked to, with a cursor on PSO. The ids of nodes are below
 * all others. */
trivet_status read_least_names(cursor *pso, term_id link, term_id name, term_id *out, size_t most,
                               size_t *count, trivet_error *err);
/* Takes the place of firing on each atom in turn, for a rule that has an `equivalence`. The facts
 * are sorted by predicate; NULL stands for all. */
trivet_status fire_through_representatives(reasoner *r, const rule *of, quad *facts, size_t count,
                                           fact_sink sink, trivet_error *err);

/* inheritance.c */

enum { HASH_BUCKETS = 32 };

/* What a rule has done in one round, which it starts with zeroes. */
typedef struct {
    uint64_t derivations;
    uint32_t highest_hashes[HASH_BUCKETS]; /* These tell about how many conclusions are distinct. */
    bool takes_samples;
} inheritance_work;

/* Takes the place of rule_fire_on_rows, for a rule that has an `inheritance`. */
trivet_status collect_inherited(collector *c, const rule *of, const atom *a, algebra *rows,
                                inheritance_work *work, trivet_error *err);

/* lookahead.c */

/* Collects some of the conclusions that later rounds would find from the delta. */
trivet_status collect_ahead(collector *c, quad_queue *delta, trivet_error *err);

/* aliases.c */

/* The rule's body, without solutions whose conclusions the rules of equality copy from others.
 * The variables of `given`, which may be NULL, can still be any name. */
trivet_status body_without_aliases(reasoner *r, const rule *of, const atom *given, algebra **out,
                                   trivet_error *err);

/* saturate.c */

/* Applies the rules of a stratum until nothing new follows. `seeds` has the facts whose
 * consequences may be missing; NULL stands for all. The new conclusions are added to `gained`,
 * unless that is NULL. */
trivet_status saturate(reasoner *r, unsigned stratum, const quad_queue *seeds, quad_queue *gained,
                       trivet_error *err);

/* support.c */

/* A suspect that is known to be true stays in its set, with this in the place of its graph. */
enum { SUSPECT_CLEARED = 1 };

/* Clears suspects of the first stratum. *is_complete says that the others do not follow. A suspect
 * that the store lacks supports no other, so if one is cleared, it must be written and this called
 * again. */
trivet_status clear_supported(reasoner *r, fact_set *suspects, bool *is_complete,
                              trivet_error *err);

/* retract.c */

/* Removes the conclusions of a stratum that no longer follow, given the facts that have been gained
 * and lost. It leaves in `lost` the facts that it has removed too, and adds to `gained` those that
 * follow in one step again. TRIVET_DONE says that starting anew would be cheaper, and that the
 * conclusions are wrong until then. */
trivet_status retract(reasoner *r, unsigned stratum, quad_queue *gained, fact_set *lost,
                      trivet_error *err);

/* proof_hints.c. A hint is a VALUES pattern, to be joined with the body of a rule for the fact. */

/* For a transitive rule: the middle of a shortest chain of asserted links, or else NULL. */
trivet_status hint_at_chain(reasoner *r, const rule *of, const quad *fact, algebra **out,
                            trivet_error *err);
/* For a transitive rule: the nodes next to the fact's ends, from which other links may lead on. */
trivet_status hint_at_neighbours(reasoner *r, const rule *of, const quad *fact, algebra **out,
                                 trivet_error *err);
/* For a rule with an `equivalence`: the names under which the fact is asserted, to copy it from.
 * Gives NULL if there are none, or if there are few names to choose from anyway. */
trivet_status hint_at_sources(reasoner *r, const rule *of, const quad *fact, size_t few,
                              algebra **out, trivet_error *err);

/* prover.c */

typedef trivet_status (*instance_visitor)(void *context, const derivation *found,
                                          trivet_error *err);
/* Visits the derivation that each solution of a rule's pattern stands for, without its conclusion.
 * The visitor's TRIVET_DONE is passed on. */
trivet_status rule_each_instance(reasoner *r, const rule *of, const algebra *pattern,
                                 instance_visitor visit, void *context, trivet_error *err);

typedef struct {
    size_t instances; /* The most that it considers for one fact and one rule. */
    size_t facts;     /* The most for which it looks for any. */
    size_t hints;     /* The most for which it takes hints, as each may read a whole closure. */
    bool skips_guarded_rules;
} proof_limits;

/* Searches backwards from conclusions to asserted facts, and remembers what it has found. */
typedef struct prover prover;

trivet_status prover_open(reasoner *r, proof_limits limits, prover **out, trivet_error *err);
/* The fact is one that the store has. */
trivet_status prover_prove(prover *p, const quad *fact, bool *proved, trivet_error *err);
/* Whether a limit has kept it from a derivation. */
bool prover_was_limited(const prover *p);
/* Lists the derivation by which the fact was proved, or else any that was found for it. With
 * `whole`, those of its premises come before it, unless they have been listed. */
trivet_status prover_list(prover *p, const quad *fact, bool whole, derivation_list *out,
                          trivet_error *err);
void prover_close(prover *p);
trivet_status derivation_list_add(reasoner *r, derivation_list *list, derivation d,
                                  trivet_error *err);

#endif
