/* Trivet: an RDF store with SPARQL, in one SQLite file.
 *
 * Errors. A function that can fail returns a trivet_status and describes a failure in *err, which
 * must not be NULL. The library never prints, exits or installs signal handlers.
 *
 * Ownership. What an _open, _new or _prepare function hands out belongs to the caller until the
 * matching _close or _free, each of which accepts NULL. Results are closed before their
 * transaction, and both before their store. Options are read during the call only; zeroed options,
 * or NULL, mean the defaults.
 *
 * Defaults. "The RAM" and "every core" mean what the process's cgroups and CPU affinity allow.
 *
 * Threads. A trivet_store and a trivet_interrupt may be used by any number of threads at once.
 * Every other object may move between threads, but is used by one at a time. The child of a fork
 * opens stores of its own, and may do so only if no other thread was in the library at the fork.
 */
#ifndef TRIVET_H
#define TRIVET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRIVET_VERSION "0.1.0"
#define TRIVET_API __attribute__((visibility("default")))

/* Errors */

typedef enum {
    TRIVET_OK,
    TRIVET_DONE,        /* Nothing more to read; not an error. */
    TRIVET_SYNTAX,      /* Malformed RDF or SPARQL; has a line and a column. */
    TRIVET_INVALID,     /* A request that is well formed but cannot be met as it stands. */
    TRIVET_UNSUPPORTED, /* An unknown function or format, or a term that a format cannot carry. */
    TRIVET_NOT_FOUND,   /* No such store, file or graph. */
    TRIVET_FORBIDDEN,   /* A write to a read-only store, or a URL that is not allowed. */
    TRIVET_LIMIT,       /* Input past a stated limit. */
    TRIVET_NO_MEMORY,   /* The memory budget, or the machine's memory, is used up. */
    TRIVET_TIMEOUT,
    TRIVET_CANCELLED,
    TRIVET_REMOTE,   /* A SERVICE or LOAD target failed. */
    TRIVET_IO,       /* Includes a full disk. */
    TRIVET_CORRUPT,  /* A damaged file, or one that is no Trivet store. */
    TRIVET_CONFLICT, /* In a bucket, another writer got in first. Nothing was changed. */
} trivet_status;

typedef struct {
    trivet_status status;
    uint64_t line, column; /* From 1, columns in code points; 0 where there is no position. */
    char source[256];      /* The file or archive member at fault, or empty. */
    char message[512];
} trivet_error;

/* Terms */

/* UTF-8 that may hold U+0000 and need not end in it. */
typedef struct {
    const char *data;
    size_t size;
} trivet_text;

typedef enum {
    TRIVET_UNBOUND,
    TRIVET_IRI,
    TRIVET_BLANK,
    TRIVET_LITERAL,
    TRIVET_TRIPLE, /* A triple term of RDF 1.2. Its text holds its three parts. */
} trivet_term_kind;

typedef struct {
    trivet_term_kind kind;
    trivet_text text;     /* The IRI, the blank node's label, or the lexical form. */
    trivet_text datatype; /* Empty for xsd:string and for language strings. */
    trivet_text language; /* With any base direction, as in "en" or "ar--rtl". */
} trivet_term;

/* "ltr", "rtl" or empty. Unless tag is NULL, *tag is set to the language without the direction. */
TRIVET_API trivet_text trivet_term_direction(const trivet_term *term, trivet_text *tag);
/* Gives a triple term's subject, predicate and object, which borrow its text. False for any other
 * term. */
TRIVET_API bool trivet_term_split_triple(const trivet_term *term, trivet_term parts[3]);
/* Makes a triple term of copies of the parts. Triple terms nest up to 64 deep. */
TRIVET_API trivet_status trivet_term_new_triple(const trivet_term parts[3], trivet_term **out,
                                                trivet_error *err);
TRIVET_API void trivet_term_free(trivet_term *term);

/* Formats */

typedef enum {
    TRIVET_FORMAT_AUTO,
    TRIVET_FORMAT_TABLE,
    TRIVET_FORMAT_TSV,
    TRIVET_FORMAT_CSV,
    TRIVET_FORMAT_JSON,
    TRIVET_FORMAT_XML,
    TRIVET_FORMAT_SPREADSHEET, /* CSV in which no cell can be taken for a formula. */
    TRIVET_FORMAT_NTRIPLES,
    TRIVET_FORMAT_NQUADS,
    TRIVET_FORMAT_TURTLE,
    TRIVET_FORMAT_TRIG,
    TRIVET_FORMAT_RDFXML,
    TRIVET_FORMAT_JSONLD, /* As input: also one document to a line, or an HTML page's scripts. */
} trivet_format;

/* TRIVET_FORMAT_AUTO for a name or media type that is not known. */
TRIVET_API trivet_format trivet_format_from_name(const char *name);
TRIVET_API trivet_format trivet_format_from_media_type(const char *media_type);
TRIVET_API const char *trivet_format_name(trivet_format format);
TRIVET_API const char *trivet_format_media_type(trivet_format format);

/* Cancelling */

/* Stops every call that was given it. Raising is safe from any thread and from a signal handler. */
typedef struct trivet_interrupt trivet_interrupt;

