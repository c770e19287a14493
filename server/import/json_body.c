/* The body is cut into records, which are the texts of single graphs. Records are grouped into
 * chunks, each a task for the pool, and chunks into rounds. While the pool parses one round, the
 * calling thread cuts the next. It then collects the graphs and failures in the body's order, so
 * the result does not depend on the number of threads. */
#include "server/import/json_body.h"

#include <inttypes.h>

#include "server/import/formats.h"
#include "server/import/records.h"
#include "server/json/parse.h"

enum { CHUNK_BYTES = 64 << 10, CHUNK_RECORDS = 256, CHUNKS_A_THREAD = 16, MAX_CHUNKS = 256 };

typedef struct {
    record source;
    const graph *built;
    bool failed;
    bool has_id_key; /* the id is at "/id", and not nested as in other tools' formats */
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
static bool cut_chunk(record_scanner *scanner, chunk *part, failure *why) {
    size_t start = scanner->offset;
    for (size_t i = 0; i < CHUNK_RECORDS && scanner->offset - start < CHUNK_BYTES; i++) {
        record next;
        if (!records_next(scanner, &next, why) || !next.text.size) return false;
        BUFFER_PUSH(&part->entries, entry, {next});
        if (part->entries.failed) return failure_no_memory(why);
    }
    return true;
}

static bool cut_round(collector *owner, record_scanner *scanner, round_of_chunks *round) {
    *round = (round_of_chunks){.owner = owner, .from = scanner->offset};
    size_t threads = pool_threads(owner->context->pool);
    size_t room = MIN(threads * CHUNKS_A_THREAD, MAX_CHUNKS);
    bool more = true;
    /* The bound on a round's text also bounds the trees that are in memory at once. */
    while (more && room-- && scanner->offset - round->from < 8 * MEBIBYTE) {
        chunk *part = buffer_extend(&round->chunks, sizeof *part);
        more = part ? cut_chunk(scanner, memset(part, 0, sizeof *part), &round->end)
                    : failure_no_memory(&round->end);
    }
    round->to = scanner->offset;
    return more;
}

static bool read_envelope(reader *self, tree_arena *arena, const record *source, failure *why) {
    size_t size = source->text.size + 1 + source->tail.size;
    if (!context_reserve(self->context, size, why)) return false;
    buffer joined = {0};
    buffer_append(&joined, source->text.data, source->text.size);
    buffer_append_text(&joined, "\n");
    buffer_append(&joined, source->tail.data, source->tail.size);
    const json_t *envelope = joined.failed ? NULL : parse_json_in(arena, buffer_span(&joined), why);
    bool ok = envelope && reader_take_envelope(self, envelope, "graphs", why);
    if (joined.failed) failure_no_memory(why);
    if (envelope && !ok) why->line = line_of_pointer(buffer_span(&joined), why->pointer);
    buffer_free(&joined);
    context_unreserve(self->context, size);
    return ok;
}

static bool read_entry(reader *self, tree_arena *arena, entry *item, failure *why) {
    if (item->source.kind == RECORD_TOO_LARGE)
        return failure_set(why, FAILURE_LIMIT, "graph_too_large",
                           "One graph takes more than %" PRIu64 " bytes of JSON, which is the "
                           "limit. Send a smaller one, or raise --max-graph-bytes.",
                           self->options->max_graph_bytes);
    if (item->source.kind == RECORD_ENVELOPE) return read_envelope(self, arena, &item->source, why);
    const json_t *tree = parse_json_in(arena, item->source.text, why);
    item->has_id_key = read_member(tree, "id");
    self->wrapped = tree && item->source.place == PLACE_ENVELOPE;
    return tree && (item->built = read_any_format(self, tree, why));
}

static bool read_chunk(void *closure, size_t index, failure *why) {
    round_of_chunks *round = closure;
    chunk *part = &BUFFER_ITEMS(&round->chunks, chunk)[index];
    work_context *context = round->owner->context;
    tree_arena arena = {.claim = {context}};
    reader self;
    size_t count = BUFFER_COUNT(&part->entries, entry);
    bool ok =
        reader_init(&self, round->owner->options, context, why) && context_continue(context, why);
    for (size_t i = 0; ok && i < count; i++) {
        entry *item = &BUFFER_ITEMS(&part->entries, entry)[i];
        item->failed = !read_entry(&self, &arena, item, why);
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
    tree_arena_free(&arena);
    return ok;
}

typedef struct {
    names seen;
    growing_claim claim;
} id_set;

static bool check_id_is_new(id_set *ids, const entry *item, failure *why) {
    const char *id = graph_id(item->built);
    uint32_t known = ids->seen.count;
    if (!*id) return true;
    if (!claim_grow(&ids->claim, strlen(id) + 1 + NAMES_ENTRY_BYTES, why)) return false;
    if (names_add(&ids->seen, id) == known) return true;
    if (ids->seen.failed) return failure_no_memory(why);
    failure_record(why, FAILURE_INVALID, "duplicate_id",
                   "An earlier graph in this body also has the id \"%.*s\". Give each its own.",
                   SHORTENED(id, 100));
    return item->has_id_key && failure_under_key(why, "id");
}

static bool collect_chunk(collector *owner, chunk *part, id_set *ids, failure *why) {
    const failure *reasons = BUFFER_ITEMS(&part->failures, failure);
    warnings_merge(owner->warnings, &part->warnings);
    for (size_t i = 0; i < BUFFER_COUNT(&part->entries, entry); i++) {
        entry *item = &BUFFER_ITEMS(&part->entries, entry)[i];
        const graph *built = item->built;
        if (built && check_id_is_new(ids, item, why)) {
            item->built = NULL;
            if (!collector_keep(owner, built, why)) return false;
        } else if (built || item->failed) {
            if (item->failed) *why = *reasons++;
            record_locate(&item->source, why);
            /* A fault in an envelope concerns all its graphs, so it cannot be skipped. */
            if (item->source.kind == RECORD_ENVELOPE || !collector_skip(owner, why)) return false;
        }
    }
    return true;
}

static bool collect_round(round_of_chunks *round, id_set *ids, failure *why) {
    for (size_t c = 0; c < BUFFER_COUNT(&round->chunks, chunk); c++)
        if (!collect_chunk(round->owner, &BUFFER_ITEMS(&round->chunks, chunk)[c], ids, why))
            return false;
    if (round->end.kind) *why = round->end;
    return !round->end.kind;
}

bool read_json_body(collector *self, const spool *body, failure *why) {
    record_scanner scanner = {.body = body,
                              .context = self->context,
                              .max_bytes = self->options->max_graph_bytes,
                              .skip_errors = self->options->skip_errors};
    pool *threads = self->context->pool;
    id_set ids = {.claim = {self->context}};
    round_of_chunks now, next;
    bool ok = true, more = cut_round(self, &scanner, &now);
    while (ok && (now.chunks.size || now.end.kind)) {
        pool_batch batch;
        pool_start(threads, &batch, BUFFER_COUNT(&now.chunks, chunk), read_chunk, &now);
        next = (round_of_chunks){0};
        more = more && cut_round(self, &scanner, &next);
        ok = pool_finish(threads, &batch, why) && collect_round(&now, &ids, why);
        spool_forget(body, (span){body->bytes.data + now.from, now.to - now.from});
        round_free(&now);
        now = next;
    }
    round_free(&now);
    names_free(&ids.seen);
    claim_release(&ids.claim);
    return ok && (scanner.found_any ||
                  failure_set(why, FAILURE_MALFORMED, "empty_body",
                              "The body is empty. Send a graph, a list of graphs, JSON Lines or a "
                              "TUDataset zip; with curl, use --data-binary @FILE."));
}
