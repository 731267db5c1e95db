/* Setting a store's rules, keeping their conclusions up, and asking for proofs. */
#include "api/reasoning.h"

#include <stdio.h>

#include "api/functions.h"
#include "rdf/token.h"
#include "store/dictionary/dictionary.h"
#include "store/maintenance/maintenance.h"

/* Rules */

static trivet_status
choose_sources(const trivet_rule_source *given, size_t count, arena *a, rule_choice *out,
               trivet_error *err)
{
    trivet_rule_source *sources = arena_copy(a, given, count * sizeof *given);
    if (!sources)
        return out_of_memory(a->budget, err);
    for (size_t i = 0; i < count; i++) {
        sources[i].name = sources[i].name ? sources[i].name : "rules";
        if (utf8_find_invalid(span_of(sources[i].name)))
            return error_set(err, TRIVET_INVALID, "the name of a file of rules must be UTF-8");
        if (!sources[i].text.data && !(sources[i].text = built_in_rules(sources[i].name)).data)
            return error_set(err, TRIVET_NOT_FOUND,
                             "no standard rules are named '%.100s'; there are rdfs and owl-rl",
                             sources[i].name);
    }
    out->sources = sources;
    out->count = count;
    return TRIVET_OK;
}

trivet_status
trivet_store_set_rules(trivet_store *s, const trivet_rule_source *sources, size_t count,
                       uint64_t max_conclusions, const trivet_run_options *options,
                       trivet_error *err)
{
    trivet_run_options given = options ? *options : (trivet_run_options){0};
    rule_choice choice = {.all_graphs = given.union_default_graph,
                          .max_conclusions = max_conclusions};
    request_run run;
    txn_use use;
    trivet_status status = request_run_start(&run, s, NULL, &given, err);
    if (status == TRIVET_OK)
        status = choose_sources(sources, count, &run.arena, &choice, err);
    if (status == TRIVET_OK)
        status = txn_use_for_writing(s, given.txn, &run.watch, &use, err);
    if (status == TRIVET_OK) {
        run.settings.txn = use.txn;
        status = txn_use_end_writing(
            &use, reasoning_set_rules(&run.settings, &built_in_functions, &choice, err), err);
    }
    request_run_free(&run);
    return status;
}

/* Notes */

static trivet_status
add_note(reasoning_notes *notes, const trivet_proof *proof, trivet_error *err)
{
    size_t last = 0;
    while (trivet_proof_get_step(proof, last + 1))
        last++;
    const trivet_proof_step *step = trivet_proof_get_step(proof, last);
    buffer text = {0};
    if (step->quad[SUBJECT].kind) {
        proof_put_triple(proof, last, &text);
        buffer_printf(&text, " is inferred, so it stays: it follows by %s%s",
                      step->rule ? step->rule : "the rules", step->premise_count ? " from " : "");
    } else {
        buffer_printf(&text, "a contradiction, by %s%s", step->rule,
                      step->premise_count ? ": " : "");
    }
    proof_put_premises(proof, last, &text);
    const char *message = buffer_string(&text);
    if (message)
        error_describe(&notes->items[notes->count++], TRIVET_OK, "%s", message);
    buffer_free(&text);
    return message ? TRIVET_OK : out_of_memory(NULL, err);
}

static trivet_status
add_notes(const eval_settings *settings, derivation_list found, reasoning_notes *notes,
          trivet_error *err)
{
    for (size_t i = 0; i < found.count; i++) {
        trivet_proof *proof;
        TRY(proof_new(settings->txn, settings->budget,
                      (derivation_list){&found.items[i], .count = 1}, &proof, err));
        trivet_status status = add_note(notes, proof, err);
        trivet_proof_free(proof);
        TRY(status);
    }
    return TRIVET_OK;
}

static trivet_status
write_notes(reasoner *r, const eval_settings *settings, reasoning_notes *notes, trivet_error *err)
{
    derivation_list undeleted = {0}, contradictions = {0};
    TRY(reasoner_find_undeleted(r, NOTES_OF_A_KIND, &undeleted, err));
    TRY(add_notes(settings, undeleted, notes, err));
    if (undeleted.left_out)
        error_describe(&notes->items[notes->count++], TRIVET_OK,
                       "and %llu more of the deleted triples %s inferred",
                       (unsigned long long)undeleted.left_out,
                       undeleted.left_out == 1 ? "is" : "are");
    TRY(reasoner_find_contradictions(r, NOTES_OF_A_KIND, &contradictions, err));
    TRY(add_notes(settings, contradictions, notes, err));
    if (contradictions.left_out)
        error_describe(&notes->items[notes->count++], TRIVET_OK,
                       "there are more contradictions, which 'trivet reason' lists");
    return TRIVET_OK;
}

trivet_status
reasoning_end_write(reasoner *r, const eval_settings *settings, trivet_status outcome,
                    reasoning_notes *notes, trivet_error *err)
{
    if (notes)
        notes->count = 0;
    if (r && outcome == TRIVET_OK)
        outcome = reasoner_catch_up(r, err);
    if (r && outcome == TRIVET_OK && notes)
        outcome = write_notes(r, settings, notes, err);
    reasoner_close(r);
    return outcome;
}

/* Reading */

/* The reasoner is NULL if the store has no rules. */
typedef trivet_status (*reasoner_action)(void *context, reasoner *r, const eval_settings *settings,
                                         trivet_error *err);

