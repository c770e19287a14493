/* A whole server inside the test's process, a client for it, and ways to look inside it. */
#pragma once

#include <limits.h>

#include "core/base/buffer.h"
#include "server/http/server.h"
#include "server/service/service.h"
#include "tests/faults/faults.h"
#include "tests/unit/support.h"

typedef struct {
    char folder[64], db[96];
    config settings;
    http_server *server;
    service *service;
    pthread_t thread;
} rig;

/* cmocka's set-up and teardown: a folder and settings, with no server yet. */
int rig_set_up(void **state);
int rig_tear_down(void **state);

void rig_start(rig *self);
void rig_stop(rig *self);

typedef struct {
    int status; /* 0 if the connection broke first */
    size_t size;
    char body[1 << 18];
} reply;

/* Sends "METHOD /path body", in which ' stands for ", and waits until the server is done with it.
 * Allocates nothing. The reply is good until the next call. */
const reply *rig_send(rig *self, const char *request);

/* The same for a request that must succeed. */
const reply *rig_call(rig *self, const char *request);

/* A digest of the corpora in memory: their settings and graphs, and then their calibrations too. */
uint64_t digest_corpora(service *subject);
uint64_t digest_all(service *subject);

/* Asserts that memory equals a fresh load of the file once fits are written back, that all features
 * in either are those of their graphs, and that no memory is still claimed. */
void assert_consistent(service *subject);

/* 0 if there is no such model. */
uint64_t model_tag(service *subject, const char *corpus_name, const char *name);
