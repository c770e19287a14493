/* What the readers merged or left unused, counted so that each thing is said once. */
#pragma once

#include "core/base/failure.h"
#include "core/base/names.h"
#include "server/json/write.h"

typedef enum {
    WARNING_REPEATED_EDGES,
    WARNING_LONE_ARCS,
    WARNING_ENDS_BY_POSITION,
    WARNING_DIRECTION,
    WARNING_EDGE_ATTRIBUTES,
    WARNING_NODE_ATTRIBUTES,
    WARNING_GRAPH_KEYS,
    WARNING_DROPPED,
    WARNING_UNLABELED_VERTICES,
    WARNING_UNLABELED_EDGES,
    WARNING_UNMEASURED_VERTICES,
    WARNING_UNWEIGHTED_EDGES,
    WARNING_WHOLE_NODE_FEATURES, /* said only beside SEEN_REAL_NODE_FEATURES */
    WARNING_WHOLE_EDGE_FEATURES, /* said only beside SEEN_REAL_EDGE_FEATURES */
    WARNING_REAL_LABELS,
    WARNING_DISTINCT_LABELS,
    WARNING_UNUSUAL_VALENCE,
    WARNING_NO_SMILES,
    WARNING_REPEATED_IDS,
    WARNING_MISSING_VALUES,
    WARNING_DOUBTFUL_NUMBERS,
    WARNING_ABOVE_HEADER,
    WARNING_NO_HEADER,
    WARNING_STRAY_QUOTES,
    WARNING_LONG_ROWS,
    WARNING_ONE_LINE,
    WARNING_UNUSED_TEXT,
    WARNING_EMPTY_GRAPHS,

    /* These are never said. They are evidence, which can be judged only after the last graph. */
    SEEN_NODE_LABEL, /* these four: the names in that option that some graph had */
    SEEN_EDGE_LABEL,
    SEEN_NODE_ATTRIBUTES,
    SEEN_EDGE_WEIGHT,
    SEEN_LABEL_CANDIDATES, /* nodes without a label, and the attributes that they had */
    SEEN_REAL_NODE_FEATURES,
    SEEN_REAL_EDGE_FEATURES,
    SEEN_ID_COLUMN, /* these two: the field that the option names */
    SEEN_CLASS_COLUMN,
    SEEN_FIELDS, /* all fields, while either option is given */
    WARNING_KINDS,
} warning_kind;

enum { MAX_SUBJECTS = 24, MAX_SUBJECT_BYTES = 255, SAMPLE_VERTICES = 2000 };

/* Starts as {0}. */
typedef struct {
    uint64_t counts[WARNING_KINDS];
    names subjects[WARNING_KINDS]; /* the first few attributes that each kind is about */

    /* The first graphs, up to about SAMPLE_VERTICES. They show whether labels repeat from one graph
     * to the next, where each is too small to tell. */
    buffer sample_labels; /* uint64_t: the hash of each distinct label of each graph */
    size_t sample_vertices, sample_graphs;
} warning_set;

/* `subject` may be NULL. */
void warnings_add(warning_set *self, warning_kind kind, uint64_t count, const char *subject);

/* Notes one graph's distinct vertex labels, to warn if they look like names or measurements. */
void warnings_add_labels(warning_set *self, const names *labels, size_t vertex_count);

/* The memory that it holds. The limits above keep that to about 200 KB. */
size_t warnings_size(const warning_set *self);

void warnings_merge(warning_set *self, const warning_set *other);
void warnings_free(warning_set *self);

/* Whether memory ran out while it was filled. */
bool warnings_failed(const warning_set *self);

/* Writes a sentence for each kind that occurred, as the items of a list. */
bool warnings_write(warning_set *self, json_writer *out, failure *why);

/* Adds the start of `name` to a list that is meant for a message, unless the list is full. */
void subjects_add(names *subjects, const char *name);

typedef struct {
    char text[320];
} name_list;

/* "a", "b", "c" */
name_list list_names(const names *subjects);
