/* Looks for a constant of the core that is near one that the data has in its place. */
#include "sparql/algebra/function_registry.h"
#include "sparql/diagnose/diagnoser.h"
#include "sparql/diagnose/near_terms.h"

enum { USES_MAX = 12, CANDIDATES_MAX = 12, FIRST_VALUES = 1 << 12, MANY_VALUES = 1 << 16 };

/* A place where the core has a constant. The values of `value` in the solutions of `pattern` are
 * what the data has in that place; `pattern` is NULL where they cannot be listed cheaply. */
typedef struct {
    const term *constant;
    const algebra *pattern;
    const expr *value;
    const part *part;
    bool is_predicate;
} constant_use;

typedef struct {
    diagnoser *d;
    selection core;
    bool absent; /* The kind of constant that is wanted. */
    constant_use items[USES_MAX];
    size_t count;
} use_list;

/* Listing the uses */

/* What a constant is compared with may be computed, so that the store need not have it. */
static void
add_use(use_list *list, constant_use use)
{
    if (!use.constant || list->count == USES_MAX)
        return;
    bool computed = use.value && use.value->kind != EXPR_VARIABLE;
    if (list->absent == (!computed && !probe_is_stored(list->d, use.constant)))
        list->items[list->count++] = use;
}

static const expr *
spare_value(diagnoser *d)
{
    return expr_of_variable(d, d->query.spare[SPARE_VALUE]);
}

static const algebra *
triple_with_gap(diagnoser *d, const quad_pattern *triple, unsigned position)
{
    quad_pattern open = *triple;
    open.at[position] = spare_slot(d, SPARE_VALUE);
    return node_triple(d, open.at[SUBJECT], open.at[PREDICATE], open.at[OBJECT]);
}

static void
add_predicate(use_list *list, const part *p, const term *predicate)
{
    diagnoser *d = list->d;
    if (p->kind == PART_TRIPLE && !d->query.settings.no_inference &&
        function_registry_find_rule(d->original->functions, predicate).test)
        return; /* It needs no triple of its own. */
    const algebra *any = node_triple(d, spare_slot(d, SPARE_SUBJECT), spare_slot(d, SPARE_VALUE),
                                     spare_slot(d, SPARE_OBJECT));
    add_use(list,
            (constant_use){predicate, node_in_graph(d, p->graph, any), spare_value(d), p, true});
}

static void
add_links(use_list *list, const part *p)
{
    predicate_list predicates = path_predicates(p->node->path);
    for (size_t i = 0; i < predicates.count; i++)
        add_predicate(list, p, predicates.items[i]);
}

static void
add_ends(use_list *list, const part *p)
{
    diagnoser *d = list->d;
    for (unsigned position = SUBJECT; position <= OBJECT; position += OBJECT - SUBJECT) {
        const algebra *open = p->kind == PART_TRIPLE ? triple_with_gap(d, p->ends, position) : NULL;
        add_use(list, (constant_use){version_constant(&d->query, p->ends->at[position]),
                                     open ? node_in_graph(d, p->graph, open) : NULL, spare_value(d),
                                     p, false});
    }
}

static void
add_cells(use_list *list, const part *p)
{
    const inline_data *table = &p->node->values;
    const algebra *rest = parts_assemble(list->d, selection_without(list->core, p));
    for (size_t i = 0; i < MIN(table->rows * table->variables.count, USES_MAX); i++) {
        var_id column = table->variables.items[i % table->variables.count];
        add_use(list,
                (constant_use){table->cells[i], rest, expr_of_variable(list->d, column), p, false});
    }
}

/* An output of a table function can be listed. An input, such as a search, is no term of the data,
 * unless it is an IRI. */
