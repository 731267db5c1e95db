#include "indexes/geo/entries.h"

#include "indexes/geo/geometry/measures.h"

enum { IDS_PER_READ = 256 };

trivet_status
collect_cell(void *list, term_id id, bounding_box box, trivet_error *err)
{
    return key_list_add(list, cell_of_box(id, box), err);
}

/* Literals */

static trivet_status
visit_literals(geo_context *g, dictionary_reader *reader, term_id first, size_t count,
               entry_visitor visit, void *context, trivet_error *err)
{
    term_id ids[IDS_PER_READ];
    term literals[IDS_PER_READ];
    for (size_t i = 0; i < count; i++)
        ids[i] = first + i;
    TRY(watch_check(g->watch, err));
    dictionary_reader_release(reader);
    TRY(dictionary_read(reader, ids, count, literals, err));
    for (size_t i = 0; i < count; i++) {
        geo_begin(g, err);
        geometry *geo = geometry_parse(g, &literals[i]);
        bool is_placed = geo && geometry_place(geo, system_find(g, geo->system_name));
        TRY(geo_status(g));
        if (is_placed || (geo && system_name_is_standard(geo->system_name)))
            TRY(visit(context, ids[i], is_placed ? geometry_bounds(g, geo) : BOX_INFINITE, err));
    }
    return TRIVET_OK;
}

trivet_status
each_literal_entry(geo_context *g, dictionary *d, term_id first, uint64_t count,
                   entry_visitor visit, void *context, trivet_error *err)
{
    dictionary_reader *reader;
    TRY(dictionary_reader_open(d, g->budget, &reader, err));
    trivet_status status = TRIVET_OK;
    for (uint64_t done = 0; done < count && status == TRIVET_OK; done += IDS_PER_READ)
        status = visit_literals(g, reader, first + done, MIN(count - done, IDS_PER_READ), visit,
                                context, err);
    dictionary_reader_close(reader);
    return status;
}

/* Latitudes and longitudes */

enum { PSO_SUBJECT = 1, PSO_OBJECT, PSO_GRAPH };

trivet_status
coordinate_reader_open(coordinate_reader *r, txn *t, const graph_scope *scope, budget *b,
                       trivet_error *err)
{
    *r = (coordinate_reader){.keys.budget = b};
    term names[] = {term_iri(SPAN(WGS84_POS_NS "long")), term_iri(SPAN(WGS84_POS_NS "lat"))};
    for (int axis = LONGITUDE; axis <= LATITUDE; axis++) {
        TRY(dictionary_find(txn_dictionary(t), &names[axis], &r->predicates[axis], err));
        if (r->predicates[axis] == ID_NONE) {
            r->predicates[LONGITUDE] = ID_NONE;
            return TRIVET_OK;
        }
    }
    TRY(cursor_open(txn_order(t, ORDER_PSO), scope, NULL, &r->quads, err));
    return dictionary_reader_open(txn_dictionary(t), b, &r->terms, err);
}

void
coordinate_reader_close(coordinate_reader *r)
{
    cursor_close(r->quads);
    dictionary_reader_close(r->terms);
    mem_free(r->keys.keys);
    mem_free(r->values[LONGITUDE]);
    mem_free(r->values[LATITUDE]);
}

static trivet_status
read_axis(coordinate_reader *r, term_id subject, int axis, trivet_error *err)
{
    r->keys.count = r->counts[axis] = 0;
    TRY(key_list_read(&r->keys, r->quads,
                      key_range_of_prefix((term_id[]){r->predicates[axis], subject}, 2), err));
    if (!mem_reserve(r->keys.budget, &r->values[axis], &r->capacities[axis], r->keys.count))
        return out_of_memory(r->keys.budget, err);
    FOR_EACH (key, r->keys.keys, r->keys.count) {
        term value;
        double degrees;
        dictionary_reader_release(r->terms);
        TRY(dictionary_read(r->terms, &key->column[PSO_OBJECT], 1, &value, err));
        if (coordinate_of_term(&value, &degrees) && fabs(degrees) <= (axis == LATITUDE ? 90 : 360))
            r->values[axis][r->counts[axis]++] = (coordinate){degrees, key->column[PSO_GRAPH]};
    }
    return TRIVET_OK;
}

trivet_status
coordinate_reader_read(coordinate_reader *r, term_id subject, trivet_error *err)
{
    TRY(read_axis(r, subject, LATITUDE, err));
    return read_axis(r, subject, LONGITUDE, err);
}

static bounding_box
box_of_coordinates(const coordinate_reader *r)
{
    const coordinate *x = r->values[LONGITUDE], *y = r->values[LATITUDE];
    bounding_box box = BOX_EMPTY;
    for (size_t i = 0; i < r->counts[LONGITUDE]; i++)
        box = box_union(box, box_of_point(x[i].degrees, y->degrees));
    for (size_t i = 0; i < r->counts[LATITUDE]; i++)
        box = box_union(box, box_of_point(x->degrees, y[i].degrees));
    return box;
}

trivet_status
each_point_entry(coordinate_reader *r, term_id first, term_id last, const watch *w,
                 entry_visitor visit, void *context, trivet_error *err)
{
    term_id latitude = r->predicates[LATITUDE];
    key_range range = {{{latitude, first}}, {{latitude, last, ID_MAX, ID_MAX}}};
    for (size_t count = IDS_PER_READ; latitude && count == IDS_PER_READ;) {
        term_id subjects[IDS_PER_READ];
        TRY(watch_check(w, err));
        TRY(cursor_range(r->quads, &range, err));
        TRY(cursor_read(r->quads, (term_id *[KEY_WIDTH]){[PSO_SUBJECT] = subjects}, IDS_PER_READ,
                        &count, err));
        for (size_t i = 0; i < count; i++) {
            if (subjects[i] < range.low.column[PSO_SUBJECT])
                continue;
            range.low.column[PSO_SUBJECT] = subjects[i] + 1;
            TRY(coordinate_reader_read(r, subjects[i], err));
            if (r->counts[LONGITUDE] && r->counts[LATITUDE])
                TRY(visit(context, subjects[i], box_of_coordinates(r), err));
        }
        if (range.low.column[PSO_SUBJECT] > last)
            break;
    }
    return TRIVET_OK;
}
