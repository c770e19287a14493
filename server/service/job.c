#include "server/service/job.h"

#include <stdio.h>

#include "core/base/clock.h"
#include "server/json/parse.h"
#include "server/json/read.h"
#include "server/json/write.h"

const char *const JOB_STATES[] = {"queued", "running", "succeeded", "failed", "cancelled", NULL};

job *job_new(const job_order *order) {
    const stream *source = order->source;
    json_t *headers = json_object();
    bool listed = headers;
    for (size_t i = 0; listed && i < COUNT_OF(source->headers) && source->headers[i].name; i++)
        listed = !json_object_set_new(headers, source->headers[i].name,
                                      json_string(source->headers[i].value));
    json_t *details =
        json_pack("{ss ss? ss so sb}", "kind", order->kind, "corpus", order->corpus, "content_type",
                  source->content_type, "headers", headers, "writes", order->commit != NULL);
    job *self = listed && details ? malloc(sizeof *self) : NULL;
    if (!self) {
        json_decref(details);
        return NULL;
    }
    *self = (job){.id = file_name_new(),
                  .privileged = order->privileged,
                  .details = details,
                  .created = clock_calendar_seconds(),
                  .result_size =
                      source->size == STREAM_UNKNOWN_SIZE ? source->least_size : source->size,
                  .source = order->source,
                  .context = order->context,
                  .commit = order->commit};
    return self;
}

void job_free(job *self) {
    if (self->source) self->source->close(self->source);
    json_decref(self->details);
    free(self);
}

void job_finish(job *self, job_state state, const failure *why) {
    self->state = state;
    self->finished = clock_calendar_seconds();
    if (state != JOB_SUCCEEDED) self->result_size = 0;
    if (state == JOB_FAILED) self->why = *why;
}

void job_write_record(json_writer *out, const job *self) {
    write_begin_object(out);
    write_string_member(out, "id", self->id.text);
    write_string_member(out, "state", JOB_STATES[self->state]);
    write_boolean_member(out, "privileged", self->privileged);
    write_key(out, "details");
    write_json(out, self->details);
    write_key(out, "times");
    write_numbers(out, (double[]){self->created, self->started, self->finished}, 3);
    if (self->state == JOB_FAILED) {
        write_begin_list_member(out, "failure");
        write_integer(out, self->why.kind);
        write_string(out, self->why.code ? self->why.code : "internal_error");
        write_string(out, self->why.detail);
        write_end_list(out);
    }
    write_end_object(out);
}

job *job_from_record(span record, failure *why) {
    json_t *stored = parse_json(record, &(work_context){0}, &(size_t){0}, why);
    if (!stored) return NULL;
    job *self = calloc(1, sizeof *self);
    const char *id, *code = "", *detail = "";
    int privileged, kind = FAILURE_NONE;
    unsigned state = JOB_QUEUED;
    json_error_t error = {0};
    if (self && read_choice(stored, "state", JOB_STATES, &state, why) &&
        !json_unpack_ex(stored, &error, 0, "{ss sb s[FFF] s?[iss] sO}", "id", &id, "privileged",
                        &privileged, "times", &self->created, &self->started, &self->finished,
                        "failure", &kind, &code, &detail, "details", &self->details)) {
        snprintf(self->id.text, sizeof self->id.text, "%s", id);
        snprintf(self->code, sizeof self->code, "%s", code);
        failure_record(&self->why, kind, self->code, "%s", detail);
        self->state = state;
        self->privileged = privileged;
    } else {
        if (!self || json_error_code(&error) == json_error_out_of_memory)
            failure_no_memory(why);
        else
            failure_record(why, FAILURE_INTERNAL, "damaged_job",
                           "A stored job is damaged. Restore the database from a backup.");
        free(self);
        self = NULL;
    }
    json_decref(stored);
    return self;
}
