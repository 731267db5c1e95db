/* What the rest of api/ needs of reasoning. */
#ifndef API_REASONING_H
#define API_REASONING_H

#include "api/private.h"
#include "reasoning/reasoning.h"

enum { NOTES_OF_A_KIND = 3 };

/* What a write has to tell, once it has succeeded. Each kind may end with a note that there are
 * more. */
typedef struct {
    trivet_error items[2 * (NOTES_OF_A_KIND + 1)];
    size_t count;
} reasoning_notes;

/* Unless the write has failed, brings the conclusions up to date and sets the notes. Then closes
 * the reasoner. It and the notes may be NULL. */
trivet_status reasoning_end_write(reasoner *r, const eval_settings *settings, trivet_status outcome,
                                  reasoning_notes *notes, trivet_error *err);
trivet_status check_conclusions(trivet_store *s, trivet_interrupt *interrupt, trivet_error *err);

/* proof.c */

/* Copies derivations, with their terms. A premise that has none of its own is listed as a step. */
trivet_status proof_new(txn *t, budget *b, derivation_list steps, trivet_proof **out,
                        trivet_error *err);
/* Appends the triple of a step, or those of its premises, in the notation of Turtle. */
void proof_put_triple(const trivet_proof *proof, size_t step, buffer *out);
void proof_put_premises(const trivet_proof *proof, size_t step, buffer *out);

#endif
