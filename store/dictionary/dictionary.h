/* Terms to ids and back. */
#ifndef STORE_DICTIONARY_DICTIONARY_H
#define STORE_DICTIONARY_DICTIONARY_H

#include "base/memory.h"
#include "rdf/id.h"

/* As one transaction sees it. */
typedef struct dictionary dictionary;

/* The id of an IRI, a literal or a triple term, inline or stored; ID_NONE if the snapshot lacks it.
 * The blank nodes in a triple term have the labels that id_decode gives. */
trivet_status dictionary_find(dictionary *d, const term *wanted, term_id *out, trivet_error *err);
/* The same, but adds what is missing. */
trivet_status dictionary_intern(dictionary *d, const term *wanted, term_id *out, trivet_error *err);
/* Announces the blocks that finding these terms will read. There are up to PREFETCH_KEYS_MAX. */
void dictionary_prefetch(dictionary *d, const term *const *wanted, size_t count);
/* Makes `count` blank nodes with consecutive ids, and returns the first. */
term_id dictionary_new_blanks(dictionary *d, uint64_t count);
/* The serial numbers given out under a tag from TAG_IRI to TAG_OTHER. */
uint64_t dictionary_count(const dictionary *d, id_tag tag);

/* Fetches text for one thread. */
typedef struct dictionary_reader dictionary_reader;

trivet_status dictionary_reader_open(dictionary *d, budget *b, dictionary_reader **out,
                                     trivet_error *err);
/* Gives the terms of stored and inline ids. ID_NONE and local ids come back as TRIVET_UNBOUND. The
 * text stays valid, over any number of reads, until the next release. */
trivet_status dictionary_read(dictionary_reader *reader, const term_id *ids, size_t count,
                              term *out, trivet_error *err);
void dictionary_reader_release(dictionary_reader *reader);
void dictionary_reader_close(dictionary_reader *reader);

#endif