TRIVET_API trivet_interrupt *trivet_interrupt_new(void);
TRIVET_API void trivet_interrupt_raise(trivet_interrupt *interrupt);
TRIVET_API void trivet_interrupt_clear(trivet_interrupt *interrupt);
TRIVET_API void trivet_interrupt_free(trivet_interrupt *interrupt);

/* Stores */

typedef struct trivet_store trivet_store;

typedef enum { TRIVET_READ_ONLY, TRIVET_READ_WRITE, TRIVET_CREATE } trivet_access;

typedef struct {
    trivet_access access;
    size_t memory;   /* For caches, adjacency arrays and all running queries; 0: half the RAM. */
    bool long_lived; /* Build the adjacency arrays in the background, for later queries. */
    void (*on_wait)(void *context); /* Called once when a write has to wait for another. */
    void *context;
} trivet_store_options;

/* A NULL path opens an empty temporary store, which leaves nothing behind. s3://BUCKET/PREFIX is a
 * store in a bucket, and an http or https URL a published one; see bucket.md. */
TRIVET_API trivet_status trivet_store_open(const char *path, const trivet_store_options *options,
                                           trivet_store **out, trivet_error *err);
TRIVET_API void trivet_store_close(trivet_store *store);
/* Closes the store and, if opening it created the file and nothing was committed, removes that. */
TRIVET_API void trivet_store_abandon(trivet_store *store);

typedef struct {
    uint64_t default_triples, named_quads, named_graphs, predicates, terms;
    uint64_t commit, file_bytes, wal_bytes;
    size_t memory_used, adjacency_bytes;
} trivet_store_stats;

TRIVET_API trivet_status trivet_store_get_stats(trivet_store *store, trivet_store_stats *out,
                                                trivet_error *err);

/* What a store in a bucket, or a published one, has exchanged since it was opened. */
typedef struct {
    uint64_t requests, retries;
    uint64_t round_trips; /* Requests that were sent together count as one. */
    uint64_t bytes_received, bytes_sent;
    uint64_t memory_hits, disk_hits, misses; /* In chunks of packs. */
    uint64_t conflicts;                      /* Races for the head that another writer won. */
} trivet_traffic;

/* False, with zeros, for a store that is a file. */
TRIVET_API bool trivet_store_get_traffic(trivet_store *store, trivet_traffic *out);
/* Lets reads of such a store miss what other processes have committed in the last so many seconds,
 * which saves each a request. At first it is 0. Writes always see every commit. */
TRIVET_API void trivet_store_set_staleness(trivet_store *store, double seconds);

/* Visits the prefixes that a lenient query may leave undeclared. */
TRIVET_API trivet_status trivet_store_each_prefix(trivet_store *store,
                                                  void (*visit)(void *context, trivet_text name,
                                                                trivet_text iri),
                                                  void *context, trivet_error *err);

/* Looking after a store. All of these may run beside queries and writes, of other processes too.
 * interrupt may be NULL. */

/* Reads everything, and verifies checksums, that all index orders hold the same quads, the
 * dictionary and the statistics. Conclusions are worked out anew, in a temporary copy.
 * TRIVET_CORRUPT names the first fault. */
TRIVET_API trivet_status trivet_store_check(trivet_store *store, trivet_interrupt *interrupt,
                                            trivet_error *err);
/* Copies one snapshot to a path or an s3:// location that must not exist. The copy appears whole or
 * not at all. A path that ends in a slash becomes a folder for a web server to publish. Such a
 * copy, and that of a temporary store, is compacted on the way. */
TRIVET_API trivet_status trivet_store_backup(trivet_store *store, const char *copy,
                                             trivet_interrupt *interrupt, trivet_error *err);
/* Drops unused terms, repacks the tables and shrinks the file, while other writes wait. Blank nodes
 * get new labels. */
TRIVET_API trivet_status trivet_store_compact(trivet_store *store, trivet_interrupt *interrupt,
                                              trivet_error *err);

/* Optional indexes: "text" for searches by words, and "geo" for searches by place. They change
 * speed, never answers, and every write keeps them current. Creating one that is there, or dropping
 * one that is not, does nothing. Other writes wait meanwhile. interrupt may be NULL. */
TRIVET_API trivet_status trivet_store_create_index(trivet_store *store, const char *name,
                                                   trivet_interrupt *interrupt, trivet_error *err);
TRIVET_API trivet_status trivet_store_drop_index(trivet_store *store, const char *name,
                                                 trivet_interrupt *interrupt, trivet_error *err);
/* Visits those that the store has. */
TRIVET_API trivet_status trivet_store_each_index(trivet_store *store,
                                                 void (*visit)(void *context, const char *name),
                                                 void *context, trivet_error *err);

/* Transactions */

/* Groups writes. Without one, each load and update is a transaction of its own. A write that
 * fails inside one dooms it: it can then only be freed. Its results must be closed before it
 * writes again or commits. */
typedef struct trivet_txn trivet_txn;

TRIVET_API trivet_status trivet_txn_begin(trivet_store *store, trivet_interrupt *interrupt,
                                          trivet_txn **out, trivet_error *err);
TRIVET_API trivet_status trivet_txn_commit(trivet_txn *txn, trivet_error *err);
/* Rolls back what was not committed. */
TRIVET_API void trivet_txn_free(trivet_txn *txn);

