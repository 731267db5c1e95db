/* A proof, with its terms spelled out, and the report of it for people and as JSON. */
#include <stdio.h>

#include "api/reasoning.h"
#include "base/escape.h"
#include "base/json.h"
#include "rdf/token.h"
#include "rdf/write_term.h"
#include "store/dictionary/dictionary.h"

struct trivet_proof {
    arena arena;
    trivet_proof_step *steps;
    size_t count, capacity;
    bool has_more;
    prefix_map *prefixes;
    buffer report;
};

typedef struct {
    trivet_proof *proof;
    dictionary_reader *terms;
    fact_set facts; /* Numbered as the steps are, apart from the contradictions at the end. */
} proof_builder;

static trivet_status
add_step(proof_builder *b, derivation d, trivet_error *err)
{
    trivet_proof *p = b->proof;
    size_t *premises = arena_array(&p->arena, size_t, d.premise_count);
    for (size_t i = 0; premises && i < d.premise_count; i++) {
        if (fact_set_find(&b->facts, &d.premises[i]) == FACT_ABSENT)
            TRY(add_step(b, (derivation){.conclusion = d.premises[i]}, err));
        premises[i] = fact_set_find(&b->facts, &d.premises[i]);
    }
    trivet_proof_step step = {.premises = premises, .premise_count = d.premise_count};
    step.rule = d.rule ? arena_span(&p->arena, span_of(d.rule)).data : NULL;
    TRY(dictionary_read(b->terms, d.conclusion.at,
                        graph_is_named(d.conclusion.at[GRAPH]) ? QUAD_WIDTH : GRAPH, step.quad,
                        err));
    for (unsigned at = 0; at < QUAD_WIDTH; at++) {
        const term *copy = term_copy(&p->arena, &step.quad[at]);
        step.quad[at] = copy ? *copy : step.quad[at];
    }
    dictionary_reader_release(b->terms);
    if (p->arena.failed ||
        !arena_grow(&p->arena, &p->steps, &p->capacity, p->count + 1, sizeof step))
        return out_of_memory(p->arena.budget, err);
    p->steps[p->count++] = step;
    return d.conclusion.at[SUBJECT] ? fact_set_add(&b->facts, &d.conclusion, NULL, err) : TRIVET_OK;
}

static void
add_prefix(void *context, span name, span iri, bool ambiguous)
{
    trivet_proof *p = context;
    p->arena.failed |= !ambiguous && !prefix_map_add(p->prefixes, name, iri);
}

static trivet_status
build(proof_builder *b, txn *t, derivation_list steps, trivet_error *err)
{
    trivet_proof *p = b->proof;
    if (!(p->prefixes = prefix_map_new(p->arena.budget)))
        return out_of_memory(p->arena.budget, err);
    TRY(each_known_prefix(t, add_prefix, p, err));
    add_prefix(p, SPAN("aux"), SPAN(AUXILIARY_NS), false);
    TRY(dictionary_reader_open(txn_dictionary(t), p->arena.budget, &b->terms, err));
    for (size_t i = 0; i < steps.count; i++)
        TRY(add_step(b, steps.items[i], err));
    return p->arena.failed ? out_of_memory(p->arena.budget, err) : TRIVET_OK;
}

trivet_status
proof_new(txn *t, budget *b, derivation_list steps, trivet_proof **out, trivet_error *err)
{
    proof_builder builder = {mem_alloc(NULL, sizeof **out), .facts.budget = b};
    if (!builder.proof)
        return out_of_memory(NULL, err);
    *builder.proof =
        (trivet_proof){.arena.budget = b, .has_more = steps.left_out, .report.budget = b};
    trivet_status status = build(&builder, t, steps, err);
    dictionary_reader_close(builder.terms);
    fact_set_free(&builder.facts);
    if (status == TRIVET_OK)
        *out = builder.proof;
    else
        trivet_proof_free(builder.proof);
    return status;
}

const trivet_proof_step *
trivet_proof_get_step(const trivet_proof *p, size_t index)
{
    return index < p->count ? &p->steps[index] : NULL;
}

void
trivet_proof_free(trivet_proof *p)
{
    if (!p)
        return;
    prefix_map_free(p->prefixes);
    buffer_free(&p->report);
    arena_free(&p->arena);
    mem_free(p);
}

