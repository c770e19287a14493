#include "server/http/keys.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistr.h>

#include "core/base/hash.h"
#include "server/json/parse.h"

enum { LONGEST_NAME = 64, SHORTEST_SECRET = 16, MOST_FILE_BYTES = 16 * MEBIBYTE };

#define refuse(why, ...) failure_set(why, FAILURE_INVALID, "bad_setting", __VA_ARGS__)

static bool read_file(const char *path, buffer *text, failure *why) {
    FILE *file = fopen(path, "re");
    char piece[4096];
    for (size_t size;
         file && text->size <= MOST_FILE_BYTES && (size = fread(piece, 1, sizeof piece, file));)
        buffer_append(text, piece, size);
    bool read = (file && !ferror(file)) || refuse(why, "It cannot be read: %m.");
    if (file) fclose(file);
    return read && (!text->failed || failure_no_memory(why)) &&
           (text->size <= MOST_FILE_BYTES ||
            refuse(why, "It is larger than %zu MiB.", MOST_FILE_BYTES / MEBIBYTE));
}

/* Windows PowerShell, and Notepad's "Unicode", save UTF-16 with a little-endian byte order mark. */
static bool convert_from_utf16(buffer *text, failure *why) {
    if (!span_starts_with(buffer_span(text), "\xff\xfe")) return true;
    size_t size = 0;
    uint8_t *utf8 =
        u16_to_u8(BUFFER_ITEMS(text, uint16_t), BUFFER_COUNT(text, uint16_t), NULL, &size);
    if (!utf8) return refuse(why, "It cannot be read as UTF-16: %m.");
    buffer_free(text);
    *text = (buffer){(char *)utf8, size, size};
    return true;
}

static json_t *parse_file(const char *path, failure *why) {
    buffer text = {0};
    json_t *list = NULL;
    if (read_file(path, &text, why) && convert_from_utf16(&text, why)) {
        list = parse_json(buffer_span(&text), &(work_context){0}, &(size_t){0}, why);
        /* The parser's own message quotes the text that it stopped at. */
        if (!list && why->kind == FAILURE_MALFORMED)
            (void)refuse(why, "It is not valid JSON, at line %" PRIu64 ".", why->line);
    }
    buffer_free(&text);
    if (!list || json_is_array(list)) return list;
    json_decref(list);
    return (void)refuse(why, "It must be a JSON list, with an object for each key."), NULL;
}

static bool is_pattern(const char *text) {
    const char *star = text ? strchr(text, '*') : NULL;
    return text && *text && !strchr(text, '/') && (!star || !star[1]);
}

/* What is wrong with an entry of the file, or NULL once it has been read into `key`. */
static const char *read_entry(const json_t *entry, access_key *key) {
    const char *name = json_string_value(json_object_get(entry, "name"));
    const char *secret = json_string_value(json_object_get(entry, "key"));
    const char *rights = json_string_value(json_object_get(entry, "rights"));
    const json_t *corpora = json_object_get(entry, "corpora");
    if (!name || !*name || *name == '-' || strlen(name) > LONGEST_NAME)
        return "needs a \"name\" of 1 to 64 bytes that does not start with a hyphen";
    if (!secret || strlen(secret) < SHORTEST_SECRET || !config_is_key(secret))
        return "needs a \"key\" of 16 or more printable ASCII characters without spaces";
    if (!rights || (strcmp(rights, "read") != 0 && strcmp(rights, "write") != 0))
        return "needs \"rights\", which are \"read\" or \"write\"";
    if (!json_is_array(corpora)) return "needs \"corpora\", a list of names; [\"*\"] is all";
    if (json_object_size(entry) > 4)
        return "may have only \"name\", \"key\", \"rights\" and \"corpora\"";

    *key = (access_key){0, secret, name, *rights == 'w' ? ACCESS_WRITE : ACCESS_READ, corpora};
    for (size_t i = 0; i < json_array_size(corpora); i++) {
        const char *pattern = json_string_value(json_array_get(corpora, i));
        if (!is_pattern(pattern))
            return "needs \"corpora\" that are names without a slash, with a * only at the end";
        if (strcmp(pattern, "*") == 0) key->corpora = NULL;
    }
    return NULL;
}

