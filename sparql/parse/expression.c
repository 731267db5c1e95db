/* Expressions, lowered. This only matches brackets and tells operands from operators; precedence
 * and the arguments of built-ins are left to rasqal. Each function raises *height to an upper bound
 * on the height of rasqal's tree. */
#include "base/edit_distance.h"
#include "sparql/algebra/function_registry.h"
#include "sparql/parse/built_ins.h"

typedef struct {
    bool is_aggregate;
    bool after_operand;
    int unary; /* The operator that was just read, or 0. */
    unsigned operators, chain, tallest_operand;
} bracket;

static trivet_status primary(lowered *l, unsigned *height);
static trivet_status expressions(lowered *l, bool is_aggregate, unsigned *height);

static trivet_status
emit_operand(lowered *l, expr *operand, const char *origin)
{
    return lowered_emit_placeholder(l, "<t:", (placeholder){.operand = operand}, ">(?_)", origin);
}

static trivet_status
variable(lowered *l, expr **out)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    TRY(parser_new_expr(p, EXPR_VARIABLE, out));
    TRY(parser_variable(p, &(*out)->variable));
    TRY(parser_locate(p, SOURCE_VARIABLE, *out, at));
    if (!l->aggregation || l->in_aggregate || l->in_unknown_call || l->clause == IN_GROUP_BY)
        return TRIVET_OK;
    return APPEND_SCRATCH(p, l->aggregation->uses, l->aggregation->use_count,
                          (variable_use){*out, at, l->clause});
}

static trivet_status
bound(lowered *l, expr **out)
{
    TRY(parser_expect(l->p, '('));
    TRY(variable(l, out));
    TRY(parser_expect(l->p, ')'));
    return parser_apply(l->p, EXPR_BOUND, out);
}

static trivet_status
exists(parser *p, expr **out)
{
    bool negated = parser_accept_word(p, "NOT");
    size_t scope_start = p->scope.mention_count;
    TRY(parser_expect_word(p, "EXISTS"));
    TRY(parser_new_expr(p, EXPR_EXISTS, out));
    TRY(parser_group(p, &(*out)->pattern));
    parser_drop_scope(p, scope_start);
    return negated ? parser_apply(p, EXPR_NOT, out) : TRIVET_OK;
}

static bool
accept_empty_brackets(parser *p)
{
    return p->next.kind == '(' && parser_peek(p).kind == ')' && parser_accept(p, '(') &&
           parser_accept(p, ')');
}

static trivet_status
open_bracket(lowered *l)
{
    return l->p->next.kind == '(' ? lowered_copy_token(l) : parser_unexpected(l->p, "'('");
}

static trivet_status
bracketed(lowered *l, unsigned *height)
{
    TRY(open_bracket(l));
    TRY(expressions(l, false, height));
    return lowered_copy_token(l);
}

/* Lowers a call whose name rasqal gets as a placeholder. The opening bracket has been read. */
static trivet_status
emit_call(lowered *l, placeholder call, const char *origin, unsigned *height)
{
    TRY(lowered_emit_placeholder(l, "<t:", call, ">(", origin));
    TRY(expressions(l, false, height));
    return lowered_copy_token(l);
}

/* rasqal leaks GROUP_CONCAT's argument if a syntax error follows it. So the argument gets brackets
 * of its own, and what follows it is checked here and emitted as one token. */
static trivet_status
group_concat_argument(lowered *l, unsigned *height)
{
    parser *p = l->p;
    span separator = SPAN(" ");
    TRY(lowered_emit(l, SPAN("("), p->next.text.data));
    TRY(expressions(l, true, height));
    const char *at = p->next.text.data;
    if (parser_accept(p, ';')) {
        TRY(parser_expect_word(p, "SEPARATOR"));
        TRY(parser_expect(p, '='));
        TRY(parser_string(p, &separator));
    }
    TRY(parser_expect(p, ')'));
    return lowered_emit_placeholder(l, ");SEPARATOR='", (placeholder){.text = separator}, "')", at);
}

static trivet_status
check_aggregate_place(lowered *l, span name, const char *at)
{
    if (l->in_aggregate)
        return parser_fail(l->p, at, "%.*s cannot be used inside another aggregate",
                           SPAN_ARGS(name));
    if (l->clause == IN_PATTERN || l->clause == IN_GROUP_BY)
        return parser_fail(l->p, at, "%.*s can be used only in SELECT, HAVING and ORDER BY",
                           SPAN_ARGS(name));
    return TRIVET_OK;
}