static void
add_argument(use_list *list, const part *p, size_t triple, unsigned position)
{
    diagnoser *d = list->d;
    algebra call = *p->node;
    const term *constant = version_constant(&d->query, call.patterns.items[triple].at[position]);
    if (!constant || span_equal(constant->text, SPAN(RDF_NS "nil")) ||
        !(call.patterns.items = arena_copy(&d->arena, call.patterns.items,
                                           call.patterns.count * sizeof(quad_pattern))))
        return;
    call.patterns.items[triple].at[position] = spare_slot(d, SPARE_VALUE);
    selection open = {list->core.parts, list->core.set, p, node_new(d, call, NULL), false};
    const algebra *pattern = parts_assemble(d, open);
    bool is_output = probe_run(d, (probe){.pattern = pattern}) == PROBE_MATCHES;
    if (is_output || constant->kind == TRIVET_IRI)
        add_use(list,
                (constant_use){constant, is_output ? pattern : NULL, spare_value(d), p, false});
}

static void
add_arguments(use_list *list, const part *p)
{
    for (size_t i = 0; i < MIN(p->node->patterns.count, USES_MAX); i++) {
        add_argument(list, p, i, SUBJECT);
        add_argument(list, p, i, OBJECT);
    }
}

/* The IRIs among a service's settings are mostly predicates, and otherwise nodes. They are beyond
 * suspicion if the service has rows. */
static void
add_settings(use_list *list, const part *p)
{
    diagnoser *d = list->d;
    quad_patterns settings = part_read_service(d, p).settings;
    const algebra *alone = node_in_graph(d, p->graph, p->node);
    if (!settings.count || !list->absent ||
        probe_run(d, (probe){.pattern = alone}) == PROBE_MATCHES)
        return;
    for (size_t i = 0; i < settings.count; i++) {
        const term *value = version_constant(&d->query, settings.items[i].at[OBJECT]);
        if (value && value->kind == TRIVET_IRI)
            add_predicate(list, p, value);
    }
}

static void
add_compared(use_list *list, const part *p, const expr *e, const algebra *rest)
{
    bool compares = e->kind == EXPR_EQUAL || e->kind == EXPR_SAME_TERM || e->kind == EXPR_IN ||
                    e->kind == EXPR_LANG_MATCHES;
    for (size_t i = 0; i < e->count; i++) {
        if (e->kind == EXPR_OR || e->kind == EXPR_AND)
            add_compared(list, p, e->args[i], rest);
        else if (compares && e->args[i]->kind == EXPR_CONSTANT && e->count > 1)
            add_use(list, (constant_use){e->args[i]->constant, rest, e->args[i ? 0 : 1], p, false});
    }
}

static void
add_triple_parts(use_list *list, const part *p)
{
    for (unsigned position = SUBJECT; position <= OBJECT; position++) {
        const term *constant = version_constant(&list->d->query, p->node->ends.at[position]);
        add_use(list, (constant_use){.constant = constant, .part = p});
    }
}

static void
list_uses(use_list *list)
{
    diagnoser *d = list->d;
    FOR_EACH_PART (p, list->core) {
        if (p->kind == PART_TRIPLE)
            add_predicate(list, p, version_constant(&d->query, p->ends->at[PREDICATE]));
        else if (p->kind == PART_PATH)
            add_links(list, p);
        else if (p->node->kind == ALGEBRA_TRIPLE_TERM)
            add_triple_parts(list, p);
        else if (p->kind == PART_VALUES)
            add_cells(list, p);
        else if (part_is_predicate_call(p))
            add_arguments(list, p);
        else if (p->kind == PART_CALL)
            add_settings(list, p);
        else if (p->kind == PART_CONDITION)
            add_compared(list, p, p->condition,
                         parts_assemble(d, selection_without(list->core, p)));
        else if (p->kind == PART_BIND && p->node->expression->kind == EXPR_CONSTANT)
            add_use(list, (constant_use){.constant = p->node->expression->constant, .part = p});
        if (p->ends)
            add_ends(list, p);
    }
}

/* Ranking the candidates */

typedef struct {
    const term *term;
    term_difference difference;
    bool in_place; /* The data has it where the constant is written, and not just somewhere. */
    bool proposed;
} candidate;

