/* Looks at how the patterns of the core fit together: one may point the wrong way, or they may
 * simply never meet. */
#include "sparql/diagnose/diagnoser.h"

/* Directions */

/* Adds or removes the ^ before a predicate. Unlike an exchange of subject and object, that also
 * works after a semicolon and inside a path. */
static text_edits
invert(const diagnoser *d, const term *predicate)
{
    text_edits edits = {0};
    span written = source_of(d, predicate);
    lexeme before = source_lexeme_before(d, written.data);
    if (before.kind == '^')
        edits_replace(&edits, before.text, "");
    else
        edits_replace(&edits, (span){written.data, 0}, "^");
    return edits;
}

/* Exchanges the subject and the object, if the triple is written as three lexemes. */
static text_edits
exchange_ends(diagnoser *d, const term *constant)
{
    text_edits edits = {0};
    span written = source_of(d, constant);
    span triple = written.data ? source_around(d, SOURCE_TRIPLES, written) : written;
    if (!triple.data)
        return edits;
    span subject = source_lexeme_after(d, (span){triple.data, 0}).text;
    span object = source_lexeme_after(d, source_lexeme_after(d, subject).text).text;
    if (object.data + object.size == triple.data + triple.size) {
        edits_replace(&edits, subject, text_printf(d, "%.*s", (int)object.size, object.data));
        edits_replace(&edits, object, text_printf(d, "%.*s", (int)subject.size, subject.data));
    }
    return edits;
}

static void
examine_links(diagnoser *d, const path *route)
{
    predicate_list links = path_predicates(route);
    for (size_t i = 0; links.count > 1 && i < links.count; i++)
        propose(d, (proposal){"backwards",
                              text_printf(d, "In this path, the data has %s the other way round.",
                                          text_of_term(d, links.items[i])),
                              links.items[i], invert(d, links.items[i]), false});
}

/* The one predicate of a triple, or of a path such as :p+; otherwise NULL. */
static const term *
only_predicate(const part *p)
{
    if (p->kind == PART_TRIPLE)
        return p->ends->at[PREDICATE].constant;
    predicate_list links = path_predicates(p->node->path);
    return links.count == 1 ? links.items[0] : NULL;
}

static void
examine_ends(diagnoser *d, selection core, const part *p)
{
    const slot *at = p->ends->at;
    const term *predicate = only_predicate(p);
    const term *anchor = predicate              ? predicate
                         : at[SUBJECT].constant ? at[SUBJECT].constant
                                                : at[OBJECT].constant;
    /* Among several parts only an edit could prove it, and that needs a constant for its place. */
    if (!anchor && !selection_is_single(core))
        return;
    quad_pattern ends = {{at[OBJECT], at[PREDICATE], at[SUBJECT]}};
    part turned = *p;
    turned.ends = &ends;
    core.replaced = p;
    core.replacement =
        p->kind == PART_TRIPLE
            ? node_triple(d, at[OBJECT], at[PREDICATE], at[SUBJECT])
            : node_new(d, (algebra){ALGEBRA_PATH, .path = p->node->path, .ends = ends}, NULL);
    if (probe_run(d, (probe){.pattern = parts_assemble(d, core)}) != PROBE_MATCHES)
        return;

    proposal finding = {"backwards",
                        text_printf(d,
                                    selection_is_single(core)
                                        ? "The data has this the other way round: %s."
                                        : "These match only with one the other way round: %s.",
                                    text_of_part(d, &turned)),
                        anchor, exchange_ends(d, anchor), selection_is_single(core)};
    if (!finding.edits.count && predicate)
        finding.edits = invert(d, predicate);
    propose(d, finding);
}

static bool
excludes(const part *p)
{
    const expr *e = p->condition;
    return p->kind == PART_MINUS ||
           (e && (e->kind == EXPR_NOT || e->kind == EXPR_NOT_EQUAL || e->kind == EXPR_NOT_IN));
}