/* Whether the named graph exists, empty or not. txn may be NULL. */
TRIVET_API trivet_status trivet_store_has_graph(trivet_store *store, trivet_txn *txn,
                                                const char *graph, bool *out, trivet_error *err);

/* Sets one of the prefixes that trivet_store_each_prefix visits, so that no later load changes it.
 * The name has no colon. A NULL iri removes it, or gives TRIVET_NOT_FOUND. txn may be NULL. */
TRIVET_API trivet_status trivet_store_set_prefix(trivet_store *store, trivet_txn *txn,
                                                 const char *name, const char *iri,
                                                 trivet_error *err);
/* Sets the prefixes that a public service's queries assume. The one preset is "wikidata". */
TRIVET_API trivet_status trivet_store_set_preset_prefixes(trivet_store *store, trivet_txn *txn,
                                                          const char *preset, trivet_error *err);

/* Loading */

typedef struct {
    const char *path; /* A file or folder; with fd or data, only a name for format and messages. */
    bool use_fd;      /* Read fd, from its present offset, and leave it open. */
    int fd;
    trivet_text data; /* If data.data is set, read this. */
    trivet_format format;
    const char *base; /* Default: the file's own URL. */
} trivet_input;

typedef struct {
    const char *phase;
    uint64_t bytes_read, bytes_total; /* Of the files as stored; the total is 0 if unknown. */
    uint64_t read, added, skipped;    /* Statements read, of those new, and errors skipped. */
} trivet_load_progress;

typedef struct {
    const char *graph; /* Where triples go; NULL: the default graph. */
    bool triples_only; /* Refuse statements that name a graph. */
    bool skip_errors;  /* Report syntax errors to on_skip, and leave out the triples they spoil. */
    size_t memory;     /* 0: 1 GB, or a quarter of the RAM if that is less. */
    unsigned threads;  /* 0: every core. */
    trivet_txn *txn;
    trivet_interrupt *interrupt;
    /* Called from any thread, one call at a time. */
    void (*on_progress)(void *context, const trivet_load_progress *progress);
    /* Also hears of notes, whose status is TRIVET_OK: on how a file was read, and on
     * contradictions. */
    void (*on_skip)(void *context, const trivet_error *cause);
    void *context;
} trivet_load_options;

typedef enum {
    TRIVET_PATH_STORE,     /* A store, or a place for a new one. */
    TRIVET_PATH_NAMED_RDF, /* No store, but a pipe, or named as RDF files and archives are. */
    TRIVET_PATH_OTHER,     /* Any other file that is not empty, or a folder. It may hold RDF. */
} trivet_path_kind;

/* For a program that takes either a store or RDF: a guess from the name and the first bytes. */
TRIVET_API trivet_path_kind trivet_classify_path(const char *path);

/* Loads all the inputs or nothing. totals may be NULL. */
TRIVET_API trivet_status trivet_load(trivet_store *store, const trivet_input *inputs, size_t count,
                                     const trivet_load_options *options,
                                     trivet_load_progress *totals, trivet_error *err);

typedef struct {
    uint64_t added, removed;
} trivet_changes;

enum {
    /* Each graph that the inputs go into ends up with their statements alone, by the least change
     * that can be found: blank nodes that are as they were, or nearly so, keep their identity. The
     * default graph is left alone if the inputs name graphs and have nothing for it. */
    TRIVET_LOAD_REPLACE = 1,
    /* The triples of each file or archive member go into the graph that its file: URL names. */
    TRIVET_LOAD_GRAPH_PER_FILE = 2,
};

/* trivet_load with any of those flags. totals and changes may be NULL. */
TRIVET_API trivet_status trivet_load_with(trivet_store *store, const trivet_input *inputs,
                                          size_t count, const trivet_load_options *options,
                                          unsigned flags, trivet_load_progress *totals,
                                          trivet_changes *changes, trivet_error *err);

/* Statements: parsed queries and updates */

typedef struct trivet_statement trivet_statement;

typedef enum {
    TRIVET_SELECT,
    TRIVET_ASK,
    TRIVET_CONSTRUCT,
    TRIVET_DESCRIBE,
    TRIVET_UPDATE
} trivet_form;

typedef enum { TRIVET_EXPECT_QUERY, TRIVET_EXPECT_UPDATE, TRIVET_EXPECT_EITHER } trivet_expect;

typedef struct {
    trivet_expect expect;
    const char *base;
    trivet_store *prefixes_from; /* Accept its prefixes, and rdf, rdfs, xsd and owl, undeclared. */
    unsigned max_depth;          /* Of nesting; 0: the default limit. */
} trivet_prepare_options;

TRIVET_API trivet_status trivet_prepare(const char *text, size_t size,
                                        const trivet_prepare_options *options,
                                        trivet_statement **out, trivet_error *err);
/* The same, but the statement counts towards the store's memory, and must be freed before the store
 * is closed. Parsing can take 40 times the size of the text, so use this for text from strangers.
 */
TRIVET_API trivet_status trivet_prepare_within(trivet_store *store, const char *text, size_t size,
                                               const trivet_prepare_options *options,
                                               trivet_statement **out, trivet_error *err);
