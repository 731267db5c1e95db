/* The report for people: for each shape whose targets have results, a heading and a table. */
#include <inttypes.h>

#include "base/escape.h"
#include "rdf/language_tag.h"
#include "rdf/write_term.h"
#include "shacl/report.h"
#include "shacl/wording.h"
#include "sparql/results/table.h"

enum { ROWS_AT_ONCE = 512, SHOWN_BYTES = 120, LABEL_BYTES = 60 };

struct report_table {
    const report *report;
    trivet_write_options options;
    document document;
    size_t group, next; /* The next result, and its group. */
    table *table;       /* The group's, once it has begun. */
    term_reader *reader;
    arena scratch;
    pair_list found;
    node_set labelled; /* The nodes of the rows that are being written. */
    value_lists labels;
    buffer lines, text;
    size_t text_read;
    bool has_ended;
};

#define NAME(literal)                                                                              \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

trivet_status
report_table_open(const report *r, const trivet_write_options *options, report_table **out,
                  trivet_error *err)
{
    static const span names[] = {NAME("node"), NAME("path"), NAME("value"), NAME("problem")};
    budget *b = r->settings->budget;
    report_table *t = *out = mem_alloc(b, sizeof *t);
    if (!t)
        return out_of_memory(b, err);
    *t = (report_table){r,
                        *options,
                        {COUNT_OF(names), names, r->shapes.prefixes},
                        .scratch.budget = b,
                        .found.budget = b,
                        .lines.budget = b,
                        .text.budget = b};
    return TRIVET_OK;
}

void
report_table_free(report_table *t)
{
    if (!t)
        return;
    table_free(t->table);
    term_reader_close(t->reader);
    arena_free(&t->scratch);
    pair_list_free(&t->found);
    buffer_free(&t->lines);
    buffer_free(&t->text);
    mem_free(t);
}

/* Text */

static span
shortened(span text, size_t most)
{
    return text.size > most ? wording_whole_characters((span){text.data, most}) : text;
}

/* Tabs and line breaks would end the cell, so each run of white space becomes one space. */
static void
put_prose(buffer *out, span text, size_t most)
{
    span shown = shortened(text, most);
    for (size_t i = 0; i < shown.size; i++) {
        bool is_space = shown.data[i] && strchr(" \t\r\n", shown.data[i]);
        if (!is_space)
            buffer_put(out, shown.data[i]);
        else if (out->size && out->data[out->size - 1] != ' ')
            buffer_put(out, ' ');
    }
    buffer_puts(out, shown.size < text.size ? "..." : "");
}

/* Keeps the better text of the two: one in English or without a language, if there is any. */
static void
prefer(term *best, const term *candidate)
{
    bool suits = !candidate->language.size || language_matches(candidate->language, SPAN("en"));
    bool best_suits = !best->language.size || language_matches(best->language, SPAN("en"));
    if (candidate->kind == TRIVET_LITERAL && (!best->kind || (suits && !best_suits)))
        *best = *candidate;
}

/* Follows a name, unless it only repeats the end of that. */
static void
put_label(buffer *out, const term *label)
{
    size_t size = label->text.size;
    if (!size || (size < out->size && out->data[out->size - size - 1] == ':' &&
                  span_equal((span){out->data + out->size - size, size}, label->text)))
        return;
    buffer_puts(out, " (");
    put_prose(out, label->text, LABEL_BYTES);
    buffer_put(out, ')');
}

static void
put_shape_label(buffer *out, const shape_node *node)
{
    const shacl_word properties[] = {SH_name, RDFS_label};
    term best = {0};
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        node_list labels = node_values(node, properties[i]);
        for (size_t j = 0; j < labels.count; j++)
            prefer(&best, &labels.items[j]->term);
    }
    put_label(out, &best);
}

/* Rows */

static trivet_status
find_labels(report_table *t, size_t end, trivet_error *err)
{
    static const char *const properties[] = {
        (RDFS_NS "label"), "http://www.w3.org/2004/02/skos/core#prefLabel",
        "https://schema.org/name", "http://schema.org/name", "http://xmlns.com/foaf/0.1/name"};
    for (size_t i = t->next; i < end; i++) {
        const validation_result *result = &t->report->results[i];
        TRY(pair_list_add(&t->found, (term_id[]){result->focus, result->value}, NULL,
                          result->value == ID_NONE ? 1 : 2, err));
    }
    TRY(pair_list_take_keys(&t->found, &t->scratch, &t->labelled, err));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        term property = term_iri(span_of(properties[i]));
        TRY(lookup_values(t->report->settings, t->labelled, &(path){PATH_LINK, .iri = &property},
                          SIZE_MAX, &t->found, err));
    }
    return pair_list_take_lists(&t->found, t->labelled, &t->scratch, &t->labels, err);
}

static trivet_status
prefer_id(report_table *t, term *best, term_id id, trivet_error *err)
{
    term candidate;
    TRY(term_reader_read(t->reader, &id, 1, &candidate, err));
    prefer(best, &candidate);
    return TRIVET_OK;
}

