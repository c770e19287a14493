/* What a request to learn searches: its "kernel", which may be a list, and its "grid". */
#pragma once

#include "core/learn/plan.h"
#include "server/api/query.h"

/* Takes the place of query_read, and reads the kernels that the body names. */
bool search_space_read_kernels(query *asked, const http_request *request, search_space *space,
                               failure *why);

/* Fills every axis, once the plan has its graphs. Where nothing names a kernel, it chooses those
 * that suit the graphs. */
bool search_space_complete(const query *asked, evaluation_plan *plan, failure *why);

void search_space_release(search_space *space);