TRIVET_API trivet_form trivet_statement_form(const trivet_statement *statement);
/* Whether it is a query that reads the store's default graph: one without FROM or FROM NAMED that
 * is a DESCRIBE, or has a pattern outside GRAPH. */
TRIVET_API bool trivet_statement_reads_default_graph(const trivet_statement *statement);
/* Makes the variable (named without its ?) a constant in later runs. The term is copied; NULL
 * frees the variable again. A blank node is one of the store's, by the label that a result gave it,
 * and is for queries only. */
TRIVET_API trivet_status trivet_statement_bind(trivet_statement *statement, const char *variable,
                                               const trivet_term *value, trivet_error *err);
/* The same, for a term in SPARQL's notation, such as <http://example.org/a>, foaf:name, "chat"@fr
 * or 42. It may use the statement's prefixes and, unless that is NULL, those of prefixes_from. */
TRIVET_API trivet_status trivet_statement_bind_text(trivet_statement *statement,
                                                    const char *variable, const char *text,
                                                    trivet_store *prefixes_from, trivet_error *err);
/* Whether later runs see the conclusions of the store's rules. At first they do. */
TRIVET_API void trivet_statement_set_inference(trivet_statement *statement, bool on);
/* The algebra as text, valid until the statement is freed; NULL without memory. */
TRIVET_API const char *trivet_statement_algebra(trivet_statement *statement);
/* Results of the statement keep working. */
TRIVET_API void trivet_statement_free(trivet_statement *statement);

/* Running */

typedef enum { TRIVET_MODE_AUTO, TRIVET_MODE_RELATIONAL, TRIVET_MODE_NATIVE } trivet_mode;

typedef enum {
    TRIVET_JOIN_AUTO,
    TRIVET_JOIN_NESTED_LOOP,
    TRIVET_JOIN_INDEX,
    TRIVET_JOIN_MERGE,
    TRIVET_JOIN_HASH
} trivet_join;

typedef struct {
    const char *const *items;
    size_t count;
} trivet_strings;

typedef struct {
    trivet_mode mode;
    trivet_join join; /* Forces a method, and the relational mode, wherever it can apply. */
    double timeout;   /* Seconds spent inside the library; 0: no limit. */
    size_t memory;    /* 0: what the store's budget has left. */
    unsigned threads; /* 0: every core. */
    bool union_default_graph;
    trivet_strings default_graphs, named_graphs; /* If either is given, they replace FROM. */
    bool allow_any_remote;                       /* SERVICE and LOAD may use any HTTP URL... */
    trivet_strings allowed_remotes;              /* ...or only those under these. */
    bool allow_files;                            /* LOAD may read file: URLs. */
    bool profile;                                /* Time each operator. */
    trivet_txn *txn;
    trivet_interrupt *interrupt;
} trivet_run_options;

/* changes may be NULL. */
TRIVET_API trivet_status trivet_update(trivet_store *store, const trivet_statement *statement,
                                       const trivet_run_options *options, trivet_changes *changes,
                                       trivet_error *err);

/* The same. Afterwards, on_note hears of contradictions that the changes have a part in, and of
 * deleted triples that the rules still conclude. A note's status is TRIVET_OK. */
TRIVET_API trivet_status trivet_update_with(
    trivet_store *store, const trivet_statement *statement, const trivet_run_options *options,
    void (*on_note)(void *context, const trivet_error *note), void *context,
    trivet_changes *changes, trivet_error *err);

/* A running query, which holds its snapshot until it is closed. Either step through it or read it
 * as text. */
typedef struct trivet_result trivet_result;

/* Plans the query; evaluation happens as the result is pulled. */
TRIVET_API trivet_status trivet_query(trivet_store *store, const trivet_statement *statement,
                                      const trivet_run_options *options, trivet_result **out,
                                      trivet_error *err);

typedef enum { TRIVET_DUMP_ALL, TRIVET_DUMP_DEFAULT, TRIVET_DUMP_NAMED } trivet_dump_scope;

/* The quads of the store, or the triples of one graph, as a result. graph is for _NAMED. With
 * union_default_graph, _DEFAULT is the merge of all graphs. */
TRIVET_API trivet_status trivet_dump(trivet_store *store, trivet_dump_scope scope,
                                     const char *graph, const trivet_run_options *options,
                                     trivet_result **out, trivet_error *err);
/* The same; with `inferred`, the default graph has the conclusions of the store's rules too. */
TRIVET_API trivet_status trivet_dump_with(trivet_store *store, trivet_dump_scope scope,
                                          const char *graph, const trivet_run_options *options,
                                          bool inferred, trivet_result **out, trivet_error *err);

/* A graph has the columns subject, predicate and object; ASK has one row with one boolean. A dump
 * of a store with named graphs has a fourth column, graph. */
TRIVET_API size_t trivet_result_columns(const trivet_result *result);
TRIVET_API const char *trivet_result_column_name(const trivet_result *result, size_t column);
/* TRIVET_DONE after the last row. *row has a term for each column, valid until the next call. */
TRIVET_API trivet_status trivet_result_step(trivet_result *result, const trivet_term **row,
                                            trivet_error *err);