/* Reports */

void
proof_put_triple(const trivet_proof *p, size_t step, buffer *out)
{
    const term *triple = p->steps[step].quad, type = term_iri(SPAN(RDF_NS "type"));
    for (unsigned at = 0; at < GRAPH; at++) {
        buffer_puts(out, at ? " " : "");
        if (at == PREDICATE && term_equal(&triple[at], &type))
            buffer_put(out, 'a');
        else
            write_turtle_term(out, &triple[at], p->prefixes);
    }
}

void
proof_put_premises(const trivet_proof *p, size_t step, buffer *out)
{
    for (size_t i = 0; i < p->steps[step].premise_count; i++) {
        buffer_puts(out, i ? " . " : "");
        proof_put_triple(p, p->steps[step].premises[i], out);
    }
}

static void
put_statement(const trivet_proof *p, size_t step, buffer *out)
{
    if (p->steps[step].quad[SUBJECT].kind)
        proof_put_triple(p, step, out);
    else
        buffer_puts(out, "a contradiction");
}

static void
put_reason(const trivet_proof *p, const trivet_proof_step *step, buffer *out)
{
    if (!step->rule) {
        buffer_puts(out, step->quad[GRAPH].kind ? "asserted in " : "asserted");
        write_turtle_term(out, &step->quad[GRAPH], p->prefixes);
        return;
    }
    buffer_printf(out, "by %s", step->rule);
    for (size_t i = 0; i < step->premise_count; i++)
        buffer_printf(out, "%s%zu", i ? ", " : " from ", step->premises[i] + 1);
}

/* The reasons line up, except after a long triple. */
static void
put_text(const trivet_proof *p, buffer *out)
{
    enum { ALIGNED_MAX = 72 };
    buffer line = {.budget = out->budget};
    size_t width = 0;
    int digits = snprintf(NULL, 0, "%zu", p->count);
    for (size_t i = 0; i < p->count; i++, line.size = 0) {
        put_statement(p, i, &line);
        size_t length = utf8_length(buffer_span(&line));
        width = length <= ALIGNED_MAX ? MAX(width, length) : width;
    }
    for (size_t i = 0; i < p->count; i++, line.size = 0) {
        put_statement(p, i, &line);
        buffer_printf(&line, "%*s  ", (int)(width - MIN(width, utf8_length(buffer_span(&line)))),
                      "");
        put_reason(p, &p->steps[i], &line);
        buffer_printf(out, "%*zu. ", digits, i + 1);
        escape_terminal(out, buffer_span(&line));
        buffer_put(out, '\n');
    }
    out->failed |= line.failed;
    buffer_free(&line);
}

static void
put_json(const trivet_proof *p, json_output *j)
{
    static const char *const names[] = {"subject", "predicate", "object", "graph"};
    buffer text = {.budget = j->out->budget};
    json_begin_object(j, NULL);
    json_begin_array(j, "steps");
    for (size_t i = 0; i < p->count; i++) {
        const trivet_proof_step *step = &p->steps[i];
        json_begin_object(j, NULL);
        for (unsigned at = 0; at < QUAD_WIDTH && step->quad[at].kind; at++, text.size = 0) {
            write_ntriples_term(&text, &step->quad[at]);
            json_put_text(j, names[at], buffer_span(&text));
        }
        if (step->rule) {
            json_put_text(j, "rule", span_of(step->rule));
            json_begin_array(j, "premises");
            for (size_t k = 0; k < step->premise_count; k++)
                json_put_count(j, NULL, step->premises[k]);
            json_end_array(j);
        }
        json_end_object(j);
    }
    json_end_array(j);
    if (p->has_more)
        json_put_bool(j, "more", true);
    json_end_object(j);
    buffer_put(j->out, '\n');
    j->out->failed |= text.failed;
    buffer_free(&text);
}

const char *
trivet_proof_report(trivet_proof *p, const trivet_write_options *options)
{
    buffer_free(&p->report);
    if (options && options->format == TRIVET_FORMAT_JSON)
        put_json(p, &(json_output){.out = &p->report});
    else
        put_text(p, &p->report);
    return buffer_string(&p->report);
}
