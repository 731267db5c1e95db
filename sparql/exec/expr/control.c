/* ||, &&, IF and COALESCE, which evaluate an argument only on the rows that need it. */
#include "sparql/exec/expr/open_rows.h"

/* Evaluates the first argument into `room`, and opens the rows where it is, or is not, `marker`. */
static bool
begin_with_first(expr_program *p, expr_node *n, row_set set, term_id marker, bool equal,
                 term_id *room, open_rows *out)
{
    open_rows open;
    const term_id *values = node_evaluate(p, n->args[0], set, room);
    if (!values || !open_rows_begin(p, &open))
        return false;
    for (size_t i = 0; i < set.count; i++) {
        room[i] = values[i];
        open_rows_add_if(&open, row_at(set, i), i, (values[i] == marker) == equal);
    }
    *out = open;
    return true;
}

const term_id *
logic_evaluate(expr_program *p, expr_node *n, row_set set, term_id *room)
{
    term_id decisive = n->kind == NODE_OR ? ID_TRUE : ID_FALSE, *spare = program_vector(p);
    open_rows open;
    if (!spare || !begin_with_first(p, n, set, decisive, false, room, &open))
        return NULL;
    for (size_t k = 1; open.count && k < n->count; k++) {
        if (n == p->root) /* Only booleans are alive. */
            program_release(p);
        const term_id *truths = node_evaluate(p, n->args[k], open_rows_set(&open), spare);
        if (!truths)
            return NULL;
        open_rows_combine(&open, truths, decisive, room);
    }
    return room;
}

static bool
evaluate_into_places(expr_program *p, expr_node *n, const open_rows *open, term_id *spare,
                     term_id *room)
{
    const term_id *values = node_evaluate(p, n, open_rows_set(open), spare);
    for (size_t i = 0; values && i < open->count; i++)
        room[open->places[i]] = values[i];
    return values != NULL;
}

/* A row whose condition is an error keeps that as its value. */
const term_id *
choice_evaluate(expr_program *p, expr_node *n, row_set set, term_id *room)
{
    term_id *spare = program_vector(p);
    open_rows then, otherwise;
    if (!spare || !begin_with_first(p, n, set, ID_TRUE, true, room, &then) ||
        !open_rows_begin(p, &otherwise))
        return NULL;
    for (size_t i = 0; i < set.count; i++)
        open_rows_add_if(&otherwise, row_at(set, i), i, room[i] == ID_FALSE);
    bool done = evaluate_into_places(p, n->args[1], &then, spare, room) &&
                evaluate_into_places(p, n->args[2], &otherwise, spare, room);
    return done ? room : NULL;
}

const term_id *
coalesce_evaluate(expr_program *p, expr_node *n, row_set set, term_id *room)
{
    term_id *spare = program_vector(p);
    open_rows open;
    if (!spare || !begin_with_first(p, n, set, ID_NONE, true, room, &open))
        return NULL;
    for (size_t k = 1; open.count && k < n->count; k++) {
        if (!evaluate_into_places(p, n->args[k], &open, spare, room))
            return NULL;
        open_rows still = {open.rows, open.places, 0};
        for (size_t i = 0; i < open.count; i++)
            open_rows_add_if(&still, open.rows[i], open.places[i], room[open.places[i]] == ID_NONE);
        open = still;
    }
    return room;
}
