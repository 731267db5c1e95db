/* RDF/XML, between libxml2 and raptor. The filter follows the alternation of node and property
 * elements, resolves IRIs, keeps the literals, and turns property attributes into elements; see
 * skeleton.h for why.
 *
 * When errors are skipped, the filter puts SKELETON_BAD_TERM in place of what is wrong. */
#include "loaders/rdfxml/filter.h"

#include "loaders/grammar.h"
#include "rdf/iri.h"
#include "rdf/token.h"

static const xml_name rdf_description = {.iri = {RDF_NS, sizeof RDF_NS - 1},
                                         .local = {"Description", sizeof "Description" - 1}};

static bool
is_blank_text(span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!token_is(text.data[i], CHAR_SPACE))
            return false;
    return true;
}

static trivet_status
property_attribute(filter *f, xml_attribute a, trivet_error *err)
{
    if (is_named(&a.name, SPAN(""), SPAN("type")))
        a.name.iri = SPAN(RDF_NS);
    TRY(rdfxml_skip_bad_term(f, rdfxml_check_name(&a.name, AS_ATTRIBUTE, err), &a.name.iri, err));

    bool is_type = is_named(&a.name, SPAN(RDF_NS), SPAN("type"));
    skeleton_attributes syntax = {.resource = is_type ? a.value : (span){0}};
    term value;
    TRY(rdfxml_string_in(f, top(f), a.value, &value, err));
    TRY(rdfxml_resolve(f, &syntax.resource, err));
    TRY(skeleton_start(f->skeleton, &a.name, &syntax, err));
    return skeleton_end(f->skeleton, &a.name, is_type ? NULL : &value, err);
}

static trivet_status
start_in_skeleton(filter *f, const xml_name *name, skeleton_attributes syntax, trivet_error *err)
{
    TRY(rdfxml_resolve(f, &syntax.about, err));
    TRY(rdfxml_resolve(f, &syntax.resource, err));
    if (syntax.id.data)
        syntax.id_base = rdfxml_id_base(f);
    return skeleton_start(f->skeleton, name, &syntax, err);
}

static trivet_status
conflict(const xml_name *name, trivet_error *err)
{
    return error_set(err, TRIVET_SYNTAX,
                     "the rdf: attributes of <" QUOTED_NAME "> do not go together, or not here",
                     NAME_ARGS(name));
}

static trivet_status
node_element(filter *f, const xml_name *name, const attribute_set *set, trivet_error *err)
{
    bool is_bad = set->id.data == rdfxml_bad_term.data || set->node_id.data == rdfxml_bad_term.data;
    if (set->resource.data || set->parse_type.data || set->datatype.data || set->annotation.data ||
        set->annotation_node_id.data ||
        !!set->about.data + !!set->node_id.data + !!set->id.data > 1) {
        TRY(rdfxml_skip_error(f, conflict(name, err), err));
        is_bad = true;
    }
    skeleton_attributes syntax = {.about = set->about, .node_id = set->node_id, .id = set->id};
    if (is_bad)
        syntax = (skeleton_attributes){.about = rdfxml_bad_term};
    TRY(start_in_skeleton(f, name, syntax, err));
    for (size_t i = 0; i < set->property_count; i++)
        TRY(property_attribute(f, set->properties[i], err));
    return TRIVET_OK;
}

static content_kind
content_of_property(const attribute_set *set)
{
    if (!set->parse_type.data)
        return set->resource.data || set->node_id.data || set->property_count ? HOLDS_NOTHING
                                                                              : HOLDS_VALUE;
    if (span_equal(set->parse_type, SPAN("Resource")))
        return HOLDS_PROPERTIES;
    if (span_equal(set->parse_type, SPAN("Collection")))
        return HOLDS_NODES;
    return span_equal(set->parse_type, SPAN("Triple")) ? HOLDS_TRIPLE : HOLDS_XML;
}