typedef struct {
    trivet_format format;
    unsigned width; /* Of a table, in terminal cells; 0: as wide as it needs. */
    bool colour;
} trivet_write_options;

/* Chooses the format for trivet_result_read; the default is TSV, or N-Quads for graphs. */
TRIVET_API trivet_status trivet_result_set_format(trivet_result *result,
                                                  const trivet_write_options *options,
                                                  trivet_error *err);

typedef enum {
    TRIVET_LAYOUT_STREAM, /* The default: as the rows come, in little memory. */
    /* Turtle and TriG that depend on the data and the prefixes alone, with [ ], ( ) and {| |}.
     * Other formats stream. */
    TRIVET_LAYOUT_SORTED,
    /* N-Quads or N-Triples by RDFC-1.0. TRIVET_LIMIT for a graph on which that explodes. */
    TRIVET_LAYOUT_CANONICAL,
    TRIVET_LAYOUT_CANONICAL_SHA384,
} trivet_layout;

/* Chooses, before the format is set, how a graph is laid out. Except in a stream, the first read
 * takes in all the rows, and sorts them in temporary files if need be. */
TRIVET_API trivet_status trivet_result_set_layout(trivet_result *result, trivet_layout layout,
                                                  trivet_error *err);
/* Fills the buffer with the next *size bytes. Returns TRIVET_DONE, perhaps with bytes, at the end.
 * After a failure the document stays unterminated. */
TRIVET_API trivet_status trivet_result_read(trivet_result *result, char *buffer, size_t capacity,
                                            size_t *size, trivet_error *err);
/* Rows, or statements, produced so far. */
TRIVET_API uint64_t trivet_result_rows(const trivet_result *result);
/* Of a result that has been read to its end: whether it had no rows, was a false ASK, or was one
 * row of nothing but 0 and unbound values, as aggregates give over no solutions. */
TRIVET_API bool trivet_result_found_nothing(const trivet_result *result);
/* The operator tree as text (TRIVET_FORMAT_TABLE) or JSON: estimates and, with the profile option,
 * the work done so far. Valid until the next call on the result; NULL without memory. */
TRIVET_API const char *trivet_result_plan(trivet_result *result, trivet_format format);
TRIVET_API void trivet_result_close(trivet_result *result);

/* Tables, and Arrow
 *
 * A table holds rows of terms, and needs no store. It never changes, so any number of threads may
 * use it at once. What does not fit in memory lies in a temporary file. */

typedef struct trivet_table trivet_table;

/* Takes the next rows of a result: all of them, or if `most` is not 0, at most so many. After the
 * last, a table has no rows. */
TRIVET_API trivet_status trivet_result_to_table(trivet_result *result, uint64_t most,
                                                trivet_table **out, trivet_error *err);
/* Copies the cells, which lie row after row. */
TRIVET_API trivet_status trivet_table_new(trivet_strings names, const trivet_term *cells,
                                          size_t rows, trivet_table **out, trivet_error *err);
TRIVET_API uint64_t trivet_table_rows(const trivet_table *table);
TRIVET_API size_t trivet_table_columns(const trivet_table *table);
TRIVET_API const char *trivet_table_column_name(const trivet_table *table, size_t column);
/* Gives the cells of `count` rows, row after row. They borrow from the table; free them with
 * trivet_term_free. */
TRIVET_API trivet_status trivet_table_read(const trivet_table *table, uint64_t first, size_t count,
                                           trivet_term **out, trivet_error *err);
/* Streams, arrays and statements that were made from it keep working. */
TRIVET_API void trivet_table_free(trivet_table *table);

/* Of Arrow's C stream interface. python.md says how terms and Arrow's types correspond. */
struct ArrowArrayStream;

/* Each column gets a type that holds all its values unchanged. */
TRIVET_API trivet_status trivet_table_to_arrow(trivet_table *table, struct ArrowArrayStream *out,
                                               trivet_error *err);
/* Reads the stream and releases it, after a failure too. Text is IRIs in the columns named, and
 * strings elsewhere. interrupt may be NULL. */
TRIVET_API trivet_status trivet_table_from_arrow(struct ArrowArrayStream *stream,
                                                 trivet_strings iri_columns,
                                                 trivet_interrupt *interrupt, trivet_table **out,
                                                 trivet_error *err);

typedef struct {
    /* Stands as VALUES at the start of each outermost WHERE clause. In a column's name, a character
     * that a variable cannot have becomes _. A column that a pattern uses must be bound in every
     * row. */
    trivet_table *values;
    /* Its blank nodes are the store's own, by the labels that results gave them since the last
     * compaction. Without this, they are refused. */
    bool own_blank_nodes;
    bool insert;               /* The text is a CONSTRUCT, and stands for inserting its triples. */
    const char *default_graph; /* An update uses this named graph in place of the default graph. */
} trivet_statement_options;

/* trivet_prepare_within, with any of those. */
TRIVET_API trivet_status trivet_prepare_with(trivet_store *store, const char *text, size_t size,
                                             const trivet_prepare_options *options,
                                             const trivet_statement_options *more,
                                             trivet_statement **out, trivet_error *err);
/* Makes blank nodes for such a table. Their labels are b and a number, from *first on. txn may be
 * NULL. */
