/* Worlds cannot be shared, nor created or freed concurrently, so they are made under a lock and
 * kept until the process ends.
 *
 * Setting up a query costs rasqal several times what parsing a short one does. Lowered text holds
 * no names or constants, so the same few shapes come again and again, and each world keeps the
 * trees of recent ones. */
#include "sparql/parse/grammar.h"

#include <pthread.h>
#include <stdio.h>

#include "base/hash.h"
#include "rdf/raptor_pool.h"

enum { SHAPES = 64, LONGEST_SHAPE = 1000 };

typedef struct {
    rasqal_query *tree;
    size_t size;
    char text[LONGEST_SHAPE];
} known_shape;

struct grammar {
    grammar *next_idle;
    rasqal_world *world;
    raptor_uri *base;
    grammar_complaint *complaint;
    bool complained;
    rasqal_query *long_tree;
    known_shape shapes[SHAPES];
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static grammar *idle;

static void
note_complaint(void *context, raptor_log_message *message)
{
    grammar *g = context;
    if (message->level < RAPTOR_LOG_LEVEL_ERROR || !g->complaint || g->complained)
        return;
    g->complained = true;
    g->complaint->line = message->locator ? message->locator->line : 0;
    snprintf(g->complaint->text, sizeof g->complaint->text, "%s", message->text);
}

static bool
open_world(grammar *g)
{
    raptor_world *raptor = raptor_new_world();
    if (!raptor || !(g->world = rasqal_new_world()))
        return false;
    /* Leave the process-wide state of libxml2 and libcurl alone. */
    raptor_world_set_flag(raptor, RAPTOR_WORLD_FLAG_LIBXML_GENERIC_ERROR_SAVE, 0);
    raptor_world_set_flag(raptor, RAPTOR_WORLD_FLAG_LIBXML_STRUCTURED_ERROR_SAVE, 0);
    raptor_world_set_flag(raptor, RAPTOR_WORLD_FLAG_WWW_SKIP_INIT_FINISH, 1);
    if (raptor_world_open(raptor))
        return false;
    rasqal_world_set_raptor(g->world, raptor);
    rasqal_world_set_warning_level(g->world, 0);
    if (rasqal_world_open(g->world))
        return false;
    rasqal_world_set_log_handler(g->world, g, note_complaint);
    return (g->base = raptor_new_uri(raptor, (const unsigned char *)"t:"));
}

static grammar *
new_grammar(void)
{
    grammar *g = mem_calloc(NULL, 1, sizeof *g);
    raptor_pool_lock();
    bool opened = g && open_world(g);
    raptor_pool_unlock();
    if (!opened)
        mem_free(g);
    return opened ? g : NULL;
}

grammar *
grammar_borrow(void)
{
    pthread_mutex_lock(&pool_lock);
    grammar *g = idle;
    if (g)
        idle = g->next_idle;
    pthread_mutex_unlock(&pool_lock);
    return g ? g : new_grammar();
}

static void
replace_tree(rasqal_query **kept, rasqal_query *tree)
{
    if (*kept)
        rasqal_free_query(*kept);
    *kept = tree;
}

void
grammar_return(grammar *g)
{
    if (!g)
        return;
    replace_tree(&g->long_tree, NULL);
    pthread_mutex_lock(&pool_lock);
    g->next_idle = idle;
    idle = g;
    pthread_mutex_unlock(&pool_lock);
}

static rasqal_query *
prepare(grammar *g, const char *text, grammar_complaint *complaint)
{
    *complaint = (grammar_complaint){0};
    rasqal_query *tree = rasqal_new_query(g->world, "sparql11", NULL);
    if (!tree)
        return NULL;
    rasqal_query_set_feature(tree, RASQAL_FEATURE_NO_NET, 1);
    g->complaint = complaint;
    g->complained = false;
    /* It may log an error and still report success. */
    if (rasqal_query_prepare(tree, (const unsigned char *)text, g->base) || g->complained)
        replace_tree(&tree, NULL);
    g->complaint = NULL;
    return tree;
}

rasqal_query *
grammar_parse(grammar *g, span text, grammar_complaint *complaint)
{
    if (text.size > LONGEST_SHAPE) {
        replace_tree(&g->long_tree, prepare(g, text.data, complaint));
        return g->long_tree;
    }
    known_shape *shape = &g->shapes[hash_bytes(text.data, text.size, 0) % SHAPES];
    if (!shape->tree || !span_equal((span){shape->text, shape->size}, text)) {
        replace_tree(&shape->tree, prepare(g, text.data, complaint));
        memcpy(shape->text, text.data, text.size);
        shape->size = text.size;
    }
    return shape->tree;
}