static trivet_status
aggregate_call(lowered *l, const built_in *f, unsigned *height)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    TRY(check_aggregate_place(l, f->name, at));
    /* rasqal needs brackets around an aggregate that is a whole condition. */
    TRY(lowered_emit(l, SPAN("("), at));
    TRY(lowered_copy_token(l));
    TRY(open_bracket(l));
    if (parser_at_word(p, "DISTINCT"))
        TRY(lowered_copy_token(l));
    l->in_aggregate = true;
    if (f->kind == AGGREGATE_GROUP_CONCAT) {
        TRY(group_concat_argument(l, height));
    } else {
        TRY(expressions(l, true, height));
        TRY(lowered_copy_token(l));
    }
    l->in_aggregate = false;
    return lowered_emit(l, SPAN(")"), at);
}

static trivet_status
built_in_call(lowered *l, const built_in *f, unsigned *height)
{
    parser *p = l->p;
    span name = p->next.text;
    const char *at = name.data;
    parser_advance(p);
    expr *call = NULL;
    if (f->class == UNKNOWN_TO_RASQAL) {
        TRY(parser_new_expr(p, (expr_kind)f->kind, &call));
        TRY(parser_expect(p, '('));
        return emit_call(l, (placeholder){.operand = call, .keyword = name}, at, height);
    }
    if (f->class == MAY_BE_EMPTY)
        TRY(parser_new_expr(p, (expr_kind)f->kind, &call));
    if (call && accept_empty_brackets(p))
        return emit_operand(l, call, at);
    /* rasqal leaks the arguments of its own CONCAT after an error. */
    if (f->kind == EXPR_CONCAT && parser_accept(p, '('))
        return emit_call(l, (placeholder){.operand = call}, at, height);
    if (f->kind == EXPR_IRI)
        p->base_used_at = at;
    TRY(lowered_emit(l, f->name, at));
    return bracketed(l, height);
}

/* Lowers a call by IRI, from its opening bracket on. */
static trivet_status
registry_call(lowered *l, expr *e, const char *at, unsigned *height)
{
    parser *p = l->p;
    if (accept_empty_brackets(p))
        return emit_operand(l, e, at);

    bool is_aggregate = e->function && e->function->aggregate;
    if (is_aggregate) {
        const char *keyword = e->function->keyword;
        TRY(check_aggregate_place(l, keyword ? span_of(keyword) : e->constant->text, at));
    }
    parser_advance(p);
    /* An unknown function may be an aggregate. It is refused only when the query is run. */
    bool is_scalar =
        e->function ? !is_aggregate : span_starts_with(e->constant->text, SPAN(XSD_NS));
    bool distinct = !is_scalar && parser_accept_word(p, "DISTINCT");
    bool was_in_aggregate = l->in_aggregate, was_in_unknown_call = l->in_unknown_call;
    l->in_aggregate |= is_aggregate || distinct;
    l->in_unknown_call |= !e->function && !is_scalar;
    TRY(emit_call(l, (placeholder){.operand = e, .distinct = distinct}, at, height));
    l->in_aggregate = was_in_aggregate;
    l->in_unknown_call = was_in_unknown_call;
    return TRIVET_OK;
}

static trivet_status
constant_or_call(lowered *l, unsigned *height)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    expr *e;
    TRY(parser_new_expr(p, EXPR_CONSTANT, &e));
    TRY(parser_constant(p, &e->constant));
    if (e->constant->kind != TRIVET_IRI || p->next.kind != '(')
        return emit_operand(l, e, at);
    e->kind = EXPR_CALL;
    e->function = function_registry_find(p->options->functions, e->constant->text);
    return registry_call(l, e, at, height);
}

static const function_definition *
registry_keyword(const parser *p)
{
    return p->next.kind == LEX_WORD && parser_peek(p).kind == '('
               ? function_registry_find_keyword(p->options->functions, p->next.text)
               : NULL;
}

/* Suggests the nearest name, among SPARQL's own keywords or in the registry. */
static trivet_status
refuse_keyword(parser *p)
{
    span word = p->next.text;
    size_t least = suggestion_limit(word) + 1;
    const built_in *nearest = built_in_nearest(word, &least);
    function_definition own = {.keyword = nearest ? nearest->name.data : NULL};
    const function_definition *other =
        function_registry_suggest(p->options->functions, word, false);
    bool other_is_nearer =
        !own.keyword ||
        (other && edit_distance(word, function_short_name(other->iri), least) < least);
    trivet_status status =
        parser_fail(p, word.data, "SPARQL has no function %.*s", SPAN_ARGS(word));
    function_add_suggestion(other_is_nearer ? other : &own, p->err);
    return status;
}

/* Lowers a call by a keyword that SPARQL itself lacks. */
static trivet_status
keyword_call(lowered *l, unsigned *height)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    const function_definition *f = registry_keyword(p);
    if (!f)
        return refuse_keyword(p);
    expr *e;
    TRY(parser_new_expr(p, EXPR_CALL, &e));
    e->function = f;
    term name = term_iri(f->iri);
    if (!(e->constant = arena_copy(&p->request->arena, &name, sizeof name)))
        return parser_no_memory(p);
    parser_advance(p);
    return registry_call(l, e, at, height);
}

