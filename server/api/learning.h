/* What training and predicting share. */
#pragma once

#include "core/learn/kernel_sum.h"
#include "core/learn/targets.h"
#include "server/api/query.h"

/* Features from the cache of the query's corpus. It borrows the query. */
feature_source query_feature_source(query *asked);

/* A class's name, or the quantity if there are no classes. */
void write_target_member(json_writer *out, const char *key, const names *classes, double value);

/* Each class's score, or each class's probability. */
void write_scores_member(json_writer *out, const names *classes, const class_score *verdict);
void write_probabilities_member(json_writer *out, const names *classes, const class_score *verdict);

/* The member "plus" for a sum's second term, and nothing if it has just one. */
void write_second_term(json_writer *out, const kernel_sum *sum);