/* Whether a FILTER computes a number or a tag, which is true unless it is 0 or empty. */
static bool
tests_nothing(const part *p)
{
    const expr *e = p->condition;
    return e && (expr_is_arithmetic(e) || expr_is_part_of_moment(e) || e->kind == EXPR_STRLEN ||
                 e->kind == EXPR_LANG);
}

void
examine_directions(diagnoser *d, selection core)
{
    /* Nearly any wrong value passes these, so an answer would be no evidence. */
    FOR_EACH_PART (p, core)
        if (tests_nothing(p) || (excludes(p) && !d->core_explained))
            return;

    /* An error may come from a triple that is turned round, or from a wrong variable. Nothing tells
     * which, so the finding names both. */
    const char *outer = d->context;
    if (d->core_explained && d->found_count)
        d->context = d->found[d->found_count - 1].finding.message;
    FOR_EACH_PART (p, core) {
        if (p->ends)
            examine_ends(d, core, p);
        if (p->kind == PART_PATH)
            examine_links(d, p->node->path);
    }
    d->context = outer;
}

/* Patterns that never meet */

static part_set
calls_of(selection core)
{
    part_set calls = 0;
    FOR_EACH_PART (p, core)
        calls |= p->kind == PART_CALL ? p->bit : 0;
    return calls;
}

/* A table function stays with the parts that share its variables, so it is not known to match
 * without one of them until examples show that. */
static bool
propose_disjoint(diagnoser *d, selection core, const part *last, var_id shared)
{
    selection rest = selection_without(core, last), binding = {.parts = core.parts};
    rest.set |= calls_of(core);
    FOR_EACH_PART (p, rest)
        if (var_set_has(p->binds, shared))
            binding.set = parts_connected(core.parts, rest.set, p->bit);
    if (!binding.set)
        return false;
    /* A part that links two others may well meet each of them alone. */
    FOR_EACH_PART (p, rest)
        if (!(p->bit & binding.set) && p->kind < PART_CALL &&
            var_set_overlaps(p->binds, last->binds))
            return false;

    const expr *value = expr_of_variable(d, shared);
    selection alone = {.parts = core.parts, .set = last->bit};
    const char *here = text_of_examples(d, parts_assemble(d, alone), value);
    const char *there = text_of_examples(d, parts_assemble(d, binding), value);
    const char *name = text_of_expr(d, value), *message = "These each match, but never meet.";
    if (here && there && last->node->kind == ALGEBRA_TRIPLE_TERM && last->node->variable == shared)
        message = text_printf(d, "%s %s matches %s, but the data has %s in its place.", message,
                              name, here, there);
    else if (here && there)
        message = text_printf(d, "%s %s gives %s the values %s; %s gives it %s.", message,
                              text_of_part(d, last), name, here,
                              selection_is_single(binding) ? text_of_parts(d, binding) : "the rest",
                              there);
    else if (calls_of(core))
        return false;
    const term *about = last->ends ? only_predicate(last) : NULL;
    propose(d, (proposal){"disjoint", message, about, .certain = true});
    return true;
}

static const char *
describe_no_match(diagnoser *d, selection core)
{
    selection calls = {.parts = core.parts, .set = calls_of(core)};
    FOR_EACH_PART (p, calls) {
        const algebra *alone = parts_assemble(d, (selection){.parts = core.parts, .set = p->bit});
        if (probe_run(d, (probe){.pattern = alone}) == PROBE_EMPTY)
            return text_printf(d, "%s finds nothing.", text_of_part(d, p));
    }
    if (calls.set && selection_is_single(calls))
        return text_printf(d, "%s finds nothing that fits the rest.", text_of_parts(d, calls));
    return "Nothing in the data matches this.";
}

void
examine_joins(diagnoser *d, selection core)
{
    for (size_t i = core.parts->count; i-- > 0;) {
        const part *p = &core.parts->items[i];
        bool is_pattern = (p->bit & core.set) && p->kind < PART_CONDITION && p->kind != PART_CALL;
        for (size_t k = 0; is_pattern && k < p->binds.count; k++)
            if (propose_disjoint(d, core, p, p->binds.items[k]))
                return;
    }
    propose(d, (proposal){"no-match", describe_no_match(d, core), .certain = true});
}
