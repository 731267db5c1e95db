/* The rewrite passes, declared for rewrite.c and for one another.
 *
 * Each returns the new root, or NULL after a failure. An optimizing pass is applied bottom-up, so
 * it is given one node whose inputs it has already rewritten. The comment above its definition says
 * when it is legal. */
#ifndef SPARQL_ALGEBRA_PASSES_H
#define SPARQL_ALGEBRA_PASSES_H

#include "sparql/algebra/inspect.h"
#include "sparql/algebra/rewrite.h"

/* translate.c: the pass that is always needed. */
relation *translate_pattern(rewriter *w, const algebra *node, slot graph);
/* A node that has one input, over the translation of that input. */
relation *translate_unary(rewriter *w, relation *input, const algebra *node, slot graph);
relation *translate_path(rewriter *w, slot from, const path *route, slot to, slot graph);
/* The test is translated already. */
relation *translate_filter_by(rewriter *w, relation *input, expr *test);
/* The variables in scope for which no constant stands. */
var_list translate_in_scope(rewriter *w, const algebra *node, bool hidden_too);
/* The constant that stands for a variable, or NULL. */
const term *translate_binding(const rewriter *w, var_id variable);
slot translate_slot(const rewriter *w, slot s);
/* Joins a leaf, which cannot take constants, with the constants that stand for its variables. */
relation *translate_join_with_bindings(rewriter *w, relation *leaf);
/* Under GRAPH ?g: joins r with the list of graphs, unless it binds ?g already. */
relation *translate_bind_graph(rewriter *w, relation *r, slot graph);
/* The same, but only if r's partner binds or requires ?g. */
relation *translate_match_graph(rewriter *w, relation *r, const relation *partner, slot graph);

/* translate_graph_totals.c: a GROUP, given as a model, whose only key is the graph's variable. */
relation *translate_graph_totals(rewriter *w, relation model, relation *input, slot graph);

/* translate_rule.c: the rows of a triple pattern, together with those that the rule concludes. The
 * caller joins the result with the relations `beside` it, of which any may be NULL. */
relation *translate_rule(rewriter *w, predicate_rule rule, relation *stored,
                         relation *const *beside, size_t count);

/* translate_lateral.c */
relation *translate_lateral(rewriter *w, relation *left, const algebra *node, slot graph);

/* translate_call.c: the nodes that may call table functions. */
relation *translate_bgp(rewriter *w, quad_patterns patterns, slot graph);
relation *translate_triple_term(rewriter *w, const algebra *node);
relation *translate_service(rewriter *w, const algebra *node, slot graph);
/* Sets `given` in each call, while the relation still has the order of the query's text.
 * `constants` are the variables that another plan for `r` would substitute. */
void translate_note_given_variables(rewriter *w, const relation *r, var_list given,
                                    var_list constants);
/* Whether any of the predicates is a table function, or has a rule. */
bool translate_has_call(const rewriter *w, quad_patterns patterns);

/* translate_expr.c: expressions, and the joins that EXISTS becomes. */
expr *translate_new_expr(rewriter *w, expr model, expr *const *args, size_t count);
/* Copies an expression that is evaluated on the rows of *input. Each EXISTS in it becomes a
 * variable, which a new mark join above *input binds. */
expr *translate_expr(rewriter *w, const expr *e, relation **input, slot graph);
/* Whether joining r with a row of `left`, which binds some of `outer`, gives the same solutions as
 * putting the row's values in place of those variables. */
bool translate_joins_like_substitution(rewriter *w, const relation *r, const relation *left,
                                       var_list outer);
/* An ARGUMENT with those of the wanted variables that the left rows may bind. */
relation *translate_argument(rewriter *w, const relation *left, var_list wanted);
relation *translate_filter(rewriter *w, relation *input, const expr *test, slot graph);
relation *translate_optional(rewriter *w, relation *left, relation *right, const expr *test,
                             slot graph);

/* paths.c: whether `r` is a path, and every row of `other` binds one of its ends to a subject or
 * object of the path's graph. */
bool path_has_end_in_graph(const relation *r, const relation *other);
/* Makes each path of the join that has an end which is not needed take over a condition that its
 * ends differ. Nothing then reads that end, so its values can be counted. */
void paths_absorb_differences(rewriter *w, relation *join, var_list needed);

/* expose_joins.c. These return NULL where they do not apply, and change nothing. */
/* Makes a join of steps over a join, by moving each step onto the inputs that it needs: onto one
 * input if that is asked for and possible, and else onto a connected part. */
relation *lower_steps(rewriter *w, relation *r, bool onto_one_input);
/* The same, if the condition then links inputs of the join. */
relation *lower_steps_for(rewriter *w, relation *step, const condition *c);
/* The condition as it reads below a BIND, if it there links the inputs of a join or is spatial. */
const condition *condition_below_extend(rewriter *w, const relation *extend, const condition *c);

relation *fold_constants(rewriter *w, relation *r);
relation *exists_to_join(rewriter *w, relation *r);
relation *merge_joins(rewriter *w, relation *r);
relation *sink_linking_exists(rewriter *w, relation *r);
relation *place_filters(rewriter *w, relation *r);
relation *equalities_to_values(rewriter *w, relation *r);
relation *nest_wide_stars(rewriter *w, relation *r);
relation *nest_long_optionals(rewriter *w, relation *r);
relation *simplify_aggregates(rewriter *w, relation *r);
relation *close_path_cycles(rewriter *w, relation *r);
relation *add_implied_cycle(rewriter *w, relation *r);
relation *drop_distinct_over_paths(rewriter *w, relation *r);
relation *name_aggregates(rewriter *w, relation *r);
relation *order_after_distinct(rewriter *w, relation *r);
relation *push_limits(rewriter *w, relation *r);
relation *mark_ignored_duplicates(rewriter *w, relation *r);

static inline bool
rewriter_may_move(rewriter *w)
{
    return w->moves_left && w->moves_left--;
}

#endif