TRIVET_API trivet_status trivet_store_new_blank_nodes(trivet_store *store, trivet_txn *txn,
                                                      uint32_t count, trivet_interrupt *interrupt,
                                                      uint64_t *first, trivet_error *err);

/* JSON-LD */

typedef struct {
    /* Each is "URL=FILE" or "URLPREFIX=FOLDER/". Such a context is read from disk, not fetched. */
    trivet_strings context_map;
    /* The other contexts that trivet_load may fetch. A query or an update has its own rules. */
    bool allow_any_remote;
    trivet_strings allowed_remotes;
    bool allow_files;
    /* JSON or a URL. It comes before each document's own context, so plain JSON can be loaded. */
    const char *default_context;
    /* After a load, is told what its documents lost, such as keys that no context defines, with the
     * status TRIVET_INVALID, unless the load has an on_skip. The notes of a LOAD come here too. */
    void (*on_dropped)(void *context, const trivet_error *what);
    void *context;
} trivet_jsonld_options;

/* The options are copied, and last until the store is closed. Nothing else may be using the store,
 * and no result may be open. At first there is no map, and trivet_load fetches nothing. */
TRIVET_API trivet_status trivet_store_set_jsonld(trivet_store *store,
                                                 const trivet_jsonld_options *options,
                                                 trivet_error *err);

/* A context or a frame is JSON, or a URL that is fetched by the rules of the result's run. */
typedef struct {
    const char *context; /* NULL: the frame's, or else one made of the prefixes. */
    const char *frame;   /* Chooses nodes and nests them. NULL: every node, side by side. */
    bool native_types;   /* Write numbers and booleans bare where they would read back the same. */
    bool expanded;       /* Write the expanded form, which has no context. */
} trivet_jsonld_layout;

/* As trivet_result_set_format with TRIVET_FORMAT_JSONLD, which gives the zeroed layout. */
TRIVET_API trivet_status trivet_result_set_jsonld(trivet_result *result,
                                                  const trivet_jsonld_layout *layout,
                                                  trivet_error *err);

/* The difference between two stores */

typedef struct trivet_diff trivet_diff;

typedef struct {
    trivet_dump_scope scope;
    const char *graph; /* For TRIVET_DUMP_NAMED. One of the stores may lack it. */
    bool as_update;    /* The text is a SPARQL update that turns `from` into `to`. */
} trivet_diff_options;

/* Compares a snapshot of each store, blank nodes by structure; empty graphs do not count. Of the
 * run options, it uses timeout, memory, threads, interrupt, and txn, which is one of `to`. The diff
 * holds no snapshot, but is charged to `from`, and must be closed before that. */
TRIVET_API trivet_status trivet_diff_open(trivet_store *from, trivet_store *to,
                                          const trivet_diff_options *options,
                                          const trivet_run_options *run_options, trivet_diff **out,
                                          trivet_error *err);
/* Zeros if, and only if, the two are isomorphic. */
TRIVET_API trivet_changes trivet_diff_changes(const trivet_diff *diff);
/* As trivet_result_read. Unless it is an update, the text is lines of N-Quads, each after "- ",
 * "+ " or, for a quad that only shows where a blank node is, two spaces. */
TRIVET_API trivet_status trivet_diff_read(trivet_diff *diff, char *buffer, size_t capacity,
                                          size_t *size, trivet_error *err);
TRIVET_API void trivet_diff_close(trivet_diff *diff);

/* Reasoning
 *
 * A store may have rules. Every load and update then keeps their conclusions exact, and queries see
 * those as part of the default graph. */

typedef struct {
    const char *name; /* For messages. With no text, it names standard rules: "rdfs" or "owl-rl". */
    trivet_text text; /* CONSTRUCT and ASK queries, one after another. */
} trivet_rule_source;

/* Replaces the store's rules; with no source, it has none. With options->union_default_graph, the
 * premises are in any graph, and otherwise in the default graph. A write that would leave over
 * max_conclusions fails with TRIVET_LIMIT; 0 stands for 10 million and 20 for each premise. */
TRIVET_API trivet_status trivet_store_set_rules(trivet_store *store,
                                                const trivet_rule_source *sources, size_t count,
                                                uint64_t max_conclusions,
                                                const trivet_run_options *options,
                                                trivet_error *err);

typedef struct {
    uint64_t rules; /* With 0, so is the rest. */
    uint64_t conclusions, max_conclusions;
    bool union_default_graph;
    char sources[512]; /* Their names, with commas between. */
} trivet_reasoning_stats;

TRIVET_API trivet_status trivet_store_get_reasoning(trivet_store *store,
                                                    trivet_reasoning_stats *out, trivet_error *err);

/* Numbered steps, each of which comes after its premises. Free it before the store is closed. */
typedef struct trivet_proof trivet_proof;

typedef struct {
    /* The subject, predicate and object, and the graph if a named one asserts them. All four are
     * unbound in a contradiction. */
    trivet_term quad[4];
    const char *rule; /* NULL: the triple is asserted. */
    const size_t *premises;
    size_t premise_count;
} trivet_proof_step;

/* Proves a triple from asserted ones; it is the last step. Its terms are written as for
 * trivet_statement_bind_text. TRIVET_NOT_FOUND if the rules do not see such a triple. */
