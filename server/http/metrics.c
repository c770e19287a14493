/* Counts by route pattern, never by path, so that the series stay few. */
#include <inttypes.h>

#include "server/http/internal.h"

static const double BOUNDS[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                0.1,    0.25,    0.5,    1,     2.5,    5,     10,   60};

enum { FIRST_STATUS = 200, STATUS_COUNT = 400, BUCKET_COUNT = COUNT_OF(BOUNDS) + 1 };

typedef struct route_metrics {
    atomic_uint_fast64_t by_status[STATUS_COUNT], by_duration[BUCKET_COUNT], nanoseconds;
} route_metrics;

route_metrics *metrics_new(size_t route_count) {
    return ALLOCATE_ZEROED(route_metrics, route_count + 1);
}

void metrics_count(const http_request *request, double seconds) {
    const http_server *server = request->server;
    route_metrics *counts =
        &server->metrics[request->route ? (size_t)(request->route - server->routes)
                                        : server->route_count];
    size_t bucket = 0;
    while (bucket < COUNT_OF(BOUNDS) && seconds > BOUNDS[bucket]) bucket++;
    counts->by_status[request->status - FIRST_STATUS]++;
    counts->by_duration[bucket]++;
    counts->nanoseconds += (uint64_t)(seconds * 1e9);
}

static void describe(buffer *out, const char *name, const char *type, const char *help) {
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void http_describe_metric(buffer *out, const char *name, const char *help) {
    const char *ending = strrchr(name, '_');
    describe(out, name, ending && strcmp(ending, "_total") == 0 ? "counter" : "gauge", help);
}

void http_write_metric(buffer *out, const char *name, const char *help, uint64_t value) {
    http_describe_metric(out, name, help);
    buffer_format(out, "%s %" PRIu64 "\n", name, value);
}

/* The text format has exactly three escapes: \\, \" and \n. This avoids printf, which would be most
 * of the time that a scrape of many corpora takes. */
void http_write_sample(buffer *out, const char *name, const char *label, const char *text,
                       uint64_t value) {
    const char *const opening[] = {name, "{", label, "=\""};
    for (size_t i = 0; i < COUNT_OF(opening); i++) buffer_append_text(out, opening[i]);
    for (size_t plain; text[plain = strcspn(text, "\\\"\n")]; text += plain + 1) {
        buffer_append(out, text, plain);
        buffer_append(out, (char[]){'\\', text[plain] == '\n' ? 'n' : text[plain]}, 2);
    }
    buffer_append_text(out, text);
    buffer_append_text(out, "\"} ");
    append_integer(out, (int64_t)value);
    buffer_append_text(out, "\n");
}

#define REQUESTS "graphkin_http_requests_total"
#define DURATION "graphkin_http_request_duration_seconds"

static void write_statuses(buffer *out, const route_metrics *counts, const char *labels) {
    for (unsigned i = 0; i < STATUS_COUNT; i++) {
        uint64_t count = counts->by_status[i];
        if (count)
            buffer_format(out, REQUESTS "{%s,status=\"%u\"} %" PRIu64 "\n", labels,
                          FIRST_STATUS + i, count);
    }
}

static void write_durations(buffer *out, const route_metrics *counts, const char *labels) {
    if (!counts->nanoseconds) return;
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(BOUNDS); i++)
        buffer_format(out, DURATION "_bucket{%s,le=\"%g\"} %" PRIu64 "\n", labels, BOUNDS[i],
                      total += counts->by_duration[i]);
    total += counts->by_duration[COUNT_OF(BOUNDS)];
    buffer_format(out, DURATION "_bucket{%s,le=\"+Inf\"} %" PRIu64 "\n", labels, total);
    buffer_format(out, DURATION "_sum{%s} %.9f\n", labels, (double)counts->nanoseconds / 1e9);
    buffer_format(out, DURATION "_count{%s} %" PRIu64 "\n", labels, total);
}

static void write_each_route(buffer *out, const http_server *server,
                             void write(buffer *, const route_metrics *, const char *labels)) {
    for (size_t i = 0; i <= server->route_count; i++) {
        const http_route *route = &server->routes[i];
        char labels[160];
        snprintf(labels, sizeof labels, "method=\"%s\",route=\"%s\"",
                 route->method ? route->method : "other", route->method ? route->path : "other");
        write(out, &server->metrics[i], labels);
    }
}

void http_write_metrics(const http_request *request, buffer *out) {
    const http_server *server = request->server;
    describe(out, REQUESTS, "counter", "Requests that have ended.");
    write_each_route(out, server, write_statuses);
    describe(out, DURATION, "histogram", "From a request's head to the end of its reply.");
    write_each_route(out, server, write_durations);
    http_write_metric(out, "graphkin_http_requests_open", "Requests under way.", server->open);
    http_write_metric(out, "graphkin_http_requests_working", "Requests being worked on.",
                      server->working);
    http_write_metric(out, "graphkin_http_connections", "Open connections.", server->clients.count);
    http_write_metric(out, "graphkin_http_connections_cut_total",
                      "Connections closed for being idle or slow.", server->clients.cut_off);
    http_write_metric(out, "graphkin_keys_stale", "1 if the keys file was refused when last read.",
                      server->keys_stale);
}
