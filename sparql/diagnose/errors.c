/* Looks for a FILTER of the core that is an error on every row. The executor keeps no reason for an
 * expression error, so one row is evaluated again, operand by operand, to find where it arises. */
#include "base/edit_distance.h"
#include "rdf/token.h"
#include "rdf/xsd/value.h"
#include "sparql/diagnose/diagnoser.h"

enum { OPERANDS_MAX = 4, ROWS_TESTED = 1000000 };

/* Variables that nothing binds */

/* `effect` ends the sentence. */
static void
propose_unbound(diagnoser *d, var_id variable, const char *effect)
{
    enum { TYPOS_MAX = 2 };
    const variable_table *table = &d->query.request->variables;
    const char *name = table->items[variable].name, *nearest = NULL;
    size_t least = TYPOS_MAX + 1;
    part_list parts = parts_split(d, version_body(d, &d->query));
    FOR_EACH (p, parts.items, parts.count) {
        for (size_t i = 0; i < p->binds.count; i++) {
            const variable_info *other = &table->items[p->binds.items[i]];
            if (strcmp(other->name, name) == 0) {
                propose(d, (proposal){"unbound",
                                      text_printf(d,
                                                  "?%s is not bound here, %s. What binds it "
                                                  "comes later, or is in another group or "
                                                  "sub-select.",
                                                  name, effect),
                                      .certain = true});
                return;
            }
            size_t typos = edit_distance(span_of(name), span_of(other->name), TYPOS_MAX);
            if (!other->hidden && typos < least && typos < utf8_length(span_of(name))) {
                least = typos;
                nearest = other->name;
            }
        }
    }
    proposal finding = {"unbound", text_printf(d, "Nothing binds ?%s, %s.", name, effect),
                        .certain = true};
    if (nearest) {
        finding.message = text_printf(d, "%s The query has ?%s.", finding.message, nearest);
        finding.edits = edits_for_renaming(d, name, nearest);
    }
    propose(d, finding);
}

/* Errors */

typedef struct {
    diagnoser *d;
    selection core;
    const part *failing;
    var_list bound;     /* The variables that the core may bind before the failing part. */
    const algebra *row; /* One of the rows that reach it, as VALUES. */
    const char *extent; /* The rows on which it is known to fail, in words. */
} failure;

static const term *
evaluate(const failure *f, const expr *e)
{
    const term *value;
    return probe_examples(f->d, (probe){.pattern = f->row, .essential = true}, e, &value, 1) ? value
                                                                                             : NULL;
}

static const char *
describe_type(diagnoser *d, const term *t)
{
    xsd_value value;
    value_from_term(t, &value);
    if (!t->datatype.size)
        return t->kind == TRIVET_IRI      ? "an IRI"
               : t->kind == TRIVET_BLANK  ? "a blank node"
               : t->kind == TRIVET_TRIPLE ? "a triple term"
               : t->language.size         ? "a string with a language tag"
                                          : "a string";
    term datatype = term_iri(t->datatype);
    bool malformed = value.kind == VALUE_OPAQUE && xsd_type_of(t->datatype) != XSD_UNKNOWN;
    return text_printf(d, malformed ? "an ill-formed %s" : "of type %s",
                       text_of_term(d, &datatype));
}

static bool
is_comparison(const expr *e)
{
    return e->kind >= EXPR_EQUAL && e->kind <= EXPR_NOT_IN;
}

static bool
wants_strings(const expr *e)
{
    return (e->kind >= EXPR_STRLEN && e->kind <= EXPR_REPLACE) ||
           (e->kind >= EXPR_MD5 && e->kind <= EXPR_SHA512);
}

static bool
is_string(const term *t)
{
    return t->kind == TRIVET_LITERAL && !t->datatype.size;
}

static value_kind
kind_of_value(const term *t)
{
    xsd_value value;
    value_from_term(t, &value);
    return value.kind;
}

/* Names only a requirement that the operands can be seen to miss. */
static const char *
describe_error(diagnoser *d, const expr *e, const term *const *operands)
{
    bool strings = true, numbers = true;
    for (size_t i = 0; i < MIN(e->count, OPERANDS_MAX); i++) {
        strings &= is_string(operands[i]);
        numbers &= kind_of_value(operands[i]) == VALUE_NUMBER;
    }
    if (is_comparison(e))
        return strcmp(describe_type(d, operands[0]), describe_type(d, operands[1])) == 0
                   ? "compares values that have no order"
                   : "compares values of different kinds";
    if (expr_is_arithmetic(e) && !numbers)
        return "needs numbers";
    if (e->kind == EXPR_DIVIDE)
        return "divides by zero";
    if (e->kind == EXPR_SUBSTR)
        return "needs a string and then integers";
    if (wants_strings(e) && !strings)
        return "needs strings";
    if (wants_strings(e) && e->count > 1 && operands[1]->language.size)
        return "needs strings of one language";
    if (expr_is_part_of_moment(e) && kind_of_value(operands[0]) != VALUE_MOMENT)
        return "needs a date or a time";
    if (e->kind == EXPR_STRDT && kind_of_value(operands[0]) != VALUE_STRING)
        return "needs a string without a language";
    if (e->kind == EXPR_LANG || e->kind == EXPR_DATATYPE)
        return "needs a literal";
    return "is not defined for these values";
}

