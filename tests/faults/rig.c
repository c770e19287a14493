#include "tests/faults/rig.h"

#include <ftw.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/kernels/registry.h"
#include "core/simd/simd.h"
#include "server/api/routes.h"
#include "server/http/internal.h"
#include "server/json/kernel.h"
#include "server/log.h"
#include "server/service/jobs.h"
#include "server/service/load.h"
#include "server/service/paging.h"
#include "server/service/write_back.h"
#include "store/features.h"
#include "store/models.h"

/* Thousands of failures are expected, so their log lines are made but not printed. */
void __wrap_log_end(json_writer *line);
void __wrap_log_end(json_writer *line) { buffer_free(&line->text); }

static sigset_t stop_signal(void) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGUSR1);
    return stop;
}

int rig_set_up(void **state) {
    rig *self = *state = calloc(1, sizeof *self);
    snprintf(self->folder, sizeof self->folder, "/tmp/graphkin-faults-XXXXXX");
    assert_non_null(mkdtemp(self->folder));
    snprintf(self->db, sizeof self->db, "%s/test.db", self->folder);
    char *flags[] = {"--db", self->db, "--port", "0", "--threads", "1", NULL};
    assert_ok(config_read(&self->settings, flags, &why) && simd_choose(NULL, &why) &&
              log_choose_level("error", &why));
    sigset_t stop = stop_signal();
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int rig_tear_down(void **state) {
    rig *self = *state;
    fault_disarm();
    rig_stop(self);
    nftw(self->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    config_free(&self->settings);
    free(self);
    return 0;
}

static void *serve(void *argument) {
    rig *self = argument;
    sigset_t stop = stop_signal();
    if (!http_server_run(self->server, self->service, service_context(self->service), &stop,
                         &(failure){0}))
        abort();
    return NULL;
}

void rig_start(rig *self) {
    assert_ok(self->server = http_server_new(&self->settings, ROUTES, &why));
    assert_ok(self->service = service_open(&self->settings, &why));
    assert_int_equal(pthread_create(&self->thread, NULL, serve, self), 0);
    rig_call(self, "GET /healthz");
}

void rig_stop(rig *self) {
    if (!self->service) return;
    pthread_kill(self->thread, SIGUSR1);
    pthread_join(self->thread, NULL);
    service_close(self->service);
    http_server_free(self->server);
    self->service = NULL;
}

static int connect_to(const rig *self) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    assert_int_equal(getsockname(self->server->listener, (void *)&address, &size), 0);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(connection, (void *)&address, size), 0);
    return connection;
}

static void wait_until_idle(const rig *self) {
    jobs *queue = self->service->jobs;
    while (self->server->open || jobs_count(queue, JOB_QUEUED) || jobs_count(queue, JOB_RUNNING))
        usleep(20);
}

const reply *rig_send(rig *self, const char *request) {
    static reply got;
    char *text = got.body;
    const char *body = strchrnul(strchr(request, ' ') + 1, ' ');
    int size = snprintf(text, sizeof got.body,
                        "%.*s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                        "Content-Length: %zu\r\n\r\n%s",
                        (int)(body - request), request, strlen(body), body);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    int connection = connect_to(self);
    send(connection, text, size, 0);
    size_t total = 0;
    for (ssize_t more; (more = read(connection, text + total, sizeof got.body - 1 - total)) > 0;)
        total += more;
    close(connection);
    text[total] = '\0';
    wait_until_idle(self);

    const char *blank = strstr(text, "\r\n\r\n");
    got.status = blank ? (int)strtol(text + strlen("HTTP/1.1"), NULL, 10) : 0;
    got.size = blank ? text + total - (blank + 4) : 0;
    memmove(text, text + total - got.size, got.size + 1);
    return &got;
}

const reply *rig_call(rig *self, const char *request) {
    const reply *got = rig_send(self, request);
    if (got->status / 100 != 2) fail_msg("%.200s: %d %s", request, got->status, got->body);
    return got;
}

static void write_fits_in_use(json_writer *out, corpus *subject) {
    pthread_mutex_lock(&subject->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&subject->fits, corpus_fit); i++) {
        const corpus_fit *fit = &BUFFER_ITEMS(&subject->fits, corpus_fit)[i];
        if (!fit->in_use) continue;
        write_kernel(out, &fit->spec, CALIBRATIONS_WHOLE);
        buffer_append(&out->text, &fit->basis, sizeof fit->basis);
    }
    pthread_mutex_unlock(&subject->lock);
}

