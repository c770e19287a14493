/* The body is cut into records, which are the texts of single graphs. Records are grouped into
 * chunks, each a task for the pool, and chunks into rounds. While the pool parses one round, the
 * calling thread cuts the next. It then collects the graphs and failures in the body's order, so
 * the result does not depend on the number of threads. */
#include "server/import/pipeline.h"

#include <inttypes.h>
#include <stdio.h>

enum { CHUNK_BYTES = 64 << 10, CHUNK_RECORDS = 256, CHUNKS_A_THREAD = 16, MAX_CHUNKS = 256 };

typedef struct {
    record source;
    const graph *built;
    bool failed;
} entry;

typedef struct {
    buffer entries;  /* entry */
    buffer failures; /* failure: one for each entry that failed */
    warning_set warnings;
    size_t claimed;
} chunk;

static bool claim_for_chunk(chunk *part, work_context *context, size_t bytes, failure *why) {
    if (!context_reserve(context, bytes, why)) return false;
    part->claimed += bytes;
    return true;
}

typedef struct {
    collector *owner;
    const upload_format *format;
    const void *state;
    buffer chunks;   /* chunk */
    size_t from, to; /* in the body */
    failure end;     /* why the scanner could not go on after these */
} round_of_chunks;

static void round_free(round_of_chunks *round) {
    for (size_t c = 0; c < BUFFER_COUNT(&round->chunks, chunk); c++) {
        chunk *part = &BUFFER_ITEMS(&round->chunks, chunk)[c];
        for (size_t i = 0; i < BUFFER_COUNT(&part->entries, entry); i++)
            graph_release(BUFFER_ITEMS(&part->entries, entry)[i].built);
        buffer_free(&part->entries);
        buffer_free(&part->failures);
        warnings_free(&part->warnings);
        context_unreserve(round->owner->context, part->claimed);
    }
    buffer_free(&round->chunks);
}

/* False when nothing comes after this chunk. */
static bool cut_chunk(const upload_format *format, record_scanner *scanner, chunk *part,
                      failure *why) {
    size_t start = scanner->offset;
    for (size_t i = 0; i < CHUNK_RECORDS && scanner->offset - start < CHUNK_BYTES; i++) {
        record next = {0};
        if (!format->cut(scanner, &next, why) || !next.text.size) return false;
        BUFFER_PUSH(&part->entries, entry, {next});
        if (part->entries.failed) return failure_no_memory(why);
    }
    return true;
}

static bool cut_round(const upload_format *format, record_scanner *scanner,
                      round_of_chunks *round) {
    collector *owner = scanner->owner;
    *round = (round_of_chunks){owner, format, scanner->state, .from = scanner->offset};
    size_t threads = pool_threads(owner->context->pool);
    size_t room = MIN(threads * CHUNKS_A_THREAD, MAX_CHUNKS);
    bool more = true;
    /* The bound on a round's text also bounds the trees that are in memory at once. */
    while (more && room-- && scanner->offset - round->from < 8 * MEBIBYTE) {
        chunk *part = buffer_extend(&round->chunks, sizeof *part);
        more = part ? cut_chunk(format, scanner, memset(part, 0, sizeof *part), &round->end)
                    : failure_no_memory(&round->end);
    }
    round->to = scanner->offset;
    return more;
}

static bool read_entry(const round_of_chunks *round, reader *self, entry *item, failure *why) {
    record *source = &item->source;
    if (source->text.size + source->tail.size > self->options->max_graph_bytes)
        return failure_set(why, FAILURE_LIMIT, "graph_too_large",
                           "One graph takes more than %" PRIu64 " bytes of text, which is the "
                           "limit. Send a smaller one, or raise --max-graph-bytes.",
                           self->options->max_graph_bytes);
    bool read = round->format->read(self, round->state, source, why);
    if (source->kind == RECORD_ENVELOPE) return read;
    return (item->built = reader_finish(self, read, why));
}

static bool read_chunk(void *closure, size_t index, failure *why) {
    round_of_chunks *round = closure;
    chunk *part = &BUFFER_ITEMS(&round->chunks, chunk)[index];
    work_context *context = round->owner->context;
    reader self;
    size_t count = BUFFER_COUNT(&part->entries, entry);
    bool ok = reader_init(&self, round->owner->options, context, why);
    for (size_t i = 0; ok && i < count; i++) {
        entry *item = &BUFFER_ITEMS(&part->entries, entry)[i];
        if (!(ok = context_continue(context, why))) break;
        item->failed = !read_entry(round, &self, item, why);
        if (!item->failed) continue;
        if (!(ok = claim_for_chunk(part, context, sizeof *why, why))) break;
        BUFFER_PUSH(&part->failures, failure, *why);
        ok = !part->failures.failed || failure_no_memory(why);
        if (!collector_may_skip(round->owner, why)) break;
    }
    /* These are small for one chunk, but add up over the chunks that wait to be collected. */
    size_t held = sizeof *part + part->entries.capacity + warnings_size(&self.warnings);
    ok = ok && claim_for_chunk(part, context, held, why);
    part->warnings = self.warnings;
    self.warnings = (warning_set){0};
    reader_free(&self);
    return ok;
}

typedef struct {
    names seen;
    buffer uses; /* uint32_t: for each of those, the highest n that an "ID#n" was made with */
    growing_claim claim;
} id_set;