/* Proposes to pass a variable through a function. */
static void
propose_conversion(diagnoser *d, proposal finding, const expr *operand, const char *function)
{
    edits_surround(&finding.edits, source_of(d, operand), text_printf(d, "%s(", function), ")");
    if (operand->kind == EXPR_VARIABLE && finding.edits.count)
        propose(d, finding);
}

static void
propose_cast(diagnoser *d, proposal finding, const expr *operand, span datatype)
{
    term iri = term_iri(datatype);
    if (xsd_type_of(datatype) != XSD_UNKNOWN)
        propose_conversion(d, finding, operand, edits_spell(d, &iri));
}

/* Proposes to give a constant the type of what it is compared with, or else to convert that. */
static void
correct_comparison(diagnoser *d, proposal finding, const expr *constant, const expr *other,
                   const term *value)
{
    const term *written = constant->constant;
    term retyped = term_literal(written->text, value->datatype);
    span datatype = written->datatype;
    if (xsd_type_of(value->datatype) == XSD_DATE_TIME &&
        !memchr(written->text.data, 'T', written->text.size))
        retyped.text = span_of(text_printf(d, "%.*sT00:00:00", SPAN_ARGS(written->text)));
    if (xsd_type_of(value->datatype) == XSD_DATE && xsd_type_of(datatype) == XSD_DATE_TIME)
        retyped.text.size = strcspn(written->text.data, "T");
    if (value->datatype.size) {
        proposal edited = finding;
        edited.edits = edits_for_constant(d, written, &retyped);
        propose(d, edited);
    }
    if (!datatype.size)
        propose_conversion(d, finding, other, "STR");
    else if (value->kind == TRIVET_LITERAL)
        propose_cast(d, finding, other,
                     xsd_is_integer(xsd_type_of(datatype)) ? SPAN(XSD_NS "decimal") : datatype);
}

/* An edit that brings no answer costs a whole run of the query, so an IRI is never cast. */
static void
correct_operands(diagnoser *d, proposal finding, const expr *e, const term *const *operands)
{
    for (size_t i = 0; i < MIN(e->count, OPERANDS_MAX); i++) {
        const expr *operand = e->args[i];
        if (is_comparison(e) && operand->kind == EXPR_CONSTANT && e->count > 1 &&
            operands[i]->kind == TRIVET_LITERAL)
            correct_comparison(d, finding, operand, e->args[i ? 0 : 1], operands[i ? 0 : 1]);
        else if (wants_strings(e) || (is_comparison(e) && operands[i]->language.size))
            propose_conversion(d, finding, operand, "STR");
        else if ((expr_is_arithmetic(e) || expr_is_part_of_moment(e)) &&
                 operands[i]->kind == TRIVET_LITERAL)
            propose_cast(d, finding, operand,
                         expr_is_arithmetic(e) ? SPAN(XSD_NS "decimal") : SPAN(XSD_NS "dateTime"));
    }
}

static void trace_step(failure *f, const part *step, const expr *e);

static void
trace_variable(failure *f, var_id variable, const char *effect)
{
    diagnoser *d = f->d;
    if (!var_set_has(f->bound, variable)) {
        propose_unbound(d, variable, effect);
        return;
    }
    FOR_EACH_PART (p, f->core) {
        if (p->kind == PART_BIND && p->node->variable == variable && p < f->failing) {
            trace_step(f, p, p->node->expression);
            return;
        }
    }
    const char *name = text_of_expr(d, expr_of_variable(d, variable));
    propose(d, (proposal){"unbound", text_printf(d, "%s has no value, %s.", name, effect),
                          .certain = true});
}

/* Descends to the variable that has no value, or to the operation that fails although its operands
 * have values. */
static const expr *
find_error(const failure *f, const expr *e, const term **operands)
{
    /* Of an IF, only the branch that is taken counts. */
    const term *negated =
        e->kind == EXPR_IF ? evaluate(f, expr_of_call(f->d, EXPR_NOT, e->args[0], NULL)) : NULL;
    if (negated)
        return find_error(f, e->args[span_equal(negated->text, SPAN("true")) ? 2 : 1], operands);
    for (size_t i = 0; i < MIN(e->count, OPERANDS_MAX); i++)
        if (!(operands[i] = evaluate(f, e->args[i])))
            return find_error(f, e->args[i], operands);
    return e;
}

