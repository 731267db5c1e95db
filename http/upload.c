#include "http/upload.h"

#include <assert.h>

#include "http/accept.h"
#include "http/header.h"

static bool
is_plain_json(span content_type)
{
    return header_is(content_type, "application/json") ||
           header_is(content_type, "application/jsonl") ||
           header_is(content_type, "application/x-ndjson");
}

static trivet_status
begin_part(void *context, span content_type, span filename, trivet_error *err)
{
    upload *u = context;
    if (u->count == UPLOAD_MAX_PARTS)
        return error_set(err, TRIVET_LIMIT, "more than %d parts: send them as one tar or zip file",
                         UPLOAD_MAX_PARTS);

    /* Clients label any file that they do not know as plain text or as XML. */
    bool vague = header_is(content_type, "text/plain") || header_is(content_type, "text/xml") ||
                 header_is(content_type, "application/xml");
    trivet_format format =
        vague && filename.size ? TRIVET_FORMAT_AUTO : accept_rdf_format(content_type);
    if (!content_type.size && !filename.size)
        return error_set(err, TRIVET_UNSUPPORTED, "the upload has no Content-Type: send %s",
                         accept_offers(PAYLOAD_TRIPLES));
    /* JSON that is not plainly JSON-LD would load as nothing, so the loader must examine it. */
    if (is_plain_json(content_type))
        format = TRIVET_FORMAT_AUTO;
    else if (format == TRIVET_FORMAT_AUTO && !filename.size)
        return error_set(err, TRIVET_UNSUPPORTED, "cannot read the Content-Type \"%.*s\": send %s",
                         SPAN_ARGS(content_type), accept_offers(PAYLOAD_TRIPLES));

    if (!mem_reserve(NULL, &u->parts, &u->capacity, u->count + 1))
        return out_of_memory(NULL, err);
    upload_part *part = &u->parts[u->count++];
    *part = (upload_part){.format = format};
    size_t kept = MIN(filename.size, sizeof part->name - 1); /* Keeps the extension. */
    if (kept)
        memcpy(part->name, filename.data + filename.size - kept, kept);
    return TRIVET_OK;
}

static trivet_status
add_data(void *context, span data, trivet_error *err)
{
    upload *u = context;
    assert(u->count > 0);
    return temp_file_append(&u->parts[u->count - 1].file, data.data, data.size, err);
}

trivet_status
upload_begin(upload *u, span content_type, trivet_error *err)
{
    *u = (upload){.is_multipart = header_is(content_type, "multipart/form-data")};
    if (!u->is_multipart)
        return begin_part(u, content_type, SPAN(""), err);
    return multipart_init(&u->splitter, header_parameter(content_type, "boundary"),
                          (multipart_sink){begin_part, add_data, u}, err);
}

trivet_status
upload_feed(upload *u, span data, trivet_error *err)
{
    return u->is_multipart ? multipart_feed(&u->splitter, data, err) : add_data(u, data, err);
}

trivet_status
upload_finish(const upload *u, trivet_error *err)
{
    if (u->is_multipart)
        TRY(multipart_finish(&u->splitter, err));
    return u->count ? TRIVET_OK : error_set(err, TRIVET_INVALID, "the multipart body has no part");
}

static bool
is_named_as_quads(const char *name)
{
    for (span rest = span_of(name + strcspn(name, ".")); rest.size;) {
        span suffix = header_next(&rest, '.');
        if (header_is(suffix, "nq") || header_is(suffix, "nquads") || header_is(suffix, "trig") ||
            header_is(suffix, "jsonld") || header_is(suffix, "ndjsonld"))
            return true;
    }
    return false;
}

bool
upload_has_quads(const upload *u)
{
    FOR_EACH (part, u->parts, u->count)
        if (part->format == TRIVET_FORMAT_NQUADS || part->format == TRIVET_FORMAT_TRIG ||
            part->format == TRIVET_FORMAT_JSONLD ||
            (part->format == TRIVET_FORMAT_AUTO && is_named_as_quads(part->name)))
            return true;
    return false;
}

trivet_status
upload_load(const upload *u, trivet_store *store, const char *base,
            const trivet_load_options *options, trivet_load_progress *totals, trivet_error *err)
{
    trivet_input inputs[UPLOAD_MAX_PARTS];
    for (size_t i = 0; i < u->count; i++) {
        /* Every input has a descriptor or data, so the client's name is never opened. */
        const upload_part *part = &u->parts[i];
        inputs[i] = (trivet_input){.path = part->name[0] ? part->name : "body",
                                   .use_fd = part->file.open,
                                   .fd = part->file.fd,
                                   .data.data = part->file.open ? NULL : "",
                                   .format = part->format,
                                   .base = base};
    }
    return trivet_load(store, inputs, u->count, options, totals, err);
}

void
upload_free(upload *u)
{
    for (size_t i = 0; i < u->count; i++)
        temp_file_close(&u->parts[i].file);
    mem_free(u->parts);
    multipart_free(&u->splitter);
}