typedef struct {
    diagnoser *d;
    const constant_use *use;
    bool absent, in_place;
    term_difference furthest; /* Of those that are accepted. */
    candidate best[CANDIDATES_MAX];
    size_t count;
    size_t seen; /* By this pass over the data. */
} search;

static void
rank(search *s, const term *t)
{
    term_difference difference = near_terms_compare(s->use->constant, t);
    if (difference > s->furthest)
        return;
    size_t place = 0;
    for (; place < s->count && s->best[place].difference <= difference; place++) {
        candidate *known = &s->best[place];
        if (!term_equal(known->term, t))
            continue;
        if (s->in_place && !known->in_place)
            *known = (candidate){known->term, difference, .in_place = true};
        return;
    }
    const term *copy = place < CANDIDATES_MAX ? term_copy(&s->d->arena, t) : NULL;
    if (!copy)
        return;
    s->count = MIN(s->count + 1, CANDIDATES_MAX);
    memmove(&s->best[place + 1], &s->best[place], (s->count - 1 - place) * sizeof *s->best);
    s->best[place] = (candidate){copy, difference, .in_place = s->in_place};
}

static void
rank_if_stored(search *s, term guess)
{
    if (near_terms_compare(s->use->constant, &guess) <= s->furthest &&
        probe_is_stored(s->d, &guess))
        rank(s, &guess);
}

/* A long pass stops once it has a close candidate. */
static bool
rank_all(void *context, const term *terms, size_t count)
{
    search *s = context;
    for (size_t i = 0; i < count; i++)
        rank(s, &terms[i]);
    s->seen += count;
    for (size_t i = 0; s->seen >= MANY_VALUES && i < s->count; i++)
        if (!s->best[i].proposed && s->best[i].difference <= DIFFERS_BY_ONE_TYPO)
            return false;
    return true;
}

/* Guessing, which needs no pass over the data and so works in a store of any size */

static void
guess_iri(search *s, span start, span middle, span end)
{
    rank_if_stored(
        s, term_iri(span_of(text_printf(s->d, "%.*s%.*s%.*s", (int)start.size, start.data,
                                        (int)middle.size, middle.data, (int)end.size, end.data))));
}

static void
guess_iris(search *s)
{
    span iri = s->use->constant->text, name = iri_local_name(iri), none = SPAN("");
    const char *host = memmem(iri.data, iri.size, "://", 3);
    if (host) {
        span rest = {host, iri.size - (size_t)(host - iri.data)};
        guess_iri(s, SPAN("http"), rest, none);
        guess_iri(s, SPAN("https"), rest, none);
    }
    span stem = {iri.data, iri.size - name.size - 1};
    guess_iri(s, stem, SPAN("#"), name);
    guess_iri(s, stem, SPAN("/"), name);
    for (size_t i = 0; i < s->d->printer.prefix_count; i++)
        guess_iri(s, s->d->printer.prefixes[i].iri, name, none);
}

/* Tries the written text with the language tag or datatype of each value. */
static bool
guess_annotations(void *context, const term *values, size_t count)
{
    search *s = context;
    for (size_t i = 0; i < count; i++) {
        term guess = values[i];
        guess.text = s->use->constant->text;
        if (guess.kind == TRIVET_LITERAL)
            rank_if_stored(s, guess);
    }
    return true;
}

/* Proposing */

static const char *
describe_annotation(const term *written, const term *stored, bool language)
{
    span had = language ? written->language : written->datatype;
    span has = language ? stored->language : stored->datatype;
    if (language)
        return !had.size ? "with a language tag" : has.size ? "in another language" : "with no tag";
    return !had.size ? "with a datatype" : has.size ? "with another datatype" : "with no datatype";
}

