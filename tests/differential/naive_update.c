/* SPARQL 1.1 Update, section 4, on a plain set of quads. */
#include "tests/differential/naive_private.h"

typedef struct {
    evaluation run;
    model *data;
    size_t blanks_made;
} updating;

/* The blank nodes of one instance of a template. */
typedef struct {
    atom labels[MODEL_SMALL], nodes[MODEL_SMALL];
    size_t count;
} blank_map;

static atom
instance_of(updating *u, slot s, const solution *row, blank_map *blanks)
{
    if (s.variable)
        return row->of[s.variable];
    atom constant = atom_of(s.constant);
    if (atom_term(constant)->kind != TRIVET_BLANK)
        return constant;
    for (size_t i = 0; i < blanks->count; i++)
        if (blanks->labels[i] == constant)
            return blanks->nodes[i];
    if (u->blanks_made >= MODEL_SMALL)
        naive_give_up(&u->run);
    blanks->labels[blanks->count] = constant;
    return blanks->nodes[blanks->count++] = atom_fresh_blank(u->blanks_made++);
}

static bool
is_legal(fact f, bool named)
{
    trivet_term_kind subject = atom_term(f.at[SUBJECT])->kind;
    return (subject == TRIVET_IRI || subject == TRIVET_BLANK) &&
           atom_term(f.at[PREDICATE])->kind == TRIVET_IRI && f.at[OBJECT] &&
           (!named || atom_term(f.at[GRAPH])->kind == TRIVET_IRI);
}

static void
apply_template(updating *u, quad_patterns template, sequence rows, atom with,
               void (*change)(model *, fact))
{
    for (size_t i = 0; i < rows.count; i++) {
        blank_map blanks = {0};
        for (size_t j = 0; j < template.count; j++) {
            const slot *at = template.items[j].at;
            bool named = at[GRAPH].variable || at[GRAPH].constant;
            fact f = {.at[GRAPH] = with};
            for (int k = SUBJECT; k <= (named ? GRAPH : OBJECT); k++)
                f.at[k] = instance_of(u, at[k], rows.items[i], &blanks);
            /* RDF allows a blank node to name a graph, and SPARQL does not. */
            if (atom_term(f.at[GRAPH])->kind == TRIVET_BLANK)
                naive_give_up(&u->run);
            if (is_legal(f, named))
                change(u->data, f);
        }
    }
}

static void
delete_insert(updating *u, const update_operation *op)
{
    static const algebra empty_pattern = {.kind = ALGEBRA_BGP};
    atom with = atom_of(op->with);
    context c = naive_begin(&u->run, u->data, &op->using, with, false);
    sequence rows = naive_pattern(c, op->kind == UPDATE_MODIFY ? op->where : &empty_pattern);
    apply_template(u, op->remove, rows, with, model_delete);
    apply_template(u, op->insert, rows, with, model_insert);
}

static bool
clear(model *data, graph_target target, bool drop)
{
    if (target.kind == TARGET_GRAPH || target.kind == TARGET_DEFAULT) {
        bool exists = model_has_graph(data, atom_of(target.iri));
        model_clear_graph(data, atom_of(target.iri), drop);
        return exists;
    }
    for (size_t i = data->graph_count; i-- > 0;)
        model_clear_graph(data, data->graphs[i], drop);
    if (target.kind == TARGET_ALL)
        model_clear_graph(data, ATOM_NONE, drop);
    return true;
}

static bool
create(model *data, atom graph)
{
    bool existed = model_has_graph(data, graph);
    model_create_graph(data, graph);
    return !existed;
}

static bool
transfer(model *data, update_kind kind, atom from, atom to)
{
    if (!model_has_graph(data, from))
        return false;
    if (from == to)
        return true;
    if (kind != UPDATE_ADD)
        model_clear_graph(data, to, false);
    model_create_graph(data, to);
    for (size_t i = 0, count = data->count; i < count; i++) {
        const atom *at = data->facts[i].at;
        if (at[GRAPH] == from)
            model_insert(data, (fact){{at[SUBJECT], at[PREDICATE], at[OBJECT], to}});
    }
    if (kind == UPDATE_MOVE)
        model_clear_graph(data, from, true);
    return true;
}

/* False if the operation fails, which leaves the data alone. */
static bool
operate(updating *u, const update_operation *op)
{
    switch (op->kind) {
    case UPDATE_CLEAR:
    case UPDATE_DROP:
        return clear(u->data, op->to, op->kind == UPDATE_DROP);
    case UPDATE_CREATE:
        return create(u->data, atom_of(op->to.iri));
    case UPDATE_ADD:
    case UPDATE_MOVE:
    case UPDATE_COPY:
        return transfer(u->data, op->kind, atom_of(op->from.iri), atom_of(op->to.iri));
    case UPDATE_LOAD:
        naive_give_up(&u->run);
    default:
        delete_insert(u, op);
        return true;
    }
}

naive_outcome
naive_update(arena *a, model *data, const request *r)
{
    updating u = {.run = {.arena = a, .variables = &r->variables}, .data = data};
    if (setjmp(u.run.undecided))
        return NAIVE_UNDECIDED;
    for (size_t i = 0; i < r->operation_count; i++) {
        bool succeeded = operate(&u, &r->operations[i]);
        if (data->overflowed)
            return NAIVE_UNDECIDED;
        if (!succeeded && !r->operations[i].silent)
            return NAIVE_REFUSED;
    }
    return NAIVE_DONE;
}