TRIVET_API trivet_status trivet_why(trivet_store *store, const char *subject, const char *predicate,
                                    const char *object, const trivet_run_options *options,
                                    trivet_proof **out, trivet_error *err);
/* Proves up to `most` contradictions, each a solution of an ASK among the rules. They are the last
 * steps, and there are no steps without them. *has_more, unless NULL, tells if there are others. */
TRIVET_API trivet_status trivet_contradictions(trivet_store *store, size_t most,
                                               const trivet_run_options *options,
                                               trivet_proof **out, bool *has_more,
                                               trivet_error *err);
/* Steps count from 0. NULL past the last. */
TRIVET_API const trivet_proof_step *trivet_proof_get_step(const trivet_proof *proof, size_t index);
/* As text that is safe on a terminal or, for TRIVET_FORMAT_JSON, as a document. Valid until the
 * next report; NULL without memory. */
TRIVET_API const char *trivet_proof_report(trivet_proof *proof,
                                           const trivet_write_options *options);
TRIVET_API void trivet_proof_free(trivet_proof *proof);

/* The schema that the data really has */

typedef struct {
    bool as_void;             /* A CONSTRUCT of VoID, in place of a SELECT. */
    const char *base;         /* The IRI of the VoID document, whose data set is <#dataset>. */
    const char *more_triples; /* For that document, as in a template of CONSTRUCT; may be NULL. */
} trivet_schema_options;

/* A query that summarizes the default graph of its run. The SELECT has the columns class, property,
 * object_class, datatype and count. A row with only a class counts its instances. Any other counts
 * triples, and is a total over the columns that it leaves unbound. rdfs:Resource stands for the
 * nodes that have no other IRI as their class. */
TRIVET_API trivet_status trivet_prepare_schema(const trivet_schema_options *options,
                                               trivet_statement **out, trivet_error *err);

/* Validation by SHACL */

typedef struct {
    /* The store that has the shapes, in any of its graphs. NULL: they are in the data graph. */
    trivet_store *shapes;
    /* If given, the shapes are in these named graphs alone, of `shapes` or else of the data. */
    trivet_strings shape_graphs;
    /* If given, only these nodes are validated, by the shapes that target them. Each is an IRI or a
     * prefixed name. */
    trivet_strings focus_nodes;
    /* Leave out, with a warning, what is ill-formed, unsupported, or imported but not given. */
    bool lenient;
    bool no_inference;  /* Leave out the conclusions of the store's rules. */
    unsigned max_depth; /* Of nesting in the shapes' queries; 0: the default limit. */
    /* The message may quote the shapes, so escape it for wherever it is shown. May be NULL. */
    void (*on_warning)(void *context, const char *message);
    void *context;
} trivet_validate_options;

typedef struct {
    bool conforms; /* There is no result of any severity. */
    bool partial;  /* Shapes or imports were left out, and might have added results. */
    uint64_t violations, warnings, infos; /* A severity of the shapes' own is a violation. */
    uint64_t shapes, focus_nodes;         /* Shapes whose targets had nodes, and those nodes. */
} trivet_validation;

/* Validates the default graph of the run, on one snapshot. TRIVET_INVALID is for ill-formed shapes,
 * and TRIVET_UNSUPPORTED for shapes that could not all be checked. *report is the standard graph,
 * which TRIVET_FORMAT_TABLE writes for people. It needs the store of the shapes no longer. Either
 * of summary and report may be NULL. */
TRIVET_API trivet_status trivet_validate(trivet_store *store,
                                         const trivet_validate_options *options,
                                         const trivet_run_options *run_options,
                                         trivet_validation *summary, trivet_result **report,
                                         trivet_error *err);

/* A program's own functions
 *
 * A function is added to an open store, and lasts until that is closed; nothing is written to the
 * file. Statements that trivet_prepare_within prepares from then on can call it by its IRI, which
 * hides any earlier function of that name. The description is copied, but not its context.
 *
 * Callbacks run on any thread, several at once, but each state is used by one at a time. They must
 * return, and must not use the store that calls them. The call and the terms that they are given
 * last until they return. How often a function is called, and in which order, depends on the plan.
 */

typedef struct trivet_call trivet_call;

TRIVET_API void *trivet_call_context(const trivet_call *call);
/* The term is copied; NULL is unbound. A blank node must be in one of the call's arguments. */
TRIVET_API void trivet_call_return(trivet_call *call, const trivet_term *value);
TRIVET_API void trivet_call_return_integer(trivet_call *call, int64_t value);
TRIVET_API void trivet_call_return_double(trivet_call *call, double value);
TRIVET_API void trivet_call_return_boolean(trivet_call *call, bool value);
/* Makes the query or update fail, with TRIVET_INVALID and a copy of this message. */
TRIVET_API void trivet_call_fail(trivet_call *call, const char *message);

/* False unless the term is a number, or an integer that fits. */
TRIVET_API bool trivet_term_to_double(const trivet_term *term, double *out);
TRIVET_API bool trivet_term_to_integer(const trivet_term *term, int64_t *out);

/* <iri>(a, b, ...) in an expression. If an argument is unbound, or `call` returns no term, that is
 * an expression error. */
