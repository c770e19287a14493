/* The graphs of a corpus that there is something to learn from, with their targets. */
#pragma once

#include "core/base/names.h"
#include "core/learn/targets.h"
#include "core/query/filter.h"

/* Starts with its first three members set, and is freed whether dataset_gather succeeds or not. */
typedef struct {
    const char *target;   /* as the request spelled it */
    graph_field field;    /* the class, or a place in the metadata */
    const names *listed;  /* the ids to learn from, or NULL for all */
    const graph **graphs; /* borrowed from the snapshot; as many as there are targets */
    targets truth;
    names classes;   /* in the order of their numbers; empty for a regression */
    size_t skipped;  /* graphs that pass the filter, but have no target */
    size_t unlisted; /* graphs that pass the filter, but are not `listed` */
} dataset;

/* Fails, saying why, unless these graphs can be cross-validated in that many folds. */
bool dataset_gather(dataset *self, const snapshot *corpus, const filter *wanted, bool regression,
                    uint32_t folds, work_context *context, failure *why);
void dataset_free(dataset *self);