static const char *
describe_difference(const term *written, const candidate *near)
{
    static const char *const phrases[] = {
        [DIFFERS_IN_NOTATION] = "the same value in another notation",
        [DIFFERS_IN_SCHEME] = "which differs in http, https or www",
        [DIFFERS_IN_SEPARATOR] = "which differs in a # or /",
        [DIFFERS_IN_CASE] = "which differs in letter case",
        [DIFFERS_IN_NAMESPACE] = "in another namespace",
        [DIFFERS_BY_ONE_TYPO] = "which is spelled almost the same",
        [DIFFERS_BY_TYPOS] = "which is spelled almost the same",
        [DIFFERS_IN_NAMESPACE_AND_CASE] = "in another namespace",
    };
    if (near->difference == DIFFERS_IN_KIND)
        return written->kind == TRIVET_IRI ? "a literal and no IRI" : "an IRI and no literal";
    return near->difference <= DIFFERS_IN_DATATYPE
               ? describe_annotation(written, near->term, near->difference == DIFFERS_IN_LANGUAGE)
               : phrases[near->difference];
}

/* A prefix would hide a difference that lies in the namespace. */
static const char *
text_showing(diagnoser *d, const term *t, term_difference difference)
{
    bool in_full = t->kind == TRIVET_IRI &&
                   (difference == DIFFERS_IN_SCHEME || difference == DIFFERS_IN_SEPARATOR ||
                    difference == DIFFERS_IN_NAMESPACE || difference == DIFFERS_IN_KIND);
    size_t prefixes = d->printer.prefix_count;
    d->printer.prefix_count = in_full ? 0 : prefixes;
    const char *text = text_of_term(d, t);
    d->printer.prefix_count = prefixes;
    return text;
}

static const char *
cause_for(const term *constant)
{
    return constant->kind == TRIVET_IRI ? "iri" : "literal";
}

/* Without an answer to prove it, a candidate is reported only if the constant cannot be right. */
static void
propose_candidates(search *s, bool constant_is_wrong)
{
    diagnoser *d = s->d;
    const term *written = s->use->constant;
    for (candidate *c = s->best; c < s->best + s->count && !diagnoser_is_done(d); c++) {
        if (c->proposed)
            continue;
        c->proposed = constant_is_wrong || !s->absent;
        bool close = c->difference <= DIFFERS_BY_ONE_TYPO && written->kind == TRIVET_IRI;
        const char *message =
            text_printf(d, "%s %s. The data has %s, %s.", text_showing(d, written, c->difference),
                        s->absent ? "is not in the store" : "matches nothing here",
                        text_showing(d, c->term, c->difference), describe_difference(written, c));
        propose(d,
                (proposal){cause_for(written), message, written,
                           edits_for_constant(d, written, c->term),
                           .certain = constant_is_wrong &&
                                      (c->in_place || (s->absent && (close || !s->use->pattern)))});
    }
}

static bool
is_used_as_predicate(diagnoser *d, const constant_use *use)
{
    const algebra *any =
        node_triple(d, spare_slot(d, SPARE_SUBJECT), (slot){.constant = use->constant},
                    spare_slot(d, SPARE_OBJECT));
    return probe_run(d, (probe){.pattern = node_in_graph(d, use->part->graph, any)}) != PROBE_EMPTY;
}

/* Returns whether there may be more than `limit` values. */
static bool
rank_values_in_place(search *s, uint64_t limit)
{
    s->seen = 0;
    s->in_place = true;
    probe_values(s->d, (probe){.pattern = s->use->pattern}, s->use->value, limit, rank_all, s);
    s->in_place = false;
    return !s->use->pattern || s->seen >= limit;
}

static void
rank_guesses(search *s)
{
    if (s->use->constant->kind == TRIVET_IRI)
        guess_iris(s);
    else
        probe_values(s->d, (probe){.pattern = s->use->pattern}, s->use->value, FIRST_VALUES,
                     guess_annotations, s);
}

static void
rank_dictionary(search *s)
{
    s->seen = 0;
    if (s->use->constant->kind == TRIVET_IRI) {
        probe_dictionary(s->d, TAG_IRI, rank_all, s);
    } else if (!s->use->pattern) {
        probe_dictionary(s->d, TAG_LANGUAGE_STRING, rank_all, s);
        probe_dictionary(s->d, TAG_DIRECTIONAL_STRING, rank_all, s);
        probe_dictionary(s->d, TAG_STRING, rank_all, s);
    }
}

