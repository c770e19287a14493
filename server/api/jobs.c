#include "server/api/jobs.h"

#include <math.h>
#include <stdio.h>

#include "core/base/clock.h"
#include "server/api/request.h"
#include "server/service/job.h"

/* What a listing claims for each job. One that failed takes the most, with its error's detail. */
enum { DESCRIPTION_BYTES = 512, FAILED_DESCRIPTION_BYTES = 1536 };

static jobs *queue_of(const http_request *request) { return request_service(request)->jobs; }

/* A job goes with its corpus. One that has none holds its sender's own graphs, so it is for keys of
 * the sender's name, and for keys that see everything. */
static bool is_visible(const http_request *request, const job *subject) {
    const char *corpus_name = json_string_value(json_object_get(subject->details, "corpus"));
    const char *sender = json_string_value(json_object_get(subject->details, "sender"));
    return http_key_covers(request, corpus_name) ||
           (!corpus_name && sender && strcmp(sender, http_key_name(request)) == 0);
}

static bool check_visible(void *request, const job *subject, failure *why) {
    return is_visible(request, subject) || jobs_not_found(queue_of(request), subject->id.text, why);
}

/* The id in the path, or NULL unless it names a job that the key may see. */
static const char *requested_id(http_request *request, failure *why) {
    const char *id = http_path_value(request, "job");
    return jobs_visit(queue_of(request), id, check_visible, request, why) ? id : NULL;
}

static void write_time(json_writer *out, const char *key, double seconds) {
    if (seconds == 0) return;
    char text[32];
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){(time_t)seconds}, &parts));
    write_string_member(out, key, text);
}

static double progress_of(const job *self) {
    if (self->state == JOB_SUCCEEDED) return 1;
    double planned = self->state == JOB_RUNNING ? (double)self->context->steps_planned : 0;
    return planned > 0 ? fmin((double)self->context->steps_done / planned, 1) : 0;
}

static void write_job(json_writer *out, const job *self, double lifetime) {
    write_begin_object(out);
    write_string_member(out, "id", self->id.text);
    write_string_member(out, "state", JOB_STATES[self->state]);
    write_key(out, "kind");
    write_json(out, json_object_get(self->details, "kind"));
    write_key(out, "corpus");
    write_json(out, json_object_get(self->details, "corpus"));
    double progress = progress_of(self), elapsed = clock_calendar_seconds() - self->started;
    write_number_member(out, "progress", progress);
    /* Not finite, and so null, until there is progress to judge by. */
    write_number_member(out, "seconds_left",
                        job_has_ended(self) ? 0
                                            : round(10 * elapsed * (1 - progress) / progress) / 10);
    write_time(out, "created", self->created);
    write_time(out, "started", self->started);
    write_time(out, "finished", self->finished);
    write_time(out, "expires", job_has_ended(self) ? self->finished + lifetime : 0);
    if (self->state == JOB_SUCCEEDED) {
        write_key(out, "result");
        write_format(out, "/v1/jobs/%s/result", self->id.text);
    }
    if (self->state == JOB_FAILED) {
        write_key(out, "error");
        http_write_problem(out, &self->why);
    }
    write_end_object(out);
}

typedef struct {
    http_request *request;
    json_writer out;
    size_t expected_bytes;
} job_reply;

static bool measure(void *closure, const job *subject, failure *why) {
    (void)why;
    job_reply *reply = closure;
    if (is_visible(reply->request, subject))
        reply->expected_bytes +=
            subject->state == JOB_FAILED ? FAILED_DESCRIPTION_BYTES : DESCRIPTION_BYTES;
    return true;
}

static bool describe(void *closure, const job *subject, failure *why) {
    job_reply *reply = closure;
    if (!is_visible(reply->request, subject)) return true;
    write_job(&reply->out, subject, (double)request_service(reply->request)->config->job_lifetime);
    return !reply->out.text.failed || failure_no_memory(why);
}

static bool reply_with_job(http_request *request, unsigned status, const job *subject,
                           failure *why) {
    json_writer out = {0};
    write_job(&out, subject, (double)request_service(request)->config->job_lifetime);
    return reply_json(request, status, &out, why);
}

static bool reply_found(void *request, const job *subject, failure *why) {
    return reply_with_job(request, 200, subject, why);
}

static bool reply_accepted(void *request, const job *subject, failure *why) {
    char location[64];
    snprintf(location, sizeof location, "/v1/jobs/%s", subject->id.text);
    http_add_header(request, "Location", location);
    return reply_with_job(request, 202, subject, why);
}

bool reply_with_new_job(http_request *request, const job_order *order, failure *why) {
    return jobs_submit(queue_of(request), order, http_key_name(request), reply_accepted, request,
                       why);
}

bool get_jobs(http_request *request, failure *why) {
    job_reply reply = {request};
    jobs_visit_all(queue_of(request), measure, &reply, why);
    if (!context_reserve(http_context(request), reply.expected_bytes, why)) return false;
    write_begin_object(&reply.out);
    write_begin_list_member(&reply.out, "jobs");
    jobs_visit_all(queue_of(request), describe, &reply, why); /* a failure stays in the text */
    write_end_list(&reply.out);
    write_end_object(&reply.out);
    return reply_json(request, 200, &reply.out, why);
}

bool get_job(http_request *request, failure *why) {
    const char *id = requested_id(request, why);
    return id && jobs_visit(queue_of(request), id, reply_found, request, why);
}

bool delete_job(http_request *request, failure *why) {
    const char *id = requested_id(request, why);
    if (!id || !jobs_end(queue_of(request), id, http_granted(request) == ACCESS_WRITE, reply_found,
                         request, why))
        return false;
    /* The prepared reply shows the job as it was. One that was cancelled has moved on since. */
    job_reply newer = {request};
    if (jobs_visit(queue_of(request), id, describe, &newer, &(failure){0})) {
        write_end_document(&newer.out);
        http_update_reply(request, &newer.out.text);
    }
    buffer_free(&newer.out.text);
    return true;
}

static void add_header(void *request, const char *name, const char *value) {
    http_add_header(request, name, value);
}

bool get_job_result(http_request *request, failure *why) {
    const char *id = requested_id(request, why);
    stream *result = id ? jobs_result(queue_of(request), id, add_header, request, why) : NULL;
    return result && http_reply_stream(request, result, why);
}