static void
trace_error(failure *f, const expr *whole)
{
    diagnoser *d = f->d;
    const term *operands[OPERANDS_MAX] = {0}, *about = NULL;
    const expr *e = find_error(f, whole, operands);
    const char *keyword = f->failing->kind == PART_BIND ? "BIND" : "FILTER";
    if (e->kind == EXPR_VARIABLE) {
        trace_variable(f, e->variable,
                       text_printf(d, "so the %s is an error on %s", keyword, f->extent));
        return;
    }
    const char *values = "";
    for (size_t i = 0; i < MIN(e->count, OPERANDS_MAX); i++) {
        const expr *operand = e->args[i];
        const char *value = text_of_term(d, operands[i]), *type = describe_type(d, operands[i]);
        about = operand->constant && !about ? operand->constant : about;
        if (operand->kind != EXPR_CONSTANT)
            values = text_printf(d, "%s In one row %s is %s, %s.", values, text_of_expr(d, operand),
                                 value, type);
        else if (is_comparison(e))
            values = text_printf(d, "%s %s is %s.", values, value, type);
    }
    proposal finding = {"error",
                        text_printf(d, "The %s is an error on %s: %s %s.%s", keyword, f->extent,
                                    text_of_expr(d, e), describe_error(d, e, operands), values),
                        about, .certain = true};
    propose(d, finding);
    correct_operands(d, finding, e, operands);
}

/* The parts of the core whose solutions reach a step. */
static selection
input_of(selection core, const part *step)
{
    selection input = {.parts = core.parts};
    for (const part *p = &core.parts->items[step->first]; p < step; p++)
        input.set |= p->bit & core.set;
    return input;
}

static const algebra *
rows_of(diagnoser *d, selection input)
{
    return input.set ? parts_assemble(d, input) : node_new(d, (algebra){.kind = ALGEBRA_BGP}, NULL);
}

static void
trace_step(failure *f, const part *step, const expr *e)
{
    diagnoser *d = f->d;
    selection input = input_of(f->core, step);
    f->failing = step;
    f->bound = (var_list){0};
    FOR_EACH_PART (p, input)
        f->bound = var_set_union(&d->arena, f->bound, p->binds);
    inline_data row = {f->bound, probe_row(d, (probe){.pattern = rows_of(d, input)}, f->bound),
                       .rows = 1};
    if (!row.cells)
        return;
    f->row = node_new(d, (algebra){ALGEBRA_VALUES, .values = row}, NULL);
    const term *value = evaluate(f, e);
    if (step->kind == PART_CONDITION && e->kind == EXPR_BOUND)
        trace_variable(f, e->args[0]->variable, "but the query needs it");
    else if (!value)
        trace_error(f, e);
    else if (step->kind == PART_CONDITION)
        propose(d, (proposal){"error",
                              text_printf(d,
                                          "The FILTER is an error on %s: %s, such as %s, "
                                          "is neither true nor false.",
                                          f->extent, text_of_expr(d, e), text_of_term(d, value)),
                              .certain = true});
}

/* Returns on which rows the condition is an error, in words; or NULL if it is true or false on one.
 * This decides the cause, so the probe is limited by rows and not by time. */
static const char *
find_extent(diagnoser *d, const algebra *rows, const expr *condition)
{
    const expr *negated = expr_of_call(d, EXPR_NOT, condition, NULL);
    const algebra *decided = node_filter(d, expr_of_call(d, EXPR_OR, condition, negated),
                                         node_limit(d, ROWS_TESTED, rows));
    if (probe_run(d, (probe){.pattern = decided, .essential = true}) != PROBE_EMPTY)
        return NULL;
    algebra untested = {ALGEBRA_SLICE, .offset = ROWS_TESTED, .limit = 1};
    probe more = {.pattern = node_new(d, untested, rows), .essential = true};
    return probe_run(d, more) == PROBE_EMPTY ? "every row" : "each of the first million rows";
}

void
examine_errors(diagnoser *d, selection core)
{
    FOR_EACH_PART (p, core) {
        const expr *e = p->condition;
        if (!e || inspect_has_exists(e))
            continue;
        const char *extent =
            e->kind == EXPR_BOUND ? "every row" : find_extent(d, rows_of(d, input_of(core, p)), e);
        if (extent)
            trace_step(&(failure){.d = d, .core = core, .extent = extent}, p, e);
    }
}