/* Goes from the cheapest source of candidates to the dearest. A term that the store has is no typo,
 * unless it stands as a predicate and is none. */
static void
search_near(diagnoser *d, selection core, const constant_use *use, bool absent)
{
    bool may_be_typo = absent || (use->is_predicate && !is_used_as_predicate(d, use));
    bool is_wrong = may_be_typo || (selection_is_single(core) && !use->is_predicate);
    search s = {d, use, absent,
                .furthest = may_be_typo ? DIFFERS_IN_NAMESPACE_AND_CASE : DIFFERS_IN_NAMESPACE};
    if (rank_values_in_place(&s, use->is_predicate ? NO_LIMIT : FIRST_VALUES)) {
        rank_guesses(&s);
        if (s.count && s.best[0].difference <= DIFFERS_IN_NAMESPACE)
            propose_candidates(&s, false);
        if (is_wrong)
            rank_values_in_place(&s, NO_LIMIT);
    }
    propose_candidates(&s, is_wrong);

    /* With a second mistake beside it, the right term does not show in the constant's place. */
    if (absent && !d->core_explained) {
        rank_dictionary(&s);
        propose_candidates(&s, true);
    }
}

void
examine_constants(diagnoser *d, selection core, bool absent)
{
    use_list uses = {d, core, absent, .count = 0};
    list_uses(&uses);
    for (size_t i = 0; i < uses.count && !diagnoser_is_done(d); i++) {
        search_near(d, core, &uses.items[i], absent);
        /* The next constant is examined after this one has been corrected. */
        if (absent && d->core_explained)
            return;
    }
}

/* Constants with no near term */

/* The values that would fit the constant's place, given one of the patterns beside it. */
static const char *
text_of_fitting_values(diagnoser *d, selection core, const constant_use *use)
{
    const part *p = use->part;
    if (p->kind != PART_TRIPLE)
        return use->pattern && !use->is_predicate ? text_of_examples(d, use->pattern, use->value)
                                                  : NULL;
    unsigned position =
        version_constant(&d->query, p->ends->at[PREDICATE]) == use->constant ? PREDICATE
        : version_constant(&d->query, p->ends->at[OBJECT]) == use->constant  ? OBJECT
                                                                             : SUBJECT;
    selection open = {core.parts, p->bit, p, triple_with_gap(d, p->ends, position), false};
    const char *alone = text_of_examples(d, parts_assemble(d, open), use->value);
    selection beside = {.parts = core.parts, .set = p->neighbours & ~p->bit};
    FOR_EACH_PART (other, beside) {
        if (other->kind != PART_TRIPLE)
            continue;
        open.set |= other->bit;
        const char *together = text_of_examples(d, parts_assemble(d, open), use->value);
        return together ? together : alone;
    }
    return alone;
}

static void
propose_unmatched(diagnoser *d, selection core, const constant_use *use, bool absent)
{
    const char *written = text_of_term(d, use->constant);
    const char *values = text_of_fitting_values(d, core, use);
    const char *message =
        text_printf(d, absent ? "%s is not in the store." : "%s matches nothing here.", written);
    if (values)
        message = text_printf(d, "%s In its place the data has %s.", message, values);
    if (absent || values)
        propose(d, (proposal){absent ? cause_for(use->constant) : "no-match", message,
                              use->constant, .certain = true});
}

void
examine_unmatched_constants(diagnoser *d, selection core)
{
    use_list absent = {d, core, true, .count = 0}, present = {d, core, false, .count = 0};
    list_uses(&absent);
    if (absent.count)
        propose_unmatched(d, core, &absent.items[0], true);
    list_uses(&present);
    for (size_t i = present.count; i-- > 0 && !d->core_explained;) {
        part_kind kind = present.items[i].part->kind;
        if (kind == PART_CALL || (kind == PART_TRIPLE && selection_is_single(core)))
            propose_unmatched(d, core, &present.items[i], false);
    }
}