static trivet_status
keep_reifier(filter *f, const attribute_set *set, trivet_error *err)
{
    span name = set->annotation.data ? set->annotation : set->annotation_node_id;
    if (!name.data)
        return TRIVET_OK;
    top(f)->reifier_kind = set->annotation.data ? TRIVET_IRI : TRIVET_BLANK;
    TRY(set->annotation.data
            ? rdfxml_resolve(f, &name, err)
            : rdfxml_skip_bad_term(f, rdfxml_check_xml_name(f, name, err), &name, err));
    return keep_in_scope(f, name, &top(f)->reifier, err);
}

static void
note_unversioned_triple(const filter *f)
{
    trivet_error notice;
    error_describe(&notice, TRIVET_OK,
                   "note: rdf:parseType=\"Triple\" is read as an XML literal, as in RDF 1.1. For a "
                   "triple term, put rdf:version=\"1.2\" on that element or one around it");
    xml_locate(f->handler.reader, &notice);
    if (f->sink->notice)
        f->sink->notice(f->sink->context, &notice);
}

static trivet_status
property_element(filter *f, const xml_name *name, attribute_set *set, trivet_error *err)
{
    bool has_object = set->resource.data || set->node_id.data || set->property_count;
    if (set->about.data || (set->resource.data && set->node_id.data) ||
        (set->annotation.data && set->annotation_node_id.data) ||
        has_object + !!set->parse_type.data + !!set->datatype.data > 1) {
        /* What the content means is then unknown, so all of it is left out. */
        top(f)->in_skeleton = false;
        top(f)->holds = HOLDS_XML;
        return rdfxml_skip_error(f, conflict(name, err), err);
    }
    if (set->id.data == rdfxml_bad_term.data)
        set->id = (span){0};
    if (set->node_id.data == rdfxml_bad_term.data) {
        set->node_id = (span){0};
        set->resource = rdfxml_bad_term;
    }

    content_kind holds = top(f)->holds = content_of_property(set);
    if (holds == HOLDS_TRIPLE && !top(f)->has_version) {
        note_unversioned_triple(f);
        holds = top(f)->holds = HOLDS_XML;
    }
    TRY(keep_reifier(f, set, err));
    span datatype = holds == HOLDS_XML ? SPAN(RDF_NS "XMLLiteral") : set->datatype;
    TRY(rdfxml_resolve(f, &datatype, err));
    TRY(keep_in_scope(f, datatype, &top(f)->datatype, err));

    skeleton_attributes syntax = {.id = set->id};
    if (holds == HOLDS_TRIPLE)
        TRY(skeleton_start_triple(f->skeleton, err));
    else if (holds != HOLDS_XML)
        syntax.parse_type = set->parse_type;
    if (!set->property_count) {
        syntax.resource = set->resource;
        syntax.node_id = set->node_id;
        return start_in_skeleton(f, name, syntax, err);
    }
    attribute_set object = {.about = set->resource,
                            .node_id = set->node_id,
                            .properties = set->properties,
                            .property_count = set->property_count};
    TRY(start_in_skeleton(f, name, syntax, err));
    TRY(node_element(f, &rdf_description, &object, err));
    return skeleton_end(f->skeleton, &rdf_description, NULL, err);
}

static trivet_status
push_frame(filter *f, frame fresh, trivet_error *err)
{
    if (!mem_reserve(f->options->budget, &f->frames, &f->frame_capacity, f->depth + 1))
        return out_of_memory(f->options->budget, err);
    fresh.scopes_size = f->scopes.size;
    f->frames[f->depth++] = fresh;
    return TRIVET_OK;
}

static trivet_status
check_text_size(const filter *f, trivet_error *err)
{
    if (f->text.size > f->options->term_limit)
        return error_set(err, TRIVET_LIMIT, "this literal " TERM_LIMIT_MESSAGE,
                         MEGABYTES(f->options->term_limit));
    return buffer_status(&f->text, err);
}