/* Sets `number` to the id's place in the set, which is the last if it is new. */
static bool add_id(id_set *ids, const char *id, uint32_t *number, bool *is_new, failure *why) {
    uint32_t known = ids->seen.count;
    if (!claim_grow(&ids->claim, strlen(id) + 1 + NAMES_ENTRY_BYTES + sizeof known, why))
        return false;
    *number = names_add(&ids->seen, id);
    if ((*is_new = *number == known)) BUFFER_PUSH(&ids->uses, uint32_t, 1);
    return !(ids->seen.failed || ids->uses.failed) || failure_no_memory(why);
}

static bool check_id_is_new(id_set *ids, const entry *item, failure *why) {
    const char *id = graph_id(item->built);
    uint32_t number;
    bool is_new = true;
    if (*id && !add_id(ids, id, &number, &is_new, why)) return false;
    if (is_new) return true;
    failure_record(why, FAILURE_INVALID, "duplicate_id",
                   "An earlier graph in this body also has the id \"%.*s\". Give each its own.",
                   SHORTENED(id, 100));
    return item->source.has_id_key && failure_under_key(why, "id");
}

/* A graph without an id gets its hash, and an id that comes again gets "#2". So the same file gives
 * the same ids, and sending it again replaces what it stored. */
static bool make_id_distinct(collector *owner, id_set *ids, entry *item, failure *why) {
    enum { SUFFIX_BYTES = sizeof "#4294967295" };
    const char *given = graph_id(item->built);
    char id[MAX_ID_BYTES + 1];
    if (*given)
        snprintf(id, sizeof id, "%s", given);
    else
        snprintf(id, sizeof id, "%016" PRIx64, graph_hash(item->built));
    uint32_t first, number;
    bool is_new;
    if (!add_id(ids, id, &first, &is_new, why)) return false;
    if (is_new && *given) return true;
    warnings_add(owner->warnings, WARNING_REPEATED_IDS, *given != 0, given);
    for (char *suffix = id + text_prefix_size(id, MAX_ID_BYTES - SUFFIX_BYTES); !is_new;) {
        snprintf(suffix, SUFFIX_BYTES, "#%" PRIu32, ++BUFFER_ITEMS(&ids->uses, uint32_t)[first]);
        if (!add_id(ids, id, &number, &is_new, why)) return false;
    }
    if (!context_reserve(owner->context, strlen(id), why)) return false;
    const graph *named = graph_with_id(item->built, id);
    if (!named) return failure_no_memory(why);
    graph_release(item->built);
    item->built = named;
    return true;
}

static void locate(const upload_format *format, const record *source, failure *why) {
    if (format->locate) {
        format->locate(source, why);
    } else {
        why->line = source->line + MAX(why->line, 1) - 1;
        why->pointer[0] = '\0';
    }
}

static bool collect_chunk(const round_of_chunks *round, chunk *part, id_set *ids, failure *why) {
    collector *owner = round->owner;
    bool makes_ids = round->format->has_loose_ids && !owner->options->id_is_in_path;
    const failure *reasons = BUFFER_ITEMS(&part->failures, failure);
    warnings_merge(owner->warnings, &part->warnings);
    for (size_t i = 0; i < BUFFER_COUNT(&part->entries, entry); i++) {
        entry *item = &BUFFER_ITEMS(&part->entries, entry)[i];
        if (item->built && (makes_ids ? make_id_distinct(owner, ids, item, why)
                                      : check_id_is_new(ids, item, why))) {
            const graph *built = item->built;
            item->built = NULL;
            if (!collector_keep(owner, built, why)) return false;
        } else if (item->built || item->failed) {
            if (item->failed) *why = *reasons++;
            locate(round->format, &item->source, why);
            /* A fault in an envelope concerns all its graphs, so it cannot be skipped. */
            if (item->source.kind == RECORD_ENVELOPE || !collector_skip(owner, why)) return false;
        }
    }
    return true;
}

static bool collect_round(round_of_chunks *round, id_set *ids, failure *why) {
    for (size_t c = 0; c < BUFFER_COUNT(&round->chunks, chunk); c++)
        if (!collect_chunk(round, &BUFFER_ITEMS(&round->chunks, chunk)[c], ids, why)) return false;
    if (round->end.kind) *why = round->end;
    return !round->end.kind;
}

static bool read_rounds(const upload_format *format, record_scanner *scanner, failure *why) {
    collector *self = scanner->owner;
    const spool *body = scanner->body;
    pool *threads = self->context->pool;
    id_set ids = {.claim = {self->context}};
    round_of_chunks now, next;
    bool ok = true, more = cut_round(format, scanner, &now);
    while (ok && (now.chunks.size || now.end.kind)) {
        pool_batch batch;
        pool_start(threads, &batch, BUFFER_COUNT(&now.chunks, chunk), read_chunk, &now);
        next = (round_of_chunks){0};
        more = more && cut_round(format, scanner, &next);
        ok = pool_finish(threads, &batch, why) && collect_round(&now, &ids, why);
        spool_forget(body, (span){body->bytes.data + now.from, now.to - now.from});
        round_free(&now);
        now = next;
    }
    round_free(&now);
    names_free(&ids.seen);
    buffer_free(&ids.uses);
    claim_release(&ids.claim);
    return ok;
}

bool read_records(collector *self, const upload_format *format, const spool *body, bool was_utf16,
                  failure *why) {
    record_scanner scanner = {body, was_utf16, self,
                              .state = ALLOCATE_ZEROED(char, format->state_size)};
    if (!scanner.state) return failure_no_memory(why);
    bool ok = (!format->open || format->open(&scanner, why)) && read_rounds(format, &scanner, why);
    if (format->close) format->close(scanner.state);
    free(scanner.state);
    return ok;
}
