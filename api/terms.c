/* The terms that a program hands in, and the helpers for RDF 1.2's. */
#include "api/private.h"
#include "rdf/iri.h"
#include "rdf/language_tag.h"
#include "rdf/token.h"
#include "rdf/triple_term.h"

trivet_status
require_iri(span text, const char *role, trivet_error *err)
{
    if (text.size && iri_is_absolute(text) && iri_is_writable(text))
        return TRIVET_OK;
    return error_set(err, TRIVET_INVALID,
                     "%s must be an absolute IRI, such as http://example.org/a, not \"%.*s\"", role,
                     SPAN_ARGS(text));
}

static trivet_status
check_literal(const term *t, trivet_error *err)
{
    bool needs_language =
        span_equal(t->datatype, language_direction(t->language).size ? SPAN(RDF_NS "dirLangString")
                                                                     : SPAN(RDF_NS "langString"));
    if (t->text.size && utf8_find_invalid(t->text))
        return error_set(err, TRIVET_INVALID, "the literal is not UTF-8");
    if (!t->language.size && !needs_language)
        return t->datatype.size ? require_iri(t->datatype, "a datatype", err) : TRIVET_OK;
    if (t->datatype.size && !needs_language)
        return error_set(err, TRIVET_INVALID, "a literal cannot have a language and a datatype");
    if (!t->language.size || !token_is_lang_dir(t->language))
        return error_set(err, TRIVET_INVALID, "\"%.*s\" is not a language tag",
                         SPAN_ARGS(t->language));
    return TRIVET_OK;
}

static bool
is_label(span text)
{
    return text.size &&
           token_blank_label(text.data, text.data + text.size) == text.data + text.size;
}

static trivet_status
build_triple_term(const term given[TRIPLE_PARTS], buffer *text, term *out, trivet_error *err)
{
    term parts[TRIPLE_PARTS];
    for (unsigned i = 0; i < TRIPLE_PARTS; i++) {
        TRY(validate_term(&given[i], &parts[i], err));
        if (parts[i].kind == TRIVET_BLANK && !is_label(parts[i].text))
            return error_set(err, TRIVET_INVALID, "_:%.*s is not the label of a blank node",
                             SPAN_ARGS(parts[i].text));
    }
    if (!is_rdf_triple(parts))
        return error_set(err, TRIVET_INVALID,
                         "a triple term needs an IRI or a blank node as its subject, and an IRI as "
                         "its predicate");
    return triple_term_build(text, parts, out, err);
}

/* Equal terms must have equal text, so the text has to be just what its parts would make. */
static trivet_status
check_triple_term(const term *t, trivet_error *err)
{
    if (triple_term_depth(t) > TRIPLE_MAX_DEPTH)
        return error_set(err, TRIVET_LIMIT, TRIPLE_TOO_DEEP, TRIPLE_MAX_DEPTH);
    term parts[TRIPLE_PARTS], rebuilt = {0};
    buffer text = {0};
    trivet_status status =
        triple_term_split(t, parts) ? build_triple_term(parts, &text, &rebuilt, err) : TRIVET_OK;
    if (status == TRIVET_OK && !term_equal(t, &rebuilt))
        status = error_set(err, TRIVET_INVALID,
                           "a triple term must come from a result or from trivet_term_new_triple");
    buffer_free(&text);
    return status;
}

trivet_status
validate_term(const term *given, term *out, trivet_error *err)
{
    *out = (term){given->kind, .text = given->text};
    switch (given->kind) {
    case TRIVET_IRI:
        return require_iri(given->text, "the value", err);
    case TRIVET_LITERAL:
        *out = given->language.size ? term_language_string(given->text, given->language)
                                    : term_literal(given->text, given->datatype);
        return check_literal(given, err);
    case TRIVET_BLANK:
        return TRIVET_OK;
    case TRIVET_TRIPLE:
        return check_triple_term(out, err);
    default:
        return error_set(err, TRIVET_INVALID,
                         "the value is no IRI, literal, blank node or triple term");
    }
}

static bool
is_not_stored(const void *err, span label)
{
    return id_from_blank_label(label) == ID_NONE &&
           error_set((trivet_error *)err, TRIVET_INVALID,
                     "_:%.*s is not the label of a stored blank node", SPAN_ARGS(label));
}

trivet_status
require_stored_blanks(const term *t, trivet_error *err)
{
    return term_has_such_blank(t, is_not_stored, err) ? TRIVET_INVALID : TRIVET_OK;
}

static span
move_text(char **to, span text)
{
    span moved = {*to, text.size};
    if (text.size)
        *to = mempcpy(*to, text.data, text.size);
    return moved;
}

term *
clone_term(const term *t)
{
    term *copy = mem_alloc(NULL, sizeof *t + t->text.size + t->datatype.size + t->language.size);
    if (!copy)
        return NULL;
    char *text = (char *)(copy + 1);
    copy->kind = t->kind;
    copy->text = move_text(&text, t->text);
    copy->datatype = move_text(&text, t->datatype);
    copy->language = move_text(&text, t->language);
    language_tag_normalize(text - t->language.size, t->language.size);
    return copy;
}

trivet_text
trivet_term_direction(const trivet_term *t, trivet_text *tag)
{
    if (tag)
        *tag = language_without_direction(t->language);
    return language_direction(t->language);
}

bool
trivet_term_split_triple(const trivet_term *t, trivet_term parts[3])
{
    return triple_term_split(t, parts);
}

trivet_status
trivet_term_new_triple(const trivet_term parts[3], trivet_term **out, trivet_error *err)
{
    buffer text = {0};
    term made;
    *out = NULL;
    trivet_status status = build_triple_term(parts, &text, &made, err);
    if (status == TRIVET_OK && !(*out = clone_term(&made)))
        status = out_of_memory(NULL, err);
    buffer_free(&text);
    return status;
}

void
trivet_term_free(trivet_term *t)
{
    mem_free(t);
}
