#include "server/service/jobs.h"

#include "server/api/request.h"

static jobs *queue_of(const http_request *request) { return request_service(request)->jobs; }

bool get_jobs(http_request *request, failure *why) {
    json_writer out = {0};
    write_begin_object(&out);
    write_key(&out, "jobs");
    jobs_describe_all(queue_of(request), &out);
    write_end_object(&out);
    return reply_json(request, 200, &out, why);
}

bool get_job(http_request *request, failure *why) {
    json_writer out = {0};
    return jobs_describe(queue_of(request), http_path_value(request, "job"), &out, why) &&
           reply_json(request, 200, &out, why);
}

bool delete_job(http_request *request, failure *why) {
    json_writer out = {0};
    return jobs_end(queue_of(request), http_path_value(request, "job"),
                    http_granted(request) == ACCESS_WRITE, &out, why) &&
           reply_json(request, 200, &out, why);
}

static void add_header(void *request, const char *name, const char *value) {
    http_add_header(request, name, value);
}

bool get_job_result(http_request *request, failure *why) {
    stream *result =
        jobs_result(queue_of(request), http_path_value(request, "job"), add_header, request, why);
    return result && http_reply_stream(request, result, why);
}