/* Takes a time that depends on the length of the guess, and on nothing else. */
static bool is_secret(const char *guess, const char *secret) {
    size_t guess_length = strlen(guess), secret_length = strlen(secret);
    volatile size_t difference = guess_length ^ secret_length;
    for (size_t i = 0; i < guess_length; i++) difference |= guess[i] ^ secret[i % secret_length];
    return difference == 0;
}

/* The search goes by a hash whose seed is unknown outside, so its path says nothing of a secret. */
const access_key *key_set_find(const key_set *self, const char *guess) {
    const access_key *found = bsearch(&(uint64_t){hash_text(guess, self->seed)}, self->keys,
                                      self->count, sizeof *self->keys, compare_uint64);
    return found && is_secret(guess, found->secret) ? found : NULL;
}

static bool fill(key_set *self, const config *settings, failure *why) {
    for (; self->count < json_array_size(self->file); self->count++) {
        const char *fault =
            read_entry(json_array_get(self->file, self->count), &self->keys[self->count]);
        if (fault) return refuse(why, "Entry %zu %s.", self->count + 1, fault);
    }
    if (settings->api_key)
        self->keys[self->count++] = (access_key){0, settings->api_key, "--api-key", ACCESS_WRITE};
    if (settings->read_key)
        self->keys[self->count++] = (access_key){0, settings->read_key, "--read-key", ACCESS_READ};

    if (getentropy(&self->seed, sizeof self->seed) != 0)
        return failure_set(why, FAILURE_INTERNAL, "no_entropy", "There are no random bits: %m.");
    for (size_t i = 0; i < self->count; i++)
        self->keys[i].hash = hash_text(self->keys[i].secret, self->seed);
    qsort(self->keys, self->count, sizeof *self->keys, compare_uint64);
    return true;
}

/* Names are checked first, because the second message quotes them. */
static bool check_distinct(const key_set *self, failure *why) {
    for (size_t i = 0; i < json_array_size(self->file); i++)
        if (key_set_find(self,
                         json_string_value(json_object_get(json_array_get(self->file, i), "name"))))
            return refuse(why, "Entry %zu has a key as its name, and names are logged.", i + 1);
    for (size_t i = 1; i < self->count; i++)
        if (self->keys[i - 1].hash == self->keys[i].hash)
            return refuse(why, "\"%s\" and \"%s\" have the same key. Give each its own.",
                          self->keys[i - 1].name, self->keys[i].name);
    return true;
}

key_set *key_set_read(const config *settings, failure *why) {
    const char *path = settings->keys_file;
    json_t *file = path ? parse_file(path, why) : NULL;
    key_set *self = NULL;
    if (file || !path) {
        self = malloc(sizeof *self + (json_array_size(file) + 2) * sizeof *self->keys);
        if (self) *self = (key_set){.references = 1, .file = file};
        if ((self || failure_no_memory(why)) && fill(self, settings, why) &&
            check_distinct(self, why))
            return self;
    }
    free(self);
    json_decref(file);
    if (path) failure_record(why, why->kind, why->code, "--keys-file %s: %s", path, why->detail);
    return NULL;
}

void key_set_release(key_set *self) {
    if (!self || !refcount_release(&self->references)) return;
    json_decref(self->file);
    free(self);
}

bool key_covers(const access_key *self, const char *corpus) {
    for (size_t i = 0; corpus && i < json_array_size(self->corpora); i++) {
        const char *pattern = json_string_value(json_array_get(self->corpora, i));
        size_t length = strcspn(pattern, "*");
        if (strncmp(pattern, corpus, length) == 0 && (pattern[length] || !corpus[length]))
            return true;
    }
    return !self->corpora;
}
