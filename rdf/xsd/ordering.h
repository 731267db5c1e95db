/* The outcomes of comparing two values. */
#ifndef RDF_XSD_ORDERING_H
#define RDF_XSD_ORDERING_H

typedef enum {
    ORDER_LESS,
    ORDER_EQUAL,
    ORDER_GREATER,
    ORDER_DIFFERENT, /* Not equal, yet neither is the less. */
    ORDER_UNKNOWN,   /* An expression error. */
} ordering;

#define ORDERING_OF(a, b) ((ordering)(((a) >= (b)) + ((a) > (b))))

#endif
