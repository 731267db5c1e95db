/* trivet serve: the process around the server, with its flags, secrets, memory and signals. */
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/parallel.h"
#include "base/watch.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "http/server.h"

enum { MAX_SECRET_FILE = 1 << 20, IDLE_SECONDS = 10 };

typedef struct {
    const char *source;
    server_options server;
    size_t memory;
    double grace, staleness;
    bool quiet;
    const char *token_file, *cert_file, *key_file;
    buffer token, cert, key;
} serve_settings;

static sem_t stop_requests;

static void
parse_flags(serve_settings *s, int argc, char **argv)
{
    server_options *o = &s->server;
    const option options[] = {
        option_number("port", &o->port, "listen on this port; 0 picks a free one (7373)"),
        option_text("bind", "ADDRESS", &o->address, "listen on this address (127.0.0.1)"),
        option_flag("writable", &o->access.writable,
                    "accept updates and uploads; needs a token if others can reach the server"),
        option_mode(&o->run.mode),
        option_threads(&o->run.threads),
        option_union_default_graph(&o->run.union_default_graph),
        option_list("allow-remote", "URL", &o->run.allowed_remotes,
                    "let SERVICE, LOAD and JSON-LD use this URL and those under it"),
        option_context_map(),
        option_text("token-file", "FILE", &s->token_file,
                    "require this token for writes and /queries (or set TRIVET_TOKEN)"),
        option_flag("private", &o->access.token_guards_all, "require the token for reads too"),
        option_text("tls-cert", "FILE", &s->cert_file, "serve HTTPS with this PEM certificate"),
        option_text("tls-key", "FILE", &s->key_file, "and this PEM key"),
        option_list("cors", "ORIGIN", &o->access.origins,
                    "let pages from this origin in; * lets any page read"),
        option_list("allow-host", "NAME", &o->access.hosts, "answer to this host name too"),
        option_text("public-url", "URL", &o->access.public_url,
                    "the server's address as seen through a reverse proxy"),
        option_seconds("timeout", &o->run.timeout, "stop a query or update after this long (60)"),
        option_seconds("staleness", &s->staleness,
                       "in a bucket, let queries miss others' commits for this long (0)"),
        option_size("memory", &s->memory, "for caches and all queries (half the RAM)"),
        option_size("query-memory", &o->run.memory, "for one query (half of --memory)"),
        option_size("max-body", &o->limits.body,
                    "the largest query or update (256M, or RAM/16 if less)"),
        option_size("max-upload", &o->limits.upload, "the largest upload to /store (16G)"),
        option_number("max-depth", &o->limits.depth, "the deepest nesting in a query (500)"),
        option_number("max-connections", &o->limits.connections, "open at once (512)"),
        option_number("max-running", &o->limits.running,
                      "queries executing at once (4 a core, at least 16)"),
        option_number("max-queued", &o->limits.queued,
                      "queries waiting to run; more get 503 (256)"),
        option_seconds("client-timeout", &o->limits.client_seconds,
                       "drop a client that is idle, or behind --min-rate, this long (30)"),
        option_number("min-rate", &o->limits.client_rate,
                      "bytes a second that a client must send or read (8192)"),
        option_seconds("max-reply-time", &o->limits.reply_seconds,
                       "for a client to read a whole result (3600)"),
        option_seconds("grace", &s->grace, "time to finish requests when told to stop (3)"),
        option_flag("quiet", &s->quiet, "log no requests"),
        {0},
    };
    s->source = command_parse(&serve_command, argc, argv, options).items[0];
    if (o->port > UINT16_MAX)
        command_misused(&serve_command, "--port must be at most %d", UINT16_MAX);
    if (!s->cert_file != !s->key_file)
        command_misused(&serve_command, "--tls-cert and --tls-key go together");
    if (!o->limits.connections || !o->limits.running)
        command_misused(&serve_command, "--max-connections and --max-running must be at least 1");

    if (!s->memory)
        s->memory = default_store_memory();
    if (!o->run.memory)
        o->run.memory = s->memory / 2;
    o->log_fd = s->quiet ? -1 : STDERR_FILENO;
}

/* Reads a token or a PEM file, without the white space and byte-order mark that editors add.
 * Leaves *out unchanged if the path is NULL. */
static trivet_status
read_secret(const char *path, buffer *text, const char **out, trivet_error *err)
{
    if (!path)
        return TRIVET_OK;
    if (!buffer_room(text, MAX_SECRET_FILE))
        return out_of_memory(NULL, err);
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    text->size = fread(text->data, 1, MAX_SECRET_FILE, file);
    trivet_status status = ferror(file) ? error_errno(err, "cannot read %s", path) : TRIVET_OK;
    fclose(file);
    while (text->size && strchr(" \t\r\n", text->data[text->size - 1]))
        text->size--;
    text->data[text->size] = '\0';
    *out = text->data + strspn(text->data, "\xef\xbb\xbf \t\r\n");
    return status;
}

