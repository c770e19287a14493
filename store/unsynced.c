#include "store/unsynced.h"

#include <sqlite3.h>
#include <string.h>

/* The store sets this pragma for each transaction. */
static int ignore_synchronous(void *closure, int action, const char *name, const char *value,
                              const char *database, const char *trigger) {
    (void)closure, (void)value, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA && !strcmp(name, "synchronous") ? SQLITE_IGNORE : SQLITE_OK;
}

static int prepare_connection(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    (void)api;
    int status = sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, error);
    return status ? status : sqlite3_set_authorizer(db, ignore_synchronous, NULL);
}

bool store_never_sync(void) { return !sqlite3_auto_extension((void (*)(void))prepare_connection); }
