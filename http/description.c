/* The SPARQL 1.1 Service Description, and the VoID description of the data. Each is the result of a
 * CONSTRUCT query, so it can be had in every RDF format. */
#include "http/parameters.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/stream.h"

#define RDFS(name) "<http://www.w3.org/2000/01/rdf-schema#" name ">"
#define SD(name) "<http://www.w3.org/ns/sparql-service-description#" name ">"
#define FORMAT(name) "<http://www.w3.org/ns/formats/" name ">"
#define VOID(name) "<http://rdfs.org/ns/void#" name ">"

/* SIB's editor looks for VoID in the service description. Other clients fetch that before each
 * query, so it holds the schema only while that takes a moment. */
enum { DESCRIBED_TRIPLES_MAX = 2000000 };

// clang-format off
#define RDF_FORMATS                                                                                \
    FORMAT("Turtle") "," FORMAT("N-Triples") "," FORMAT("N-Quads") "," FORMAT("TriG") ","          \
    FORMAT("RDF_XML") "," FORMAT("JSON-LD")

static void
write_service(const server_options *options, buffer *triples)
{
    buffer_puts(triples,
        "<#dataset> a " SD("Dataset") "; " SD("defaultGraph") " <#default-graph>;"
        RDFS("seeAlso") " <.well-known/void> . <#default-graph> a " SD("Graph") " ."
        "<#service> a " SD("Service") "; " SD("endpoint") " <>; " SD("defaultDataset") " <#dataset>;"
        SD("supportedLanguage") SD("SPARQL10Query") "," SD("SPARQL11Query") ";"
        SD("resultFormat") FORMAT("SPARQL_Results_JSON") "," FORMAT("SPARQL_Results_XML") ","
            FORMAT("SPARQL_Results_CSV") "," FORMAT("SPARQL_Results_TSV") "," RDF_FORMATS ";"
        SD("defaultEntailmentRegime") "<http://www.w3.org/ns/entailment/Simple>;"
        SD("feature") SD("EmptyGraphs") ";");
    if (options->access.writable)
        buffer_puts(triples, SD("supportedLanguage") SD("SPARQL11Update") ";"
                             SD("inputFormat") RDF_FORMATS ";");
    if (options->run.union_default_graph)
        buffer_puts(triples, SD("feature") SD("UnionDefaultGraph") ";");
    if (options->run.allowed_remotes.count)
        buffer_puts(triples, SD("feature") SD("BasicFederatedQuery") ";");
}

static const char about_void[] =
    "<> a " VOID("DatasetDescription") "; <http://xmlns.com/foaf/0.1/primaryTopic> <#dataset> ."
    "<#dataset> " VOID("sparqlEndpoint") " <../sparql>";
// clang-format on

static trivet_status
prepare_void(const char *base, const char *more_triples, trivet_statement **out, trivet_error *err)
{
    trivet_schema_options options = {.as_void = true, .base = base, .more_triples = more_triples};
    return trivet_prepare_schema(&options, out, err);
}

static trivet_status
prepare_service(const server *s, const char *base, trivet_statement **out, trivet_error *err)
{
    trivet_store_stats stats;
    TRY(trivet_store_get_stats(s->store, &stats, err));
    bool with_schema = stats.default_triples + stats.named_quads <= DESCRIBED_TRIPLES_MAX;
    buffer text = {0};
    buffer_puts(&text, with_schema ? "" : "CONSTRUCT {");
    write_service(&s->options, &text);
    buffer_puts(&text, with_schema ? "" : "} {}");
    trivet_status status = !buffer_string(&text) ? out_of_memory(NULL, err)
                           : with_schema
                               ? prepare_void(base, text.data, out, err)
                               : trivet_prepare(text.data, text.size,
                                                &(trivet_prepare_options){.base = base}, out, err);
    buffer_free(&text);
    return status;
}

static trivet_status
run_description(exchange *x, bool of_service, trivet_result **out, trivet_error *err)
{
    trivet_run_options run;
    bool infers;
    TRY(parameters_run_options(x, false, &run, err));
    TRY(parameters_inference(x, &infers, err));
    run.union_default_graph = true;
    const char *base = exchange_url(x, x->route->path);
    if (!base)
        return out_of_memory(NULL, err);
    trivet_statement *statement;
    TRY(of_service ? prepare_service(x->server, base, &statement, err)
                   : prepare_void(base, about_void, &statement, err));
    trivet_statement_set_inference(statement, infers);
    trivet_status status = trivet_query(x->server->store, statement, &run, out, err);
    trivet_statement_free(statement);
    return status;
}

static void
describe(exchange *x, bool of_service)
{
    trivet_format format = stream_negotiate(x, PAYLOAD_TRIPLES);
    if (format == TRIVET_FORMAT_AUTO ||
        !exchange_begin_work(x, &x->server->readers, "description", span_of(x->route->path)))
        return;
    trivet_result *result;
    trivet_error err;
    if (run_description(x, of_service, &result, &err) == TRIVET_OK)
        stream_reply(x, result, format);
    else
        reply_failure(x, &err);
}

void
answer_service_description(exchange *x)
{
    describe(x, true);
}

void
answer_void(exchange *x)
{
    describe(x, false);
}