static trivet_status
with_reasoner(trivet_store *s, const trivet_run_options *options, reasoner_action act,
              void *context, trivet_error *err)
{
    trivet_run_options given = options ? *options : (trivet_run_options){0};
    request_run run;
    txn_use use = {0};
    reasoner *r = NULL;
    trivet_status status = request_run_start(&run, s, NULL, &given, err);
    if (status == TRIVET_OK)
        status = txn_use_for_reading(s, given.txn, &use, err);
    run.settings.txn = use.txn;
    if (status == TRIVET_OK)
        status = reasoner_open(&run.settings, &built_in_functions, &r, err);
    if (status == TRIVET_OK)
        status = act(context, r, &run.settings, err);
    reasoner_close(r);
    txn_use_end_reading(&use);
    request_run_free(&run);
    return status;
}

static trivet_status
get_stats(void *context, reasoner *r, const eval_settings *settings, trivet_error *err)
{
    (void)err;
    trivet_reasoning_stats *out = context;
    *out = (trivet_reasoning_stats){0};
    if (!r)
        return TRIVET_OK;
    const rule_set *rules = reasoner_rules(r);
    *out = (trivet_reasoning_stats){rules->request_count, catalog_totals(settings->txn).inferred,
                                    reasoner_limit(r), .union_default_graph = rules->all_graphs};
    snprintf(out->sources, sizeof out->sources, "%s", rules->sources);
    char *cut = (char *)utf8_find_invalid(span_of(out->sources));
    if (cut)
        *cut = '\0';
    return TRIVET_OK;
}

trivet_status
trivet_store_get_reasoning(trivet_store *s, trivet_reasoning_stats *out, trivet_error *err)
{
    return with_reasoner(s, NULL, get_stats, out, err);
}

static trivet_status
check_in_copy(void *context, reasoner *r, const eval_settings *settings, trivet_error *err)
{
    (void)context;
    if (!r)
        return TRIVET_OK;
    trivet_store *copy;
    trivet_store_options opening = {.memory = budget_available(settings->budget) / 4 + 1};
    TRY(trivet_store_open(NULL, &opening, &copy, err));
    eval_settings in_copy = *settings;
    in_copy.txn = NULL;
    reasoner *checker = NULL;
    trivet_status status = txn_begin_write(copy->store, settings->watch, &in_copy.txn, err);
    if (status == TRIVET_OK)
        status = store_copy_snapshot(settings->txn, in_copy.txn, settings->watch, err);
    if (status == TRIVET_OK)
        status = reasoner_open(&in_copy, &built_in_functions, &checker, err);
    if (status == TRIVET_OK)
        status = reasoner_check(checker, err);
    reasoner_close(checker);
    txn_free(in_copy.txn);
    trivet_store_close(copy);
    return status;
}

trivet_status
check_conclusions(trivet_store *s, trivet_interrupt *interrupt, trivet_error *err)
{
    return with_reasoner(s, &(trivet_run_options){.interrupt = interrupt}, check_in_copy, NULL,
                         err);
}

/* Proofs */

typedef struct {
    trivet_store *store;
    term *triple[GRAPH];
    size_t most;
    bool has_more;
    trivet_proof **out;
} proof_job;

static trivet_status
prove_triple(void *context, reasoner *r, const eval_settings *settings, trivet_error *err)
{
    const proof_job *job = context;
    if (!r)
        return error_set(err, TRIVET_INVALID,
                         "the store has no rules, so all its triples are asserted");
    quad fact = {0};
    for (unsigned at = 0; at < GRAPH; at++) {
        if (job->triple[at]->kind == TRIVET_BLANK)
            fact.at[at] = id_from_blank_label(job->triple[at]->text);
        else
            TRY(dictionary_find(txn_dictionary(settings->txn), job->triple[at], &fact.at[at], err));
    }
    derivation_list steps = {0};
    trivet_status status = reasoner_prove(r, &fact, 1, &steps, err);
    if (status == TRIVET_NOT_FOUND)
        return error_set(err, status, "that triple is neither asserted in %s graph nor inferred",
                         reasoner_rules(r)->all_graphs ? "any" : "the default");
    return status == TRIVET_OK ? proof_new(settings->txn, &job->store->budget, steps, job->out, err)
                               : status;
}

trivet_status
trivet_why(trivet_store *s, const char *subject, const char *predicate, const char *object,
           const trivet_run_options *options, trivet_proof **out, trivet_error *err)
{
    const char *texts[] = {subject, strcmp(predicate, "a") == 0 ? "<" RDF_NS "type>" : predicate,
                           object};
    proof_job job = {s, .out = out};
    trivet_status status = TRIVET_OK;
    *out = NULL;
    for (unsigned at = 0; at < GRAPH && status == TRIVET_OK; at++)
        status = parse_term_text(texts[at], NULL, s, &job.triple[at], err);
    if (status == TRIVET_OK)
        status = with_reasoner(s, options, prove_triple, &job, err);
    for (unsigned at = 0; at < GRAPH; at++)
        mem_free(job.triple[at]);
    return status;
}

static trivet_status
prove_contradictions(void *context, reasoner *r, const eval_settings *settings, trivet_error *err)
{
    proof_job *job = context;
    derivation_list steps = {0};
    if (r)
        TRY(reasoner_prove_contradictions(r, job->most, &steps, err));
    job->has_more = steps.left_out;
    return proof_new(settings->txn, &job->store->budget, steps, job->out, err);
}

trivet_status
trivet_contradictions(trivet_store *s, size_t most, const trivet_run_options *options,
                      trivet_proof **out, bool *has_more, trivet_error *err)
{
    proof_job job = {s, .most = most, .out = out};
    *out = NULL;
    TRY(with_reasoner(s, options, prove_contradictions, &job, err));
    if (has_more)
        *has_more = job.has_more;
    return TRIVET_OK;
}
