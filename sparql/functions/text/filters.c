/* Lets the text index find the candidates of a filter on a stored string.
 *
 * A string that has some text in it also has each run of that text's letters inside one of its
 * words. So the filter implies a search, such as '*ord* ind*' for CONTAINS(?s, "ord ind"). */
#include <unigbrk.h>
#include <unistr.h>

#include "indexes/text/text_index.h"
#include "rdf/token.h"
#include "sparql/algebra/relation.h"
#include "sparql/exec/expr/regex_syntax.h"
#include "sparql/functions/namespaces.h"
#include "sparql/functions/text/call.h"
#include "store/tree/cursor.h"

enum { SHORTEST_PIECE = 3, LONGEST_PIECE = 64, PIECES_MAX = 4 };

/* Text that every string has which passes a filter. A NUL stands for any text, and a space also for
 * the start of the string. */
typedef struct {
    bool through_str;  /* IRIs and other literals may pass too. */
    bool changes_case; /* The string has the text in some other case. */
    buffer text;
} implied_text;

static bool
read_operand(const expr *e, implied_text *out)
{
    for (; e->kind == EXPR_STR || e->kind == EXPR_LCASE || e->kind == EXPR_UCASE; e = e->args[0])
        *(e->kind == EXPR_STR ? &out->through_str : &out->changes_case) = true;
    return e->kind == EXPR_VARIABLE;
}

static bool
is_string(const expr *e)
{
    return e->kind == EXPR_CONSTANT && e->constant->kind == TRIVET_LITERAL &&
           !e->constant->datatype.size;
}

/* Whether a backslash and this character are a whole escape. Others, such as \x41, go on. */
static bool
ends_escape(char c)
{
    return !token_is(c, CHAR_LETTER | CHAR_DIGIT) || strchr("bBcCdDiIsSwWnrt", c);
}

/* Reads the plain characters of a pattern, up to its first group, class, counted repeat or longer
 * escape. */
static void
put_plain_parts(span pattern, buffer *out)
{
    if (memchr(pattern.data, '|', pattern.size))
        return;
    for (size_t i = 0; i < pattern.size; i++) {
        char c = pattern.data[i];
        if (c == '*' || c == '?' || c == '{') /* The last character need not be there. */
            while (out->size && (out->data[--out->size] & 0xC0) == 0x80)
                continue;
        if (c == '(' || c == '[' || c == '{')
            return;
        if (c == '\\' && (++i == pattern.size || !ends_escape(pattern.data[i])))
            return;
        buffer_put(out, (char)(c == '^' ? ' ' : strchr("\\.+*?$", c) ? '\0' : c));
    }
}

static bool
read_filter(const expr *test, implied_text *out)
{
    bool is_regex = test->kind == EXPR_REGEX;
    if ((!is_regex && test->kind != EXPR_CONTAINS && test->kind != EXPR_STRSTARTS &&
         test->kind != EXPR_STRENDS) ||
        !read_operand(test->args[0], out) || !is_string(test->args[1]))
        return false;
    unsigned flags = 0;
    if (test->count > 2 &&
        (!is_string(test->args[2]) || !regex_parse_flags(test->args[2]->constant->text, &flags) ||
         flags & REGEX_SPACED))
        return false;
    out->changes_case |= (flags & REGEX_CASELESS) != 0;
    if (test->kind == EXPR_STRSTARTS)
        buffer_put(&out->text, ' ');
    if (is_regex && !(flags & REGEX_QUOTED))
        put_plain_parts(test->args[1]->constant->text, &out->text);
    else
        buffer_put_span(&out->text, test->args[1]->constant->text);
    return true;
}

/* Whether all the cases of a letter are sure to fold alike. Unicode still gives capitals to rare
 * letters, and iota is also the capital of an accent. */
static bool
has_settled_cases(ucs4_t c)
{
    return c < 0x180 || (c >= U'Α' && c <= U'џ' && c != U'Ι' && c != U'ι');
}

static character_kind
kind_in(const implied_text *implied, ucs4_t c)
{
    character_kind kind = character_kind_of(c);
    return kind == CHARACTER_JOINING && implied->changes_case && !has_settled_cases(c)
               ? CHARACTER_OTHER
               : kind;
}

/* Pieces that start a word are found by their prefix. Failing those, the longest piece is sought
 * inside every word. */
