#include "server/service/jobs.h"

#include <dirent.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/spool.h"
#include "server/service/job.h"

/* Beyond the queue. Each takes memory, and may hold a file, until it expires. */
enum { MOST_JOBS = 10000 };

/* The lock is never held while waiting for the database, so progress can always be read. */
struct jobs {
    service *owner;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    job *newest;
    size_t count, arriving; /* on the list, and promised a place on it */
    atomic_uint_fast64_t failures;
    bool stopping;
};

static bool has_expired(const jobs *self, const job *each) {
    return job_has_ended(each) &&
           clock_calendar_seconds() - each->finished > (double)self->owner->config->job_lifetime;
}

bool jobs_not_found(const jobs *self, const char *id, failure *why) {
    return failure_set(why, FAILURE_NOT_FOUND, "job_not_found",
                       "There is no job \"%.100s\". Jobs expire %llu seconds after they end.", id,
                       (unsigned long long)self->owner->config->job_lifetime);
}

static job *find(jobs *self, const char *id, failure *why) {
    for (job *each = self->newest; each; each = each->older)
        if (!strcmp(each->id.text, id) && !has_expired(self, each)) return each;
    jobs_not_found(self, id, why);
    return NULL;
}

static size_t count_in_state(const jobs *self, job_state state) {
    size_t count = 0;
    for (const job *each = self->newest; each; each = each->older) count += each->state == state;
    return count;
}

/* What --max-results leaves, once finished results are counted, and with `promised` also the least
 * that the jobs still to finish will write. */
static uint64_t room_for_results(const jobs *self, bool promised) {
    uint64_t room = self->owner->config->max_results;
    for (const job *each = self->newest; each; each = each->older)
        if (job_has_ended(each) ? !has_expired(self, each) : promised)
            room -= MIN(each->result_size, room);
    return room;
}

/* Every job needs a mebibyte to start, so that a long training does not end by finding no room for
 * its short result. */
static bool result_fits(const jobs *self, const job *subject, uint64_t room, failure *why) {
    const config *settings = self->owner->config;
    uint64_t size = MAX(subject->result_size, MIN(MEBIBYTE, settings->max_results));
    return file_result_fits(self->owner, size, room, why) &&
           disk_has_room(settings->directory, size, "the result", why);
}

/* Whether its record is one that goes into the transaction of its write. */
static bool commits(const job *subject) {
    return subject->commit && subject->state == JOB_SUCCEEDED;
}

static bool record(jobs *self, const job *subject, failure *why) {
    json_writer out = {0};
    job_write_record(&out, subject);
    job_row row = {subject->id.text, buffer_span(&out.text)};
    bool stored = (!out.text.failed || failure_no_memory(why)) &&
                  (commits(subject) ? subject->commit(subject->source, row, why)
                                    : store_put_job(self->owner->store, row, why));
    buffer_free(&out.text);
    return stored;
}

/* The three below are called with the lock, and let go of it for a while. */

/* Ends a job that the caller has marked as running, so that no other thread ends it. If its record
 * cannot be stored, the next start reports it as interrupted. But a job that writes cannot succeed
 * without its record, so this then fails and leaves the job running. */
static bool conclude(jobs *self, job *subject, job_state state, const failure *cause,
                     failure *why) {
    job ended = *subject;
    job_finish(&ended, state, cause);
    pthread_mutex_unlock(&self->lock);
    bool concluded = record(self, &ended, why) || !commits(&ended);
    if (!concluded) unlink(file_path_of(self->owner, ended.id.text).text);
    pthread_mutex_lock(&self->lock);
    if (!concluded) return false;
    job_finish(subject, state, cause);
    subject->source->close(subject->source);
    subject->source = NULL;
    pthread_cond_broadcast(&self->changed);
    return true;
}

static void discard(jobs *self, job *subject) {
    job **link = &self->newest;
    while (*link != subject) link = &(*link)->older;
    *link = subject->older;
    self->count--;
    pthread_mutex_unlock(&self->lock);
    unlink(file_path_of(self->owner, subject->id.text).text);
    store_delete_job(self->owner->store, subject->id.text, &(failure){0});
    job_free(subject);
    pthread_mutex_lock(&self->lock);
}