static uint64_t digest_catalog(catalog *all, bool with_calibrations) {
    json_writer out = {0};
    for (corpus *each = NULL; (each = catalog_next(all, each));) {
        corpus_view view = corpus_look(each);
        const snapshot *graphs = view.state.graphs;
        buffer_format(&out.text, "{%s %ld %lu %lu %lu %zu %lu %lu", each->name, each->id,
                      view.state.revision, view.state.changes, view.state.next_sequence,
                      graphs->graph_count, graphs->totals.vertices, graphs->totals.edges);
        corpus_write_settings(&out, &view.state);
        for (place at = {0}, found; snapshot_holds(graphs, at); snapshot_advance(graphs, &at)) {
            const graph *subject = snapshot_graph(graphs, at);
            if (!snapshot_find(graphs, graph_id(subject), &found)) abort();
            BUFFER_PUSH(&out.text, uint64_t, snapshot_sequence(graphs, found));
            if (subject->superseded) abort(); /* only a stub that is no longer current has one */
            buffer_append(&out.text, subject->packed, graph_description_size(subject));
            BUFFER_PUSH(&out.text, uint64_t, subject->structure_hash);
        }
        if (with_calibrations) write_fits_in_use(&out, each);
        corpus_view_release(&view);
    }
    uint64_t digest = hash_bytes(out.text.data, out.text.size, 0);
    buffer_free(&out.text);
    return digest;
}

static bool keep_tag(void *tag, const model_row *row, failure *unused) {
    (void)unused;
    *(uint64_t *)tag = row->tag;
    return true;
}

uint64_t model_tag(service *subject, const char *corpus_name, const char *name) {
    uint64_t tag = 0;
    corpus *found = catalog_find(subject->catalog, corpus_name);
    if (found)
        assert_ok(store_find_model(subject->store, (model_key){found->id, name}, false, keep_tag,
                                   &tag, &why));
    corpus_release(found);
    return tag;
}

uint64_t digest_all(service *subject) { return digest_catalog(subject->catalog, true); }
uint64_t digest_corpora(service *subject) { return digest_catalog(subject->catalog, false); }

static bool differs(span found, span right) {
    return found.data &&
           (found.size != right.size || memcmp(found.data, right.data, right.size) != 0);
}

/* Looks at the first few graphs, which are the ones that the tests change. */
static size_t count_wrong_features(service *subject, const corpus_view *view,
                                   const kernel_spec *spec) {
    if (!view->state.graphs->segment_count) return 0;
    segment *part = view->state.graphs->segments[0];
    feature_set set = {view->corpus->id, spec_feature_key(spec)};
    feature_row stored[BLOCK_CAPACITY];
    graph_entry cached[BLOCK_CAPACITY];
    const feature_block *block = segment_cached(part, &set.key).block;
    for (uint32_t i = 0; i < part->count; i++)
        stored[i] = (feature_row){part->graphs[i]->structure_hash};
    segment_entries(part, block, cached);
    work_context context = {0};
    loaded_features loaded = {.claim = {&context}};
    failure why;
    size_t wrong = !store_load_features(
        subject->store, &set, (feature_rows){part->sequences, stored, part->count}, &loaded, &why);
    for (uint32_t i = 0; i < MIN(part->count, 8); i++) {
        buffer right = {0};
        const graph *whole = paging_read_graph(subject, view, part->graphs[i], &context, &why);
        wrong += !whole || !kernel_extract(spec, whole, &right, &context, &why) ||
                 differs(stored[i].body, buffer_span(&right)) ||
                 differs(cached[i].features, buffer_span(&right));
        graph_release(whole);
        buffer_free(&right);
    }
    block_release(block);
    buffer_free(&loaded.bytes);
    return wrong + loaded.damaged;
}

static size_t count_unsaved_fits(service *subject) {
    size_t count = 0;
    for (corpus *each = NULL; (each = catalog_next(subject->catalog, each));) {
        pthread_mutex_lock(&each->lock);
        for (size_t i = 0; i < BUFFER_COUNT(&each->fits, corpus_fit); i++)
            count += BUFFER_ITEMS(&each->fits, corpus_fit)[i].unsaved;
        pthread_mutex_unlock(&each->lock);
    }
    return count;
}

/* A fit that its query could not store must be in the write queue. It may take several tries, since
 * the write-back thread may have taken the corpus from there. */
static void write_back_fits(service *subject) {
    for (int tries = 0; count_unsaved_fits(subject); tries++, usleep(1000)) {
        assert_true(tries < 30000);
        assert_ok(write_back_run(subject, &why));
    }
}

void assert_consistent(service *subject) {
    write_back_fits(subject);
    assert_int_equal(subject->budget.used, 0);
    failure why = {0};
    assert_true(store_begin(subject->store, &why)); /* holds the write-back thread still */
    catalog *fresh = load_catalog(subject->store, NULL, &why);
    bool equal = fresh && digest_catalog(fresh, true) == digest_all(subject);
    catalog_free(fresh);
    size_t wrong = 0;
    for (corpus *each = NULL; (each = catalog_next(subject->catalog, each));) {
        corpus_view view = corpus_look(each);
        kernel_spec other = spec_defaults(kernel_named("wl"));
        wrong += count_wrong_features(subject, &view, &view.state.kernel) +
                 count_wrong_features(subject, &view, &other);
        corpus_view_release(&view);
    }
    store_end(subject->store);
    if (!equal) fail_msg("Memory differs from the file. %s", why.detail);
    assert_int_equal(wrong, 0);
}
