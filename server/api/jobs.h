#pragma once

#include "server/http/http.h"
#include "server/service/jobs.h"

/* Queues the job and replies 202, or does neither. Takes the order's stream in both cases. */
bool reply_with_new_job(http_request *request, const job_order *order, failure *why);
