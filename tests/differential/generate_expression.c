/* Random expressions, for FILTER, BIND and the clauses of SELECT. */
#include "tests/differential/generator.h"

void
number(generator *g, variables near, int depth)
{
    unsigned kind = pick_below(g->rng, depth > 0 ? 12 : 7);
    if (kind < 5) {
        variable(g, near & (VALUES | COMPUTED) || !near ? VALUES | COMPUTED : near, near);
        return;
    }
    if (kind < 7) {
        constant(g, SORT_NUMBER);
        return;
    }
    if (kind < 11)
        say(g, "(");
    else
        SAY_ONE(g, "ABS(", "ROUND(", "xsd:integer(", "( -");
    number(g, near, depth - 1);
    if (kind < 11) {
        SAY_ONE(g, "+", "+", "-", "*", "*", "/");
        number(g, near, depth - 1);
    }
    say(g, ")");
}

void
value(generator *g, variables near, int depth)
{
    switch (pick_below(g->rng, depth > 0 ? 12 : 6)) {
    case 0:
        say_atom(g, term_for(g->rng, member(g, ALL)));
        return;
    case 1:
    case 6:
        number(g, near, depth);
        return;
    case 7:
        say(g, "COALESCE(");
        value(g, near, depth - 1);
        say(g, ",");
        break;
    case 8:
        say(g, "IF(");
        condition(g, near, depth - 1);
        say(g, ",");
        value(g, near, depth - 1);
        say(g, ",");
        break;
    case 9:
        SAY_ONE(g, "STR(", "STR(", "DATATYPE(", "LANG(", "UCASE(", "CONCAT( \"a\" ,", "LANGDIR(",
                "SUBJECT(", "OBJECT(", "TRIPLE( :a , :v ,");
        break;
    case 10:
        say(g, "(");
        condition(g, near, depth - 1);
        say(g, ")");
        return;
    default:
        variable(g, ALL, near);
        return;
    }
    value(g, near, depth - 1);
    say(g, ")");
}

static void
exists(generator *g, variables near)
{
    SAY_ONE(g, "EXISTS", "NOT EXISTS");
    group(g, near);
}

void
range_test(generator *g, variables near)
{
    variables tested = member(g, near & VALUES ? near & VALUES : VALUES | COMPUTED);
    term_sort sort = chance(g->rng, 70) ? SORT_NUMBER : SORT_LITERAL;
    do {
        bool flipped = chance(g->rng, 25);
        flipped ? constant(g, sort) : (void)say_variable(g, tested);
        SAY_ONE(g, "<", "<=", ">", ">=");
        flipped ? (void)say_variable(g, tested) : constant(g, sort);
    } while (maybe(g, 25, "&&"));
}

/* The shapes that optimizers turn into substitutions, joins and tables. */
static void
equality_test(generator *g, variables near)
{
    unsigned kind = pick_below(g->rng, 8);
    if (kind < 2)
        SAY_ONE(g, "sameTerm(", "sameTerm(", "! sameTerm(");
    bool takes_part = chance(g->rng, 8);
    if (takes_part)
        SAY_ONE(g, "SUBJECT(", "PREDICATE(", "OBJECT(");
    variables left = variable(g, ALL, near);
    if (takes_part) {
        say(g, ")");
        left = member(g, ALL);
    }
    if (kind < 2)
        say(g, ",");
    else if (kind < 7)
        SAY_ONE(g, "=", "=", "!=");
    else
        SAY_ONE(g, "IN (", "IN (", "NOT IN (");
    do {
        if (chance(g->rng, kind == 7 ? 15 : 45))
            variable(g, near & ~left ? ALL : left, near & ~left & (left & NODES ? NODES : ALL));
        else
            say_atom(g, term_for(g->rng, left));
    } while (kind == 7 && maybe(g, 65, ","));
    if (kind < 2 || kind == 7)
        say(g, ")");
}

void
condition(generator *g, variables near, int depth)
{
    unsigned kind = pick_below(g->rng, depth > 0 ? 20 : 14);
    if (kind < 3 && g->fuel > 0) {
        exists(g, near);
    } else if (kind < 7) {
        equality_test(g, near);
    } else if (kind < 9 && near & (VALUES | COMPUTED)) {
        range_test(g, near);
    } else if (kind < 12) {
        SAY_ONE(g, "BOUND(", "! BOUND(", "BOUND(", "isIRI(", "! isBlank(", "isLiteral(", "isBlank(",
                "! isLiteral(", "isTRIPLE(", "! isTRIPLE(", "hasLANG(");
        variable(g, ALL, near);
        say(g, ")");
    } else if (kind < 14) {
        value(g, near, depth);
        if (chance(g->rng, 85)) {
            SAY_ONE(g, "=", "!=", "<", ">=");
            value(g, near, depth - 1);
        }
    } else if (kind < 15) {
        SAY_ONE(g, "CONTAINS( STR(", "STRENDS( STR(", "REGEX( STR(");
        variable(g, ALL, near);
        SAY_ONE(g, ") , \"a\" )", ") , \"b\" )", ") , \"1\" )");
    } else {
        SAY_ONE(g, "(", "(", "(", "! (");
        do
            condition(g, near, depth - 1);
        while (chance(g->rng, 55) && (SAY_ONE(g, "||", "||", "&&"), true));
        say(g, ")");
    }
}