typedef struct {
    const char *iri;
    size_t min_arguments, max_arguments; /* At most 64. */
    bool is_deterministic; /* Equal arguments give equal results, so calls may be saved. */
    void (*call)(trivet_call *call, const trivet_term *arguments, size_t count);
    void *context;
} trivet_scalar_function;

/* <iri>(a) or <iri>(DISTINCT a). Each group gets a state of zeros, `add` for each of its bound
 * values in any order, and then `finish`, which returns the result. `finish` comes after a failure
 * too, so it can free what the state points to. */
typedef struct {
    const char *iri;
    size_t state_size;
    void (*add)(trivet_call *call, void *state, const trivet_term *value);
    void (*finish)(trivet_call *call, void *state);
    void *context;
} trivet_aggregate_function;

/* (?x ?y ...) <iri> (a b ...) in a pattern, where the rest of the query binds the arguments on the
 * right. Each use gets a state of zeros, then `start`, and then `next` until that returns no term.
 * For a row, it returns one term for each output. Equal arguments must give equal rows. */
typedef struct {
    const char *iri;
    size_t min_arguments, max_arguments, outputs; /* At most 64 each. */
    double rows;                                  /* Of a typical use, for the planner; 0: 10. */
    size_t state_size;
    /* These arguments last until the last `next` returns. */
    void (*start)(trivet_call *call, void *state, const trivet_term *arguments, size_t count);
    void (*next)(trivet_call *call, void *state);
    /* Follows each `start`, also if not all rows were read. May be NULL. */
    void (*stop)(void *context, void *state);
    void *context;
} trivet_table_function;

TRIVET_API trivet_status trivet_store_add_scalar(trivet_store *store,
                                                 const trivet_scalar_function *function,
                                                 trivet_error *err);
TRIVET_API trivet_status trivet_store_add_aggregate(trivet_store *store,
                                                    const trivet_aggregate_function *function,
                                                    trivet_error *err);
TRIVET_API trivet_status trivet_store_add_table(trivet_store *store,
                                                const trivet_table_function *function,
                                                trivet_error *err);

/* Why a query found nothing */

typedef struct trivet_diagnosis trivet_diagnosis;

typedef enum {
    TRIVET_HAS_ANSWER,  /* There is nothing to explain. */
    TRIVET_EXPLAINED,   /* There is at least one finding. */
    TRIVET_OUT_OF_TIME, /* The findings, if any, are those made before the time limit. */
} trivet_verdict;

/* Its texts quote the data, so escape them for wherever they are shown. */
typedef struct {
    const char *cause;     /* One of the words that docs/why-empty.md lists, such as "iri". */
    const char *message;   /* Sentences in English. */
    const char *part;      /* The smallest part of the query that has no answer; may be empty. */
    uint64_t line, column; /* Of the mistake, as in a trivet_error. */
} trivet_finding;

/* Finds out, on one snapshot, why a query has no answer. It calls no SERVICE. The options are those
 * of the query; passing their timeout is a verdict, and no error. Free the diagnosis before the
 * store is closed. */
TRIVET_API trivet_status trivet_why_empty(trivet_store *store, const trivet_statement *statement,
                                          const trivet_run_options *options, trivet_diagnosis **out,
                                          trivet_error *err);
TRIVET_API trivet_verdict trivet_diagnosis_verdict(const trivet_diagnosis *diagnosis);
/* NULL past the last. Each finding takes the changes that those before it suggest as made. */
TRIVET_API const trivet_finding *trivet_diagnosis_finding(const trivet_diagnosis *diagnosis,
                                                          size_t index);
/* The query's own text with those changes, if that was run and has an answer; else data is NULL. */
TRIVET_API trivet_text trivet_diagnosis_correction(const trivet_diagnosis *diagnosis);
/* All of it as text that is safe on a terminal or, for TRIVET_FORMAT_JSON, as a document. Valid
 * until the next report; NULL without memory. */
TRIVET_API const char *trivet_diagnosis_report(trivet_diagnosis *diagnosis,
                                               const trivet_write_options *options);
TRIVET_API void trivet_diagnosis_free(trivet_diagnosis *diagnosis);

/* Comparing strategies */

typedef struct trivet_comparison trivet_comparison;

/* Runs a query on one snapshot by each join method, natively, and as the automatic mode would.
 * The options' mode, join and profile are ignored. Their timeout is for each strategy (0: 10
 * seconds); one that passes it, or runs out of memory, is reported as such. */
TRIVET_API trivet_status trivet_compare(trivet_store *store, const trivet_statement *statement,
                                        const trivet_run_options *options, trivet_comparison **out,
                                        trivet_error *err);
/* False if two strategies finished with answers that cannot both be right. */
TRIVET_API bool trivet_comparison_agrees(const trivet_comparison *comparison);
/* A table with bars or, for TRIVET_FORMAT_JSON, a document that holds the profiled plans too.
 * Valid until the next call on the comparison; NULL without memory. */
TRIVET_API const char *trivet_comparison_report(trivet_comparison *comparison,
                                                const trivet_write_options *options);
TRIVET_API void trivet_comparison_free(trivet_comparison *comparison);

#ifdef __cplusplus
}
#endif

#endif
