#include "server/service/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

#define DATABASE "/graphkin.db"

static char folder[PATH_MAX], database[PATH_MAX + sizeof DATABASE];

bool temporary_create(config *settings, failure *why) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = P_tmpdir;
    snprintf(folder, sizeof folder, "%s/graphkin-XXXXXX", parent);
    if (!mkdtemp(folder)) {
        *folder = '\0';
        return failure_set(why, FAILURE_INVALID, "cannot_open",
                           "Cannot make a folder in %s: %m. Set TMPDIR to one that can be written.",
                           parent);
    }
    snprintf(database, sizeof database, "%s" DATABASE, folder);
    return config_set_db(settings, database, why);
}

static int remove_entry(const char *path, const struct stat *status, int kind,
                        struct FTW *position) {
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

/* Another thread may add a file during the walk, which then has to be repeated. Once the folder is
 * gone, nothing can be added. */
void temporary_remove(void) {
    enum { MOST_WALKS = 100, OPEN_FOLDERS = 4 };
    for (int walk = 0; *folder && walk < MOST_WALKS && rmdir(folder) && errno == ENOTEMPTY; walk++)
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