static trivet_status triple_term(lowered *l, expr **out);

static trivet_status
triple_part(lowered *l, unsigned position, expr **out)
{
    parser *p = l->p;
    if (p->next.kind == LEX_VARIABLE)
        return variable(l, out);
    if (position == OBJECT && p->next.kind == LEX_OPEN_TRIPLE)
        return triple_term(l, out);
    TRY(parser_new_expr(p, EXPR_CONSTANT, out));
    return position == SUBJECT     ? parser_iri(p, &(*out)->constant)
           : position == PREDICATE ? parser_predicate(p, &(*out)->constant)
                                   : parser_constant(p, &(*out)->constant);
}

/* <<( s p o )>> is short for TRIPLE(s, p, o). */
static trivet_status
triple_term(lowered *l, expr **out)
{
    parser *p = l->p;
    TRY(parser_enter(p));
    TRY(parser_new_expr(p, EXPR_TRIPLE, out));
    parser_advance(p);
    for (unsigned position = SUBJECT; position <= OBJECT; position++) {
        expr *part;
        TRY(triple_part(l, position, &part));
        TRY(APPEND(p, (*out)->args, (*out)->count, part));
    }
    parser_leave(p);
    return parser_accept(p, LEX_CLOSE_TRIPLE) ? TRIVET_OK : parser_unexpected(p, "')>>'");
}

static trivet_status
primary(lowered *l, unsigned *height)
{
    parser *p = l->p;
    span word = p->next.text;
    const built_in *f = built_in_named(p->next);
    expr *operand;
    if (f)
        return f->class == AGGREGATE ? aggregate_call(l, f, height) : built_in_call(l, f, height);
    if (p->next.kind == '(')
        return bracketed(l, height);
    if (parser_at_constant(p))
        return constant_or_call(l, height);

    if (p->next.kind == LEX_VARIABLE)
        TRY(variable(l, &operand));
    else if (parser_accept_word(p, "BOUND"))
        TRY(bound(l, &operand));
    else if (parser_at_word(p, "NOT") || parser_at_word(p, "EXISTS"))
        TRY(exists(p, &operand));
    else if (p->next.kind == LEX_WORD && parser_peek(p).kind == '(')
        return keyword_call(l, height);
    else if (p->next.kind == LEX_OPEN_TRIPLE)
        TRY(triple_term(l, &operand));
    else if (p->next.kind == LEX_OPEN_REIFIED)
        return parser_fail(p, word.data, RDF_STAR_TERM);
    else
        return parser_unexpected(p, "an expression");
    return emit_operand(l, operand, word.data);
}

static bool
at_unary_operator(const parser *p)
{
    return p->next.kind == '!' || p->next.kind == '-' || p->next.kind == '+';
}

/* Lowers a unary operator as a call. rasqal would drop a plus, and with it the check that the
 * operand is a number. Nor does it let another operator follow '!'. */
static trivet_status
unary_call(lowered *l, unsigned *height)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    expr *call;
    TRY(parser_enter(p));
    TRY(parser_new_expr(p, *at == '!' ? EXPR_NOT : *at == '-' ? EXPR_NEGATE : EXPR_PLUS, &call));
    TRY(lowered_emit_placeholder(l, "<t:", (placeholder){.operand = call}, ">(", at));
    parser_advance(p);
    TRY(*at == '!' && at_unary_operator(p) ? unary_call(l, height) : primary(l, height));
    parser_leave(p);
    return lowered_emit(l, SPAN(")"), at);
}

static trivet_status
operand_position(lowered *l, bracket *b)
{
    parser *p = l->p;
    int kind = p->next.kind;
    int before = b->unary;
    b->unary = !before && (kind == '!' || kind == '-') ? kind : 0;
    if (b->unary)
        return lowered_copy_token(l);
    b->after_operand = true;
    if (before != '-' && at_unary_operator(p))
        return unary_call(l, &b->tallest_operand);
    if (b->is_aggregate && kind == '*')
        return lowered_copy_token(l);
    return primary(l, &b->tallest_operand);
}

static trivet_status
as_variable(lowered *l)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    parser_advance(p);
    variable_use target = {.at = p->next.text.data};
    TRY(parser_new_expr(p, EXPR_VARIABLE, &target.use));
    TRY(parser_variable(p, &target.use->variable));
    if (p->next.kind != ')')
        return parser_unexpected(p, "')'");
    l->target = target;
    /* rasqal finds a name by linear search, so all BINDs share one. lower_bind emits the real
     * variable. */
    if (l->clause == IN_PATTERN)
        return lowered_emit(l, SPAN("AS ?v"), at);
    return lowered_emit_placeholder(l, "AS ?v", (placeholder){.operand = target.use}, "", at);
}