static trivet_status
read_secrets(serve_settings *s, trivet_error *err)
{
    s->server.access.token = getenv("TRIVET_TOKEN");
    TRY(read_secret(s->token_file, &s->token, &s->server.access.token, err));
    TRY(read_secret(s->cert_file, &s->cert, &s->server.tls_cert, err));
    return read_secret(s->key_file, &s->key, &s->server.tls_key, err);
}

/* By default glibc maps each large buffer afresh, and a query then spends its time in page faults.
 * So freed memory is kept for the next query, in few arenas, until the server falls idle. */
static void
tune_process(void)
{
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_TOP_PAD, 64 << 20);
    mallopt(M_ARENA_MAX, (int)(2 * parallel_cores()));

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void
request_stop(int signal_number)
{
    (void)signal_number;
    sem_post(&stop_requests);
}

static void
catch_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sem_init(&stop_requests, 0, 0);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void
wait_for_stop(const server *running)
{
    for (uint64_t seen = 0, trimmed_at = UINT64_MAX;;) {
        struct timespec until = {.tv_sec = time(NULL) + IDLE_SECONDS};
        if (sem_timedwait(&stop_requests, &until) == 0)
            return;
        uint64_t begun = server_requests_begun(running);
        if (begun == seen && begun != trimmed_at && !server_requests_open(running)) {
            malloc_trim(0);
            trimmed_at = begun;
        }
        seen = begun;
    }
}

/* Waits for open requests for up to `grace` seconds, or until a second signal. */
static void
let_requests_finish(server *running, double grace)
{
    server_drain(running);
    unsigned open = server_requests_open(running);
    if (open)
        say("Stopping: %u request%s up to %g s to finish.", open, open == 1 ? " has" : "s have",
            grace);
    double deadline = clock_seconds() + grace;
    while (server_requests_open(running) && clock_seconds() < deadline &&
           sem_trywait(&stop_requests) != 0)
        usleep(10000);
}

static trivet_status
open_store(const serve_settings *s, trivet_store **store, trivet_error *err)
{
    bool writable = s->server.access.writable, temporary;
    trivet_store_options options = {.access = writable ? TRIVET_CREATE : TRIVET_READ_ONLY,
                                    .memory = s->memory,
                                    .long_lived = s->server.run.mode != TRIVET_MODE_RELATIONAL};
    /* Only the SOURCE, which the operator chose, may have its JSON-LD context in another file. */
    jsonld_options.allow_any_remote = false;
    jsonld_options.allowed_remotes = s->server.run.allowed_remotes;
    TRY(open_source(s->source, NULL, options, store, &temporary, err));
    trivet_store_set_staleness(*store, s->staleness);
    jsonld_options.allow_files = false;
    TRY(trivet_store_set_jsonld(*store, &jsonld_options, err));
    if (writable && temporary)
        return error_set(err, TRIVET_INVALID,
                         "%s is an RDF file, so writes would be lost: put it into a store with "
                         "trivet load, and serve that",
                         s->source);
    if (!s->server.run.union_default_graph)
        hint_at_named_graphs(*store);
    return TRIVET_OK;
}

static trivet_status
serve_store(const serve_settings *s, server *opened, trivet_store *store, trivet_error *err)
{
    const char *url = server_url(opened);
    tune_process();
    catch_signals();
    TRY(server_start(opened, store, err));
    say("Serving %s%s at %s/sparql", s->source, s->server.access.writable ? "" : " read-only", url);
    say("The workbench is at %s/ and Ctrl-C stops the server.", url);
    wait_for_stop(opened);
    let_requests_finish(opened, s->grace);
    return TRIVET_OK;
}

static int
run_serve(int argc, char **argv)
{
    serve_settings s = {.server = server_default_options(), .grace = 3};
    server *opened = NULL;
    trivet_store *store = NULL;
    trivet_error err;
    parse_flags(&s, argc, argv);

    /* The options are checked and the port is bound first, so that a refusal to start neither
     * creates a store nor comes after a long load. */
    trivet_status status = read_secrets(&s, &err);
    if (status == TRIVET_OK)
        status = server_open(&s.server, &opened, &err);
    if (status == TRIVET_OK)
        status = open_store(&s, &store, &err);
    if (status == TRIVET_OK)
        status = serve_store(&s, opened, store, &err);
    server_close(opened);
    trivet_store_close(store);
    buffer_free(&s.token);
    buffer_free(&s.cert);
    buffer_free(&s.key);
    return exit_status(status, &err);
}

const command serve_command = {
    .name = "serve",
    .operands = "SOURCE",
    .least = 1,
    .most = 1,
    .summary = "answer SPARQL over HTTP, with a workbench for the browser",
    .details = "SOURCE is a store or an RDF file. Queries go to /sparql, updates to /update and\n"
               "whole graphs to /store; /health and /metrics are for monitoring.",
    .example = "trivet serve data.db\n"
               "trivet serve data.db --writable --bind 0.0.0.0 --token-file token.txt",
    .run = run_serve,
};