/* Markup in a property's text spoils its literal. After another value, it is left out. */
static trivet_status
skip_misplaced_element(filter *f, const xml_name *name, trivet_error *err)
{
    TRY(rdfxml_skip_error(f,
                          error_set(err, TRIVET_SYNTAX,
                                    "<" QUOTED_NAME
                                    "> is inside a property that already has a value; "
                                    "markup needs rdf:parseType=\"Literal\"",
                                    NAME_ARGS(name)),
                          err));
    f->skipped_depth = 1;
    return keep_in_scope(f, rdfxml_bad_term, &top(f)->datatype, err);
}

static trivet_status
on_start(void *context, const xml_name *name, xml_attribute *attributes, size_t count,
         trivet_error *err)
{
    filter *f = context;
    frame parent = *top(f);
    f->text_was_skipped = false;
    if (f->depth + f->xml.depth + f->skipped_depth > READER_MAX_DEPTH)
        return error_set(err, TRIVET_LIMIT, "elements are nested more than %d deep",
                         READER_MAX_DEPTH);
    if (f->skipped_depth) {
        f->skipped_depth++;
        return TRIVET_OK;
    }
    if (parent.holds == HOLDS_XML) {
        xml_literal_start(&f->xml, name, attributes, count);
        return check_text_size(f, err);
    }
    if (parent.holds == HOLDS_NOTHING || (parent.holds == HOLDS_TRIPLE && parent.has_child) ||
        !is_blank_text(buffer_span(&f->text)))
        return skip_misplaced_element(f, name, err);
    if (parent.holds == HOLDS_VALUE)
        top(f)->holds = HOLDS_NOTHING;
    top(f)->has_child = true;
    f->text.size = 0;

    bool is_root = f->depth == 1 && is_named(name, SPAN(RDF_NS), SPAN("RDF"));
    frame fresh = {.holds = is_root ? HOLDS_NODES : HOLDS_PROPERTIES,
                   .in_skeleton = !is_root,
                   .base = parent.base,
                   .has_version = parent.has_version,
                   .language = parent.language,
                   .direction = parent.direction};
    attribute_set set;
    TRY(push_frame(f, fresh, err));
    TRY(rdfxml_classify_attributes(f, attributes, count, &set, err));
    if (is_root)
        return TRIVET_OK;

    /* A bad name for the outermost element shows another kind of XML, so it is never skipped. */
    bool is_property = parent.holds == HOLDS_PROPERTIES;
    xml_name checked = *name;
    trivet_status status = rdfxml_check_name(name, is_property ? AS_PROPERTY : AS_NODE, err);
    TRY(f->depth == 2 ? status : rdfxml_skip_bad_term(f, status, &checked.iri, err));
    top(f)->name_is_bad = status != TRIVET_OK;
    return is_property ? property_element(f, &checked, &set, err)
                       : node_element(f, &checked, &set, err);
}

static trivet_status
end_in_skeleton(filter *f, const frame *ended, const xml_name *name, const term *value,
                trivet_error *err)
{
    if (ended->holds != HOLDS_TRIPLE && ended->reifier_kind == TRIVET_UNBOUND)
        return skeleton_end(f->skeleton, name, value, err);
    skeleton_additions additions = {
        .reifier = {ended->reifier_kind, .text = text_of(f, ended->reifier)},
        .is_list = ended->holds == HOLDS_NODES && ended->has_child,
        .holds_triple = ended->holds == HOLDS_TRIPLE};
    if (additions.holds_triple && !skeleton_has_one_triple(f->skeleton))
        TRY(rdfxml_skip_error(
            f, error_set(err, TRIVET_SYNTAX, "rdf:parseType=\"Triple\" needs exactly one triple"),
            err));
    return skeleton_end_with(f->skeleton, name, value, &additions, err);
}

