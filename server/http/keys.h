/* The server's keys: those of --api-key and --read-key, and those in --keys-file. */
#pragma once

#include <jansson.h>

#include "server/config.h"
#include "server/http/http.h"

typedef struct {
    uint64_t hash; /* of the secret */
    const char *secret, *name;
    http_access rights;    /* ACCESS_READ or ACCESS_WRITE */
    const json_t *corpora; /* names and prefixes; NULL for every corpus */
} access_key;

/* Immutable, and shared by reference count, so a request keeps its key while the set is replaced.
 */
typedef struct {
    refcount references;
    json_t *file; /* which its keys point into */
    uint64_t seed;
    size_t count;
    access_key keys[]; /* in order of hash */
} key_set;

/* A failure says where the file is wrong, but quotes none of it, since any part may be a secret. */
key_set *key_set_read(const config *settings, failure *why);

/* Accepts NULL. */
void key_set_release(key_set *self);

/* NULL if there is no such key. The time that it takes does not say how near the guess was. */
const access_key *key_set_find(const key_set *self, const char *guess);

/* Whether the key may use the corpus of this name or, for NULL, every corpus. */
bool key_covers(const access_key *self, const char *corpus);
