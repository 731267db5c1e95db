#include "sparql/remote/document.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "rdf/iri.h"

#define MAX_DOWNLOAD ((uint64_t)64 << 30)
#define CONTEXT_RELATION "http://www.w3.org/ns/json-ld#context"

static const char accept_rdf[] =
    "Accept: application/n-triples, text/turtle, application/rdf+xml;q=0.8, "
    "application/n-quads;q=0.7, application/trig;q=0.7, application/ld+json;q=0.6, */*;q=0.1";

trivet_status
remote_open_path(const char *file_name, temp_file *file, trivet_error *err)
{
    struct stat about;
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    file->fd = open(file_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->open = file->fd >= 0;
    if (!file->open || fstat(file->fd, &about) != 0) {
        error_describe_errno(err, "cannot open %s", file_name);
        return err->status = TRIVET_NOT_FOUND;
    }
    return S_ISREG(about.st_mode)
               ? TRIVET_OK
               : error_set(err, TRIVET_INVALID, "%s is not a regular file", file_name);
}

trivet_status
remote_open_file_url(span iri, temp_file *file, buffer *name, trivet_error *err)
{
    CURLU *url;
    TRY(remote_parse_url(iri, &url, err));
    char *file_name = NULL;
    trivet_status status =
        url && !curl_url_get(url, CURLUPART_PATH, &file_name, CURLU_URLDECODE)
            ? remote_open_path(file_name, file, err)
            : error_set(err, TRIVET_INVALID, "<%s> is not the URL of a local file",
                        remote_shown(iri).text);
    buffer_puts(name, file_name ? file_name : "");
    curl_free(file_name);
    curl_url_cleanup(url);
    return status;
}

static trivet_status
open_file(remote_document *document, span iri, trivet_error *err)
{
    if (!document->client.policy->files)
        return error_set(err, TRIVET_FORBIDDEN,
                         "LOAD may not read local files here; upload the file, or serve it at a "
                         "URL given with --allow-remote");
    document->input.base = iri.data;
    return remote_open_file_url(iri, &document->file, &document->name, err);
}

static trivet_status
append_to_file(void *context, span bytes, trivet_error *err)
{
    return temp_file_append(context, bytes.data, bytes.size, err);
}

/* Servers label any text as text/plain, so for that type the loader detects the format. */
static trivet_format
format_of(const char *media_type)
{
    trivet_format format = trivet_format_from_media_type(media_type);
    bool is_rdf =
        format >= TRIVET_FORMAT_NTRIPLES && strncasecmp(media_type, "text/plain", 10) != 0;
    return is_rdf ? format : TRIVET_FORMAT_AUTO;
}

static trivet_status
download(remote_document *document, span iri, trivet_error *err)
{
    remote_request wanted = {.iri = iri,
                             .accept = accept_rdf,
                             .size_limit = MAX_DOWNLOAD,
                             .receive = append_to_file,
                             .context = &document->file};
    TRY(remote_fetch(&document->client, &wanted, err));
    /* The base becomes part of the data, so it must not hold the password. */
    iri_mask_credentials(&document->base, buffer_span(&document->client.iri), "");
    const char *base = document->input.base = buffer_string(&document->base);
    TRY(buffer_status(&document->base, err));
    document->input.format = format_of(remote_media_type(&document->client));
    if (!document->input.format && remote_is_json(&document->client) &&
        remote_find_link(&document->client, CONTEXT_RELATION, NULL, &document->context))
        document->input.format = TRIVET_FORMAT_JSONLD;
    TRY(buffer_status(&document->context, err));
    buffer_append(&document->name, base, strcspn(base, "?#"));
    /* The first append creates the file, and an empty body has made none. */
    return temp_file_append(&document->file, "", 0, err);
}

trivet_status
remote_document_open(remote_document *document, span iri, const eval_settings *settings,
                     trivet_error *err)
{
    *document = (remote_document){.client = remote_client_new(settings)};
    TRY(iri_is_file(iri) ? open_file(document, iri, err) : download(document, iri, err));
    document->input.use_fd = true;
    document->input.fd = document->file.fd;
    document->input.path = buffer_string(&document->name);
    return buffer_status(&document->name, err);
}

void
remote_document_close(remote_document *document)
{
    remote_client_close(&document->client);
    temp_file_close(&document->file);
    buffer_free(&document->name);
    buffer_free(&document->base);
    buffer_free(&document->context);
}
