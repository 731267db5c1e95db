/* Reading a query or an update, and preparing it. */
#include <unistd.h>

#include "cli/source.h"
#include "cli/terminal.h"
#include "rdf/iri.h"

static trivet_status
read_all(FILE *file, sparql_text *out, trivet_error *err)
{
    enum { CHUNK = 64 << 10, TEXT_MAX = 1 << 30 };
    for (char *room; !feof(file) && (room = buffer_room(&out->text, CHUNK));) {
        out->text.size += fread(room, 1, CHUNK, file);
        if (ferror(file))
            return error_errno(err, "cannot read %s", out->name);
        if (out->text.size > TEXT_MAX)
            return error_set(err, TRIVET_LIMIT, "%s has over 1 GB of SPARQL", out->name);
    }
    return buffer_status(&out->text, err);
}

trivet_status
sparql_text_read(const command *c, const char *operand, const char *file, sparql_text *out,
                 trivet_error *err)
{
    if (operand && file)
        command_misused(c, "the SPARQL is given twice: as an operand and by --file");
    *out = (sparql_text){.name = c == &update_command ? "<update>" : "<query>"};
    if (operand && strcmp(operand, "-") != 0) {
        buffer_puts(&out->text, operand);
        return buffer_status(&out->text, err);
    }
    if (!file || strcmp(file, "-") == 0) {
        out->name = "<stdin>";
        if (isatty(STDIN_FILENO))
            say("trivet: reading SPARQL from the terminal; end it with Ctrl-D");
        return read_all(stdin, out, err);
    }
    out->name = file;
    FILE *opened = fopen(file, "rb");
    if (!opened)
        return error_errno(err, "cannot open %s", file);
    trivet_status status = read_all(opened, out, err);
    fclose(opened);
    return status == TRIVET_OK ? iri_from_path(&out->base, file, err) : status;
}

static trivet_status
bind_one(trivet_statement *statement, const char *binding, trivet_store *store, trivet_error *err)
{
    const char *name = binding + (*binding == '?' || *binding == '$'), *equals = strchr(name, '=');
    if (!equals)
        return error_set(err, TRIVET_INVALID, "--bind takes NAME=TERM, not '%s'", binding);
    char variable[256];
    snprintf(variable, sizeof variable, "%.*s", (int)(equals - name), name);
    return trivet_statement_bind_text(statement, variable, equals + 1, store, err);
}

static void
explain_refusal(sparql_text *source, span text, trivet_error *err)
{
    if (err->line)
        snprintf(err->source, sizeof err->source, "%s", source->name);
    say_error_in(err, text);
    const char *whole = buffer_string(&source->text);
    if (err->status == TRIVET_SYNTAX && whole && access(whole, R_OK) == 0)
        say("trivet: to read the SPARQL in that file, use --file %s", whole);
}

trivet_statement *
sparql_text_prepare(sparql_text *source, trivet_prepare_options options, trivet_strings bindings)
{
    span text = buffer_span(&source->text);
    if (!options.base && source->base.size)
        options.base = buffer_string(&source->base);

    trivet_statement *statement;
    trivet_error err;
    if (trivet_prepare(text.data, text.size, &options, &statement, &err) != TRIVET_OK) {
        explain_refusal(source, text, &err);
        return NULL;
    }
    trivet_statement_set_inference(statement, inference_is_wanted());
    for (size_t i = 0; i < bindings.count; i++) {
        if (bind_one(statement, bindings.items[i], options.prefixes_from, &err) != TRIVET_OK) {
            say_error(&err);
            trivet_statement_free(statement);
            return NULL;
        }
    }
    return statement;
}

void
sparql_text_free(sparql_text *source)
{
    buffer_free(&source->text);
    buffer_free(&source->base);
}
