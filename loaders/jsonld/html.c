/* libxml2's HTML parser gives no positions, and ends a script at any "</", so this follows the few
 * rules of HTML's tokenizer that decide where scripts are. */
#include "loaders/jsonld/html.h"

#include "rdf/token.h"

typedef struct {
    span name, type, href;
    const char *end; /* After its '>'. */
} start_tag;

typedef struct {
    char *written;      /* The rewritten text ends here, which is never past `passed`. */
    const char *passed; /* The page is unchanged from here on. */
} rewriter;

static bool
starts_with(const char *at, const char *end, span word)
{
    return span_equal_ignoring_case((span){at, MIN((size_t)(end - at), word.size)}, word);
}

static const char *
pass_until(const char *at, const char *end, const char *stops)
{
    while (at < end && !(*at && strchr(stops, *at)))
        at++;
    return at;
}

static const char *
pass_space(const char *at, const char *end)
{
    while (at < end && token_is(*at, CHAR_SPACE))
        at++;
    return at;
}

static span
take_until(const char **at, const char *end, const char *stops)
{
    const char *start = *at;
    *at = pass_until(start, end, stops);
    return (span){start, (size_t)(*at - start)};
}

static span
take_attribute_value(const char **at, const char *end)
{
    *at = pass_space(*at + 1, end);
    if (*at == end || (**at != '"' && **at != '\''))
        return take_until(at, end, "> \t\r\n\f");
    const char quote[] = {*(*at)++, '\0'};
    span value = take_until(at, end, quote);
    *at += *at < end;
    return value;
}

static start_tag
read_start_tag(const char *at, const char *end)
{
    start_tag tag = {.name = take_until(&at, end, "/> \t\r\n\f")};
    while (at < end && *at != '>') {
        span name = take_until(&at, end, "=/> \t\r\n\f"), value = SPAN("");
        const char *after = pass_space(at, end);
        if (after < end && *after == '=') {
            at = after;
            value = take_attribute_value(&at, end);
        } else if (!name.size) {
            at = MAX(after, at + 1);
        }
        if (span_equal_ignoring_case(name, SPAN("type")) && !tag.type.data)
            tag.type = value;
        else if (span_equal_ignoring_case(name, SPAN("href")) && !tag.href.data)
            tag.href = value;
    }
    tag.end = MIN(at + 1, end);
    return tag;
}

/* Whether the element's content is text, in which no tag counts but its own end tag. */
static bool
holds_raw_text(span name)
{
    static const char *const names[] = {"script", "style", "textarea", "title"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_equal_ignoring_case(name, span_of(names[i])))
            return true;
    return false;
}

static const char *
find_end_tag(const char *at, const char *end, span name)
{
    for (; (at = memmem(at, (size_t)(end - at), "</", 2)); at += 2) {
        const char *after = at + 2 + name.size;
        if (starts_with(at + 2, end, name) &&
            (after == end || *after == '>' || *after == '/' || token_is(*after, CHAR_SPACE)))
            return at;
    }
    return end;
}

static bool
is_jsonld_script(const start_tag *tag)
{
    if (!span_equal_ignoring_case(tag->name, SPAN("script")) || !tag->type.data)
        return false;
    const char *end = tag->type.data + tag->type.size, *at = pass_space(tag->type.data, end);
    /* Some templates escape the '+'. */
    return starts_with(at, end, SPAN("application/ld&#x2B;json")) ||
           starts_with(at, end, SPAN("application/ld&#43;json")) ||
           span_equal_ignoring_case(take_until(&at, end, "; \t\r\n"), SPAN("application/ld+json"));
}

static span
without_comment_marks(const char *at, const char *end)
{
    while (at < end && (*at == '/' || *at == '*' || token_is(*at, CHAR_SPACE)))
        at++;
    while (at < end && (end[-1] == '/' || end[-1] == '*' || token_is(end[-1], CHAR_SPACE)))
        end--;
    return (span){at, (size_t)(end - at)};
}

/* A page that is also XHTML puts a script in a CDATA section, whose marks it may hide in comments.
 */
static span
without_cdata(const char *at, const char *end)
{
    span open = SPAN("<![CDATA["), close = SPAN("]]>"), inner = without_comment_marks(at, end);
    const char *inner_end = inner.data + inner.size;
    if (span_starts_with(inner, open) && starts_with(inner_end - close.size, end, close))
        return without_comment_marks(inner.data + open.size, inner_end - close.size);
    return (span){at, (size_t)(end - at)};
}

/* Turns the text up to `to` into a space for each character, and keeps its line ends. */
static void
blank_out(rewriter *r, const char *to)
{
    for (; r->passed < to; r->passed++)
        if ((*r->passed & 0xC0) != 0x80)
            *r->written++ = (char)(*r->passed == '\n' || *r->passed == '\r' ? *r->passed : ' ');
}

/* The '>' before the script and the '<' after it become the separators. */
static void
keep_script(rewriter *r, const char *start, const char *end, const char *page_end)
{
    span json = without_cdata(start, end);
    blank_out(r, start);
    r->written[-1] = SCRIPT_SEPARATOR;
    blank_out(r, json.data);
    memmove(r->written, json.data, json.size);
    r->written += json.size;
    r->passed += json.size;
    blank_out(r, end);
    if (end < page_end) {
        *r->written++ = SCRIPT_SEPARATOR;
        r->passed++;
    }
}

bool
html_keep_scripts(buffer *page, buffer *base)
{
    const char *at = buffer_span(page).data, *end = at + page->size;
    rewriter r = {page->data, at};
    bool has_base = false;
    while ((at = memchr(at, '<', (size_t)(end - at)))) {
        if (starts_with(at, end, SPAN("<!--"))) {
            const char *close = memmem(at + 2, (size_t)(end - at - 2), "-->", 3);
            at = close ? close : end;
            continue;
        }
        if (++at == end || !token_is(*at, CHAR_LETTER))
            continue;
        start_tag tag = read_start_tag(at, end);
        at = holds_raw_text(tag.name) ? find_end_tag(tag.end, end, tag.name) : tag.end;
        if (span_equal_ignoring_case(tag.name, SPAN("base")) && tag.href.data && !has_base) {
            buffer_put_span(base, tag.href);
            has_base = true;
        }
        if (is_jsonld_script(&tag) && pass_space(tag.end, at) < at)
            keep_script(&r, tag.end, at, end);
    }
    page->size = (size_t)(r.written - page->data);
    return page->size > 0;
}