static trivet_status
on_end(void *context, const xml_name *name, trivet_error *err)
{
    filter *f = context;
    f->text_was_skipped = false;
    if (f->skipped_depth) {
        f->skipped_depth--;
        return TRIVET_OK;
    }
    if (f->xml.depth) {
        xml_literal_end(&f->xml, name);
        return check_text_size(f, err);
    }
    frame ended = f->frames[--f->depth];
    term value = term_literal(buffer_span(&f->text), text_of(f, ended.datatype));
    if (!ended.datatype.size)
        TRY(rdfxml_string_in(f, &ended, value.text, &value, err));
    bool has_value = ended.holds == HOLDS_VALUE || ended.holds == HOLDS_XML;
    xml_name checked = {name->prefix, ended.name_is_bad ? rdfxml_bad_term : name->iri, name->local};
    if (ended.in_skeleton)
        TRY(end_in_skeleton(f, &ended, &checked, has_value ? &value : NULL, err));
    f->scopes.size = ended.scopes_size;
    f->text.size = 0;
    return TRIVET_OK;
}

static trivet_status
on_text(void *context, span text, trivet_error *err)
{
    filter *f = context;
    if (f->skipped_depth || f->text_was_skipped)
        return TRIVET_OK;
    if (top(f)->holds == HOLDS_XML)
        xml_literal_text(&f->xml, text);
    else if (top(f)->holds == HOLDS_VALUE)
        buffer_put_span(&f->text, text);
    else if ((f->text_was_skipped = !is_blank_text(text)))
        return rdfxml_skip_error(
            f,
            error_set(err, TRIVET_SYNTAX,
                      "text is not allowed here, only in a property without another value"),
            err);
    return check_text_size(f, err);
}

static trivet_status
on_comment_or_instruction(void *context, span target, span text, trivet_error *err)
{
    filter *f = context;
    if (top(f)->holds == HOLDS_XML)
        xml_literal_comment_or_instruction(&f->xml, target, text);
    return check_text_size(f, err);
}

/* Passes on namespace prefixes. The default namespace is left out, as users seldom know it as ":".
 */
static trivet_status
on_namespace(void *context, span prefix, span iri, trivet_error *err)
{
    const filter *f = context;
    bool usable =
        prefix.size && token_is_prefix_name(prefix) && iri_is_absolute(iri) && iri_is_writable(iri);
    if (!f->sink->prefix || !usable || top(f)->holds == HOLDS_XML)
        return TRIVET_OK;
    return f->sink->prefix(f->sink->context, prefix, iri, err);
}

static trivet_status
filter_document(filter *f, const document *source, trivet_error *err)
{
    span head;
    TRY(byte_stream_peek(source->content, &head, err));
    if (source->content->ended && is_blank_text(without_byte_order_mark(head)))
        return TRIVET_OK;

    frame outside = {.holds = HOLDS_NODES};
    TRY(keep_in_scope(f, span_of(source->base ? source->base : ""), &outside.base, err));
    TRY(push_frame(f, outside, err));
    TRY(skeleton_open(f->options->budget, f->sink, &f->skeleton, err));
    f->handler =
        (xml_handler){on_start, on_end, on_text, on_comment_or_instruction, on_namespace, f, NULL};
    TRY(xml_read(source->content, f->options, &f->handler, err));
    return skeleton_finish(f->skeleton, err);
}

trivet_status
rdfxml_parse(const document *source, const reader_options *options, const reader_sink *sink,
             trivet_error *err)
{
    filter f = {.options = options, .sink = sink};
    f.scopes = f.text = f.resolved = f.name = f.language = (buffer){.budget = options->budget};
    f.xml = (xml_literal){.out = &f.text, .names.budget = options->budget};
    f.id_hashes.text.budget = options->budget;

    trivet_status status = filter_document(&f, source, err);

    skeleton_close(f.skeleton);
    xml_literal_free(&f.xml);
    buffer_free(&f.scopes);
    buffer_free(&f.text);
    buffer_free(&f.resolved);
    buffer_free(&f.name);
    buffer_free(&f.language);
    string_table_free(&f.id_hashes);
    mem_free(f.frames);
    return status;
}
