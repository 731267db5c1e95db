#include "sparql/remote/contexts.h"

#include <errno.h>
#include <unistd.h>

#include "rdf/iri.h"
#include "sparql/remote/document.h"

enum { MAX_CONTEXT_SIZE = 32 << 20, READ_SIZE = 64 << 10 };

static const char accept_context[] =
    "Accept: application/ld+json, application/json;q=0.9, */*;q=0.1";

/* The network */

static trivet_status
append_to_buffer(void *context, span bytes, trivet_error *err)
{
    buffer_put_span(context, bytes);
    return buffer_status(context, err);
}

/* A server may answer with a page that links to the context, as schema.org does. */
static trivet_status
download(remote_client *client, span url, buffer *text, buffer *location, trivet_error *err)
{
    remote_request wanted = {url, accept_context, .size_limit = MAX_CONTEXT_SIZE,
                             .receive = append_to_buffer, .context = text};
    TRY(remote_fetch(client, &wanted, err));
    if (!remote_is_json(client) &&
        remote_find_link(client, "alternate", "application/ld+json", location)) {
        TRY(buffer_status(location, err));
        wanted.iri = buffer_span(location);
        text->size = 0;
        TRY(remote_fetch(client, &wanted, err));
    }
    location->size = 0;
    iri_mask_credentials(location, buffer_span(&client->iri), "");
    return TRIVET_OK;
}

/* Files */

static trivet_status
read_all(int fd, buffer *text, trivet_error *err)
{
    for (ssize_t got = 1; got;) {
        char *room = buffer_room(text, READ_SIZE);
        if (!room)
            return buffer_status(text, err);
        if ((got = read(fd, room, READ_SIZE)) < 0 && errno != EINTR)
            return error_errno(err, "cannot read the file");
        if ((text->size += (size_t)MAX(got, 0)) > MAX_CONTEXT_SIZE)
            return error_set(err, TRIVET_LIMIT, "it is larger than %d MB", MAX_CONTEXT_SIZE >> 20);
    }
    return TRIVET_OK;
}

/* The longest entry of the map that covers the URL. Sets *rest to what follows its prefix. */
static const char *
find_mapping(trivet_strings map, span url, span *rest)
{
    const char *found = NULL;
    *rest = url;
    for (size_t i = 0; i < map.count; i++) {
        const char *entry = map.items[i], *target = strrchr(entry, '=') + 1;
        span prefix = {entry, (size_t)(target - 1 - entry)};
        bool is_folder = target[strlen(target) - 1] == '/';
        /* Documents name one context both with and without a last slash. */
        prefix.size -= !is_folder && prefix.data[prefix.size - 1] == '/';
        if (!span_starts_with(url, prefix))
            continue;
        span after = {url.data + prefix.size, url.size - prefix.size};
        if (!is_folder && after.size && !span_equal(after, SPAN("/")))
            continue;
        after.size = is_folder ? after.size : 0;
        if (!found || after.size < rest->size) {
            found = target;
            *rest = after;
        }
    }
    return found;
}

static trivet_status
read_mapped(const char *target, span rest, buffer *text, trivet_error *err)
{
    if (memchr(rest.data, '\0', rest.size) || memmem(rest.data, rest.size, "..", 2))
        return error_set(err, TRIVET_FORBIDDEN, "its URL may lead out of the folder %s", target);
    buffer file_name = {.budget = text->budget};
    buffer_puts(&file_name, target);
    buffer_put_span(&file_name, rest);
    temp_file file = {0};
    trivet_status status = buffer_string(&file_name) ? remote_open_path(file_name.data, &file, err)
                                                     : buffer_status(&file_name, err);
    if (status == TRIVET_OK)
        status = read_all(file.fd, text, err);
    temp_file_close(&file);
    buffer_free(&file_name);
    return status;
}

static trivet_status
read_file_url(const remote_policy *policy, span url, buffer *text, trivet_error *err)
{
    if (!policy->files)
        return error_set(err, TRIVET_FORBIDDEN, "local files may not be read here");
    buffer name = {.budget = text->budget};
    temp_file file = {0};
    trivet_status status = remote_open_file_url(url, &file, &name, err);
    if (status == TRIVET_OK)
        status = read_all(file.fd, text, err);
    temp_file_close(&file);
    buffer_free(&name);
    return status;
}

static trivet_status
fetch_context(const void *context, span url, const watch *w, buffer *text, buffer *location,
              trivet_error *err)
{
    const context_rules *rules = context;
    const char *fragment = memchr(url.data, '#', url.size);
    url.size = fragment ? (size_t)(fragment - url.data) : url.size;
    span rest;
    const char *target = find_mapping(rules->options->context_map, url, &rest);
    if (target || iri_is_file(url)) {
        iri_mask_credentials(location, url, "");
        return target ? read_mapped(target, rest, text, err)
                      : read_file_url(&rules->policy, url, text, err);
    }
    eval_settings settings = {.budget = text->budget, .watch = w, .remote = rules->policy};
    remote_client client = remote_client_new(&settings);
    trivet_status status = download(&client, url, text, location, err);
    remote_client_close(&client);
    if (status == TRIVET_FORBIDDEN)
        error_describe(err, status, "a server fetches only URLs under those of --allow-remote");
    if (status == TRIVET_FORBIDDEN || status == TRIVET_REMOTE || status == TRIVET_UNSUPPORTED)
        error_describe(err, status, "%.200s; to read a copy from disk, use --context-map URL=FILE",
                       err->message);
    return status;
}

context_rules
context_rules_of(const trivet_jsonld_options *options)
{
    return (context_rules){
        options, {options->allow_any_remote, options->allow_files, options->allowed_remotes}};
}

context_rules
context_rules_of_run(const eval_settings *settings)
{
    static const trivet_jsonld_options none = {0};
    return (context_rules){settings->jsonld ? settings->jsonld : &none, settings->remote};
}

jsonld_settings
context_rules_settings(const context_rules *rules)
{
    const trivet_jsonld_options *options = rules->options;
    return (jsonld_settings){{fetch_context, rules},
                             span_of(options->default_context ? options->default_context : ""),
                             options->on_dropped,
                             options->context};
}