static trivet_status
in_list(lowered *l, bracket *b)
{
    parser *p = l->p;
    if (parser_at_word(p, "NOT"))
        TRY(lowered_copy_token(l));
    if (!parser_at_word(p, "IN"))
        return parser_unexpected(p, "IN");
    TRY(lowered_copy_token(l));
    const char *at = p->next.text.data;
    return accept_empty_brackets(p) ? lowered_emit(l, SPAN("()"), at)
                                    : bracketed(l, &b->tallest_operand);
}

static trivet_status
binary_operator(lowered *l, bracket *b)
{
    parser *p = l->p;
    /* rasqal takes quadratic time over a chain of arithmetic, and over any in ORDER BY. */
    bool ends_chain =
        p->next.kind == ',' || (p->next.kind == LEX_LOGICAL && l->clause != IN_ORDER_BY);
    b->chain = ends_chain ? 0 : b->chain + 1;
    b->operators += p->next.kind != ',';
    b->after_operand = false;
    if (b->chain > MAX_TREE_DEPTH)
        return parser_refuse(p, "more than %d operators in a row", MAX_TREE_DEPTH);
    if (p->next.kind != LEX_NUMBER)
        return lowered_copy_token(l);

    /* In `?a -1` the sign is an operator. */
    TRY(lowered_emit(l, (span){p->next.text.data, 1}, p->next.text.data));
    p->next.text.data++;
    p->next.text.size--;
    return TRIVET_OK;
}

static bool
at_binary_operator(const parser *p)
{
    int kind = p->next.kind;
    if (kind == LEX_NUMBER)
        return *p->next.text.data == '+' || *p->next.text.data == '-';
    return kind == LEX_LOGICAL || kind == LEX_COMPARISON ||
           (kind > 0 && kind < LEX_IRI && strchr("=<>+-*/", kind));
}

static trivet_status
operator_position(lowered *l, bracket *b)
{
    parser *p = l->p;
    if (p->next.kind == LEX_OPEN_REIFIED) /* As in ?a<<http://example.org/>. */
        p->next = (lexeme){'<', {p->next.text.data, 1}};
    if (at_binary_operator(p) || (p->next.kind == ',' && !b->is_aggregate))
        return binary_operator(l, b);
    if (parser_at_word(p, "AS"))
        return as_variable(l);
    if (parser_at_word(p, "IN") || parser_at_word(p, "NOT"))
        return in_list(l, b);
    if (p->next.kind == LEX_IRI)
        return parser_fail(p, p->next.text.data,
                           "%.*s reads as an IRI; put a space after '<' to compare",
                           SPAN_ARGS(p->next.text));
    return parser_unexpected(p, "an operator or ')'");
}

/* Lowers the inside of brackets, up to the closing one or to the semicolon of an aggregate. */
static trivet_status
expressions(lowered *l, bool is_aggregate, unsigned *height)
{
    parser *p = l->p;
    bracket b = {.is_aggregate = is_aggregate};
    TRY(parser_enter(p));
    while (!b.after_operand || !(p->next.kind == ')' || (p->next.kind == ';' && is_aggregate))) {
        TRY(b.after_operand ? operator_position(l, &b) : operand_position(l, &b));
        if (b.operators + b.tallest_operand > MAX_OPERATORS)
            return parser_refuse(p, "an expression has more than %d operators; use IN or VALUES",
                                 MAX_OPERATORS);
    }
    *height = MAX(*height, b.operators + b.tallest_operand + 1);
    parser_leave(p);
    return TRIVET_OK;
}

bool
lowered_at_constraint(const parser *p)
{
    return p->next.kind == '(' || built_in_named(p->next) || registry_keyword(p) ||
           parser_at_word(p, "BOUND") || parser_at_word(p, "NOT") || parser_at_word(p, "EXISTS") ||
           (parser_at_iri(p) && parser_peek(p).kind == '(');
}

trivet_status
lowered_constraint(lowered *l)
{
    parser *p = l->p;
    unsigned height = 0;
    bool misspelt_call = p->next.kind == LEX_WORD && parser_peek(p).kind == '(';
    if (!lowered_at_constraint(p) && !misspelt_call)
        return parser_unexpected(p, "'(' or a function call");
    return primary(l, &height);
}

trivet_status
lowered_bare_variable(lowered *l)
{
    const char *at = l->p->next.text.data;
    expr *use;
    TRY(variable(l, &use));
    return lowered_emit_placeholder(l, "?v", (placeholder){.operand = use}, "", at);
}