static void run(jobs *self, job *subject) {
    subject->state = JOB_RUNNING;
    subject->started = clock_calendar_seconds();
    uint64_t room = room_for_results(self, false), size = 0;
    pthread_mutex_unlock(&self->lock);
    failure why = {0};
    bool saved = result_fits(self, subject, room, &why) &&
                 file_save(self->owner, subject->id.text, subject->source, room, &size, &why);
    pthread_mutex_lock(&self->lock);
    subject->result_size = size;
    if ((saved && conclude(self, subject, JOB_SUCCEEDED, NULL, &why)) || self->stopping) return;
    conclude(self, subject, why.kind == FAILURE_CANCELLED ? JOB_CANCELLED : JOB_FAILED, &why,
             &(failure){0});
}

/* False once the time has come. */
static bool wait_until(jobs *self, struct timespec until) {
    return pthread_cond_timedwait(&self->changed, &self->lock, &until) == 0;
}

static void *serve(void *argument) {
    jobs *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        job *oldest_queued = NULL, *expired = NULL;
        for (job *each = self->newest; each; each = each->older) {
            if (each->state == JOB_QUEUED) oldest_queued = each;
            if (has_expired(self, each)) expired = each;
        }
        if (expired) {
            discard(self, expired);
        } else if (oldest_queued) {
            run(self, oldest_queued);
            self->failures += oldest_queued->state == JOB_FAILED;
        } else {
            wait_until(self, clock_deadline(1));
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void enlist(jobs *self, job *added) {
    added->older = self->newest;
    self->newest = added;
    self->count++;
}

static bool has_room(const jobs *self, failure *why) {
    uint64_t limit = self->owner->config->max_jobs;
    if (count_in_state(self, JOB_QUEUED) + self->arriving >= limit)
        return failure_set(why, FAILURE_BUSY, "job_limit",
                           "%llu jobs are waiting already (--max-jobs). Try again later.",
                           (unsigned long long)limit);
    return self->count + self->arriving < MOST_JOBS + limit ||
           failure_set(why, FAILURE_BUSY, "job_limit",
                       "More than %d jobs are being kept. Delete those that have ended, or lower "
                       "--job-lifetime.",
                       MOST_JOBS);
}

bool jobs_submit(jobs *self, const job_order *order, const char *sender, job_visitor *prepare,
                 void *closure, failure *why) {
    job *added = job_new(order);
    if (!added) {
        order->source->close(order->source);
        return failure_no_memory(why);
    }
    if (json_object_set_new(added->details, "sender", json_string(sender)) != 0) {
        job_free(added);
        return failure_no_memory(why);
    }
    pthread_mutex_lock(&self->lock);
    bool accepted = result_fits(self, added, room_for_results(self, true), why) &&
                    has_room(self, why) && prepare(closure, added, why);
    if (accepted) {
        self->arriving++;
        pthread_mutex_unlock(&self->lock);
        accepted = record(self, added, why);
        pthread_mutex_lock(&self->lock);
        self->arriving--;
    }
    if (accepted) enlist(self, added);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (!accepted) job_free(added);
    return accepted;
}

bool jobs_visit(jobs *self, const char *id, job_visitor *visit, void *closure, failure *why) {
    pthread_mutex_lock(&self->lock);
    const job *found = find(self, id, why);
    bool visited = found && visit(closure, found, why);
    pthread_mutex_unlock(&self->lock);
    return visited;
}

bool jobs_visit_all(jobs *self, job_visitor *visit, void *closure, failure *why) {
    bool visited = true;
    pthread_mutex_lock(&self->lock);
    for (const job *each = self->newest; visited && each; each = each->older)
        visited = has_expired(self, each) || visit(closure, each, why);
    pthread_mutex_unlock(&self->lock);
    return visited;
}

/* Waiting lets go of the lock, so the job is looked up again each time. */
static void cancel(jobs *self, job *subject) {
    file_name id = subject->id;
    subject->context->cancelled = true;
    if (subject->state == JOB_QUEUED) {
        subject->state = JOB_RUNNING;
        conclude(self, subject, JOB_CANCELLED, NULL, &(failure){0});
    }
    struct timespec until = clock_deadline(1);
    while ((subject = find(self, id.text, &(failure){0})) && !job_has_ended(subject))
        if (!wait_until(self, until)) break;
}

static bool may_end(const job *subject, bool privileged, failure *why) {
    return privileged || !subject->privileged ||
           failure_set(why, FAILURE_FORBIDDEN, "write_key_required",
                       "This job was started with a key that may write, which it takes to end it.");
}

bool jobs_end(jobs *self, const char *id, bool privileged, job_visitor *prepare, void *closure,
              failure *why) {
    pthread_mutex_lock(&self->lock);
    job *found = find(self, id, why);
    bool ending = found && may_end(found, privileged, why) && prepare(closure, found, why);
    if (ending) (job_has_ended(found) ? discard : cancel)(self, found);
    pthread_mutex_unlock(&self->lock);
    return ending;
}

stream *jobs_result(jobs *self, const char *id,
                    void (*add_header)(void *closure, const char *name, const char *value),
                    void *closure, failure *why) {
    stream *result = NULL;
    pthread_mutex_lock(&self->lock);
    const job *found = find(self, id, why);
    if (found && found->state == JOB_SUCCEEDED) {
        const char *type = json_string_value(json_object_get(found->details, "content_type"));
        result = file_stream(self->owner, found->id.text, type, why);
    } else if (found) {
        failure_record(why, FAILURE_CONFLICT, "no_result",
                       "The job has no result: its state is %s. %s", JOB_STATES[found->state],
                       job_has_ended(found) ? found->why.detail
                                            : "Ask again when it has succeeded.");
    }
    const char *name;
    json_t *value, *headers = result ? json_object_get(found->details, "headers") : NULL;
    json_object_foreach(headers, name, value) {
        add_header(closure, name, json_string_value(value));
    }
    pthread_mutex_unlock(&self->lock);
    return result;
}

size_t jobs_count(jobs *self, job_state state) {
    pthread_mutex_lock(&self->lock);
    size_t count = count_in_state(self, state);
    pthread_mutex_unlock(&self->lock);
    return count;
}

uint64_t jobs_failures(const jobs *self) { return self->failures; }

static bool load_job(void *closure, span text, failure *why) {
    jobs *self = closure;
    job *loaded = job_from_record(text, why);
    if (!loaded) return false;
    enlist(self, loaded);
    struct stat result = {0};
    bool lost = loaded->state == JOB_SUCCEEDED &&
                stat(file_path_of(self->owner, loaded->id.text).text, &result) != 0;
    loaded->result_size = result.st_size;
    /* What a job wrote to the database stands, even without its result. */
    if (job_has_ended(loaded) &&
        (!lost || json_is_true(json_object_get(loaded->details, "writes"))))
        return true;
    failure cause;
    failure_record(&cause, FAILURE_INTERNAL, lost ? "result_lost" : "interrupted",
                   "%s Send it again.",
                   lost ? "The job's result is no longer beside the database."
                        : "The server stopped before the job finished.");
    job_finish(loaded, JOB_FAILED, &cause);
    record(self, loaded, &cause); /* or else the next start finds the same */
    self->failures++;
    return true;
}

/* What a crash left half written. */
static void remove_stray_files(jobs *self) {
    DIR *folder = opendir(file_path_of(self->owner, "").text);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const job *owner = find(self, entry->d_name, &(failure){0});
        bool ours = strspn(entry->d_name, "0123456789abcdef") == sizeof(file_name) - 1;
        if (ours && (!owner || owner->state != JOB_SUCCEEDED))
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

static void jobs_free(jobs *self) {
    for (job *each; (each = self->newest); job_free(each)) self->newest = each->older;
    free(self);
}

jobs *jobs_start(service *owner, failure *why) {
    jobs *self = malloc(sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    *self = (jobs){owner, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (store_each_job(owner->store, load_job, self, why)) {
        remove_stray_files(self);
        if (pthread_create(&self->thread, NULL, serve, self) == 0) return self;
        failure_no_memory(why);
    }
    jobs_free(self);
    return NULL;
}

void jobs_stop(jobs *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    for (job *each = self->newest; each; each = each->older)
        if (each->source) each->context->cancelled = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    jobs_free(self);
}
