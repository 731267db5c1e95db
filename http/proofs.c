/* /why and /contradictions: proofs from the store's rules. */
#include "http/parameters.h"
#include "http/reply.h"
#include "http/routes.h"

enum { LISTED_CONTRADICTIONS = 100 };

typedef trivet_status (*proof_finder)(exchange *x, const trivet_run_options *run,
                                      trivet_proof **out, trivet_error *err);

static void
answer_with_proof(exchange *x, const char *kind, proof_finder find)
{
    if (!exchange_begin_work(x, &x->server->readers, kind, SPAN("")))
        return;
    trivet_error err;
    trivet_run_options run;
    trivet_proof *proof = NULL;
    const trivet_write_options as_json = {.format = TRIVET_FORMAT_JSON};
    if (parameters_run_options(x, false, &run, &err) != TRIVET_OK ||
        find(x, &run, &proof, &err) != TRIVET_OK ||
        reply_report(x, trivet_proof_report(proof, &as_json), &err) != TRIVET_OK)
        reply_failure(x, &err);
    trivet_proof_free(proof);
}

static trivet_status
prove_triple(exchange *x, const trivet_run_options *run, trivet_proof **out, trivet_error *err)
{
    static const char *const names[] = {"subject", "predicate", "object"};
    const char *terms[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const form_field *field = form_find(&x->parameters, names[i]);
        if (form_count(&x->parameters, names[i]) != 1 ||
            strlen(field->value.data) != field->value.size)
            return error_set(err, TRIVET_INVALID,
                             "one %s is needed, as in %s=<http://example.org/a>", names[i],
                             names[i]);
        terms[i] = field->value.data;
    }
    return trivet_why(x->server->store, terms[0], terms[1], terms[2], run, out, err);
}

static trivet_status
prove_contradictions(exchange *x, const trivet_run_options *run, trivet_proof **out,
                     trivet_error *err)
{
    return trivet_contradictions(x->server->store, LISTED_CONTRADICTIONS, run, out, NULL, err);
}

void
answer_why(exchange *x)
{
    answer_with_proof(x, "proof", prove_triple);
}

void
answer_contradictions(exchange *x)
{
    answer_with_proof(x, "contradictions", prove_contradictions);
}