static trivet_status
put_node(report_table *t, term_id id, trivet_error *err)
{
    term node, label = {0};
    TRY(term_reader_read(t->reader, &id, 1, &node, err));
    bool is_cut = node.kind == TRIVET_LITERAL && node.text.size > SHOWN_BYTES;
    if (is_cut)
        node.text = shortened(node.text, SHOWN_BYTES);
    write_turtle_term(&t->lines, &node, t->document.prefixes);
    buffer_puts(&t->lines, is_cut ? "..." : "");
    size_t place = node_set_find(t->labelled, id);
    node_set labels = place == NOT_IN_SET ? (node_set){0} : value_lists_at(&t->labels, place);
    for (size_t i = 0; i < labels.count; i++)
        TRY(prefer_id(t, &label, labels.ids[i], err));
    put_label(&t->lines, &label);
    return TRIVET_OK;
}

static trivet_status
put_problem(report_table *t, const validation_result *result, trivet_error *err)
{
    const shape_node *severity = result->constraint->owner->severity;
    term message = {0};
    if (severity && (severity->key == SH_Warning || severity->key == SH_Info))
        buffer_printf(&t->lines, "%s: ", word_name(severity->key));
    for (size_t i = 0; result_message(result, i) != ID_NONE; i++)
        TRY(prefer_id(t, &message, result_message(result, i), err));
    put_prose(&t->lines, message.text, SIZE_MAX);
    return TRIVET_OK;
}

static trivet_status
put_row(report_table *t, const validation_result *result, trivet_error *err)
{
    const shape *source = result->constraint->owner;
    TRY(put_node(t, result->focus, err));
    buffer_put(&t->lines, '\t');
    if (result->predicate != ID_NONE) {
        TRY(put_node(t, result->predicate, err));
    } else if (source->path) {
        wording_path(&t->lines, source->path, t->document.prefixes);
        put_shape_label(&t->lines, source->node);
    }
    buffer_put(&t->lines, '\t');
    if (source->path || result->value != result->focus)
        TRY(put_node(t, result->value, err));
    buffer_put(&t->lines, '\t');
    TRY(put_problem(t, result, err));
    buffer_put(&t->lines, '\n');
    term_reader_release(t->reader);
    return TRIVET_OK;
}

static void
put_count(buffer *out, uint64_t count, const char *noun)
{
    buffer_printf(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void
put_heading(report_table *t, const result_group *group)
{
    t->lines.size = 0;
    wording_node(&t->lines, group->shape->node, t->document.prefixes);
    put_shape_label(&t->lines, group->shape->node);
    buffer_puts(&t->text, t->options.colour ? "\033[1m" : "");
    escape_terminal(&t->text, buffer_span(&t->lines));
    buffer_puts(&t->text, t->options.colour ? "\033[0m: " : ": ");
    put_count(&t->text, group->end - t->next, "result");
    buffer_puts(&t->text, " for ");
    put_count(&t->text, group->focus_nodes, "focus node");
    buffer_puts(&t->text, "\n\n");
}

static trivet_status
put_more_rows(report_table *t, trivet_error *err)
{
    const result_group *group = &t->report->groups[t->group];
    if (!t->reader)
        TRY(term_reader_open(t->report->settings->terms, &t->reader, err));
    if (!t->table) {
        if (!(t->table = table_new(&t->document, &t->options, t->text.budget)))
            return out_of_memory(t->text.budget, err);
        put_heading(t, group);
    }
    size_t end = MIN(t->next + ROWS_AT_ONCE, group->end);
    arena_reset(&t->scratch);
    TRY(find_labels(t, end, err));
    for (t->lines.size = 0; t->next < end; t->next++)
        TRY(put_row(t, &t->report->results[t->next], err));
    TRY(buffer_status(&t->lines, err));
    table_add_lines(t->table, buffer_span(&t->lines), &t->text);
    if (end == group->end) {
        buffer_put(&t->text, '\n');
        table_free(t->table);
        t->table = NULL;
        t->group++;
    }
    return TRIVET_OK;
}

static void
put_verdict(buffer *out, const trivet_validation *summary)
{
    const uint64_t counts[] = {summary->violations, summary->warnings, summary->infos};
    const char *const nouns[] = {"violation", "warning", "note"}, *separator = ": ";
    buffer_puts(out, summary->conforms ? "Conforms" : "Does not conform");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (!counts[i])
            continue;
        buffer_puts(out, separator);
        put_count(out, counts[i], nouns[i]);
        separator = ", ";
    }
    if (!summary->focus_nodes) {
        buffer_puts(out, ", but nothing was validated: no shape had a target in the data.\n");
        return;
    }
    buffer_puts(out, ". Validated ");
    put_count(out, summary->focus_nodes, "focus node");
    buffer_puts(out, " of ");
    put_count(out, summary->shapes, "shape");
    buffer_puts(out, summary->partial ? ", with parts of the shapes left out.\n" : ".\n");
}

trivet_status
report_table_read(report_table *t, char *bytes, size_t capacity, size_t *size, trivet_error *err)
{
    for (*size = 0; *size < capacity;) {
        size_t part = MIN(t->text.size - t->text_read, capacity - *size);
        if (part) {
            memcpy(bytes + *size, t->text.data + t->text_read, part);
            t->text_read += part;
            *size += part;
            continue;
        }
        if (t->has_ended)
            return TRIVET_DONE;
        t->text.size = t->text_read = 0;
        t->has_ended = t->group == t->report->group_count;
        if (t->has_ended)
            put_verdict(&t->text, &t->report->summary);
        else
            TRY(put_more_rows(t, err));
        TRY(buffer_status(&t->text, err));
    }
    return TRIVET_OK;
}
