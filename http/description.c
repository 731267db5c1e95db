#include "http/description.h"

void
description_write(const server_options *options, buffer *query)
{
    buffer_puts(query,
                "PREFIX sd: <http://www.w3.org/ns/sparql-service-description#>\n"
                "PREFIX formats: <http://www.w3.org/ns/formats/>\n"
                "PREFIX entailment: <http://www.w3.org/ns/entailment/>\n"
                "CONSTRUCT { [] a sd:Service; sd:endpoint <>;\n"
                "  sd:supportedLanguage sd:SPARQL10Query, sd:SPARQL11Query;\n"
                "  sd:resultFormat formats:SPARQL_Results_JSON, formats:SPARQL_Results_XML,\n"
                "    formats:SPARQL_Results_CSV, formats:SPARQL_Results_TSV, formats:Turtle,\n"
                "    formats:N-Triples, formats:N-Quads, formats:TriG, formats:RDF_XML;\n"
                "  sd:defaultEntailmentRegime entailment:Simple;\n"
                "  sd:feature sd:EmptyGraphs;\n");
    if (options->access.writable)
        buffer_puts(query, "  sd:supportedLanguage sd:SPARQL11Update;\n"
                           "  sd:inputFormat formats:Turtle, formats:N-Triples, formats:N-Quads,\n"
                           "    formats:TriG, formats:RDF_XML;\n");
    if (options->run.union_default_graph)
        buffer_puts(query, "  sd:feature sd:UnionDefaultGraph;\n");
    if (options->run.allowed_remotes.count)
        buffer_puts(query, "  sd:feature sd:BasicFederatedQuery;\n");
    buffer_puts(query, "  sd:defaultDataset [ a sd:Dataset; sd:defaultGraph [ a sd:Graph ] ]\n"
                       "} WHERE {}");
}