static void
put_implied_search(const implied_text *implied, buffer *out)
{
    const uint8_t *text = (const uint8_t *)implied->text.data;
    size_t size = implied->text.size, prefixes = 0;
    span longest = {0};
    ucs4_t previous = 0, first, next;
    for (size_t start = 0, end; start < size && prefixes < PIECES_MAX; start = end) {
        end = start + (size_t)u8_mbtouc(&first, text + start, size - start);
        character_kind kind = kind_in(implied, first);
        bool starts_word = previous == ' ' ||
                           (character_kind_of(previous) == CHARACTER_UNSPACED &&
                            kind == CHARACTER_UNSPACED && uc_is_grapheme_break(previous, first));
        previous = first;
        while (kind == CHARACTER_JOINING && end < size && end - start < LONGEST_PIECE) {
            size_t bytes = (size_t)u8_mbtouc(&next, text + end, size - end);
            if (kind_in(implied, next) != CHARACTER_JOINING)
                break;
            end += bytes;
        }
        span piece = {implied->text.data + start, end - start};
        if (kind == CHARACTER_OTHER || piece.size < SHORTEST_PIECE)
            continue;
        if (starts_word)
            buffer_printf(out, "%s%.*s*", prefixes++ ? " " : "", SPAN_ARGS(piece));
        else if (piece.size > longest.size)
            longest = piece;
    }
    if (!prefixes && longest.size)
        buffer_printf(out, "*%.*s*", SPAN_ARGS(longest));
}

/* Whether all objects of the predicate, or of any if that is NULL, are strings. */
static trivet_status
has_only_strings(txn *t, const term *predicate, bool *out, trivet_error *err)
{
    term_id id = ID_NONE;
    uint64_t all, strings;
    if (predicate)
        TRY(dictionary_find(txn_dictionary(t), predicate, &id, err));
    const key_tree *table = txn_order(t, predicate ? ORDER_POS : ORDER_OSP);
    unsigned column = predicate != NULL;
    key_range range = key_range_of_prefix(&id, column);
    TRY(tree_count(table, &range, &all, err));
    range.low.column[column] = id_make(FIRST_TEXT_TAG, 0);
    range.high.column[column] = id_make(LAST_TEXT_TAG, ID_PAYLOAD_MAX);
    TRY(tree_count(table, &range, &strings, err));
    *out = strings == all;
    return TRIVET_OK;
}

/* Through STR, IRIs and other literals may pass too, unless a pattern shows that there are none. */
static trivet_status
passes_only_strings(const filter_site *site, const implied_text *implied, bool *out,
                    trivet_error *err)
{
    *out = !implied->through_str;
    for (size_t i = 0; !*out && i < site->join->count; i++) {
        const relation *input = site->join->inputs[i];
        if (input->kind == REL_PATTERN && input->pattern.at[OBJECT].variable == site->variable)
            TRY(has_only_strings(site->snapshot, input->pattern.at[PREDICATE].constant, out, err));
    }
    return TRIVET_OK;
}

static bool
has_index(const filter_site *site)
{
    return txn_table(site->snapshot, text_index.tables[0]);
}

/* The search is parsed without the index too, so that a bad one fails in any store. */
static trivet_status
call_search(const filter_site *site, span search, table_call *out, trivet_error *err)
{
    arena *a = site->arena;
    term string = term_literal(search, (span){0});
    text_call *call = text_call_new(FIND_CANDIDATES, a);
    if (!call || !(call->search.constant = term_copy(a, &string)))
        return out_of_memory(a->budget, err);
    TRY(text_query_parse(search, SYNTAX_VIRTUOSO, a, &call->query, err));
    call->arguments[OUT_LITERAL].variable = call->outputs[OUT_LITERAL] = site->variable;
    if (has_index(site))
        *out = (table_call){&text_candidates_function, .object = {&call->search, 1}, .state = call};
    return TRIVET_OK;
}

static trivet_status
call_implied_search(const filter_site *site, const implied_text *implied, buffer *search,
                    table_call *out, trivet_error *err)
{
    bool is_safe = false;
    TRY(buffer_status(&implied->text, err));
    put_implied_search(implied, search);
    TRY(buffer_status(search, err));
    if (search->size)
        TRY(passes_only_strings(site, implied, &is_safe, err));
    if (!is_safe)
        return TRIVET_OK;
    TRY(call_search(site, buffer_span(search), out, err));
    /* A filter compares code points, so its text may end in the middle of a letter. */
    const text_query *parsed = &((const text_call *)out->state)->query;
    for (size_t i = 0; i < parsed->term_count; i++)
        parsed->terms[i].splits_letters = true;
    return TRIVET_OK;
}

static bool
is_search(const expr *test)
{
    return test->kind == EXPR_CALL && test->function &&
           span_equal(test->function->iri, SPAN(BIF_NS "contains")) && test->count == 2 &&
           test->args[0]->kind == EXPR_VARIABLE && is_string(test->args[1]);
}

trivet_status
text_filter_candidates(const filter_site *site, table_call *out, trivet_error *err)
{
    if (is_search(site->test))
        return call_search(site, site->test->args[1]->constant->text, out, err);
    buffer search = {.budget = site->arena->budget};
    implied_text implied = {.text = search};
    trivet_status status = has_index(site) && read_filter(site->test, &implied)
                               ? call_implied_search(site, &implied, &search, out, err)
                               : TRIVET_OK;
    buffer_free(&implied.text);
    buffer_free(&search);
    return status;
}
