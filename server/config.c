#include "server/config.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "server/machine.h"

typedef enum { TEXT, KEY, COUNT, SECONDS, SIZE, SWITCH } setting_type;

typedef struct {
    const char *name; /* max_body is the flag --max-body and the variable GRAPHKIN_MAX_BODY */
    size_t offset;
    setting_type type;
    const char *initial, *help;
    uint64_t least, most;
} setting;

#define FIELD(name) #name, offsetof(config, name)
#define DEFAULT_DB "graphkin.db"

static const uint64_t ANY_SIZE = (uint64_t)1 << 50, YEAR = 31536000;

static const setting SETTINGS[] = {
    {FIELD(db), TEXT, NULL, "the database file, created if missing (" DEFAULT_DB ")"},
    {FIELD(temporary), SWITCH, NULL, "use a database in TMPDIR, and remove it on stopping"},
    {FIELD(stop_on_eof), SWITCH, NULL, "stop when standard input ends"},
    {FIELD(host), TEXT, "127.0.0.1", "the address to listen on"},
    {FIELD(port), COUNT, "8080", "the port; 0 picks a free one", 0, UINT16_MAX},
    {FIELD(threads), COUNT, NULL, "threads for one computation (the usable cores)", 1, 1024},
    {FIELD(simd), TEXT, NULL, "portable, avx2, avx512 or neon (the best there is)"},
    {FIELD(log_level), TEXT, "info", "debug, info, warning or error"},

    {FIELD(api_key), KEY, NULL, "the key that may do everything"},
    {FIELD(read_key), KEY, NULL, "a key that may not write, train or take a backup"},
    {FIELD(keys_file), TEXT, NULL, "a JSON file of more keys, read again on SIGHUP"},
    {FIELD(allow_unauthenticated), SWITCH, NULL, "listen beyond loopback without a key"},
    {FIELD(allowed_hosts), TEXT, NULL, "more host names to answer to without a key: a,b"},
    {FIELD(cors_origins), TEXT, NULL, "web pages that may call the API: https://a,https://b"},
    {FIELD(tls_cert), TEXT, NULL, "a PEM file with the certificate chain, for HTTPS"},
    {FIELD(tls_key), TEXT, NULL, "a PEM file with its private key"},

    {FIELD(max_body), SIZE, "4G", "a request body, after inflating", 1, ANY_SIZE},
    {FIELD(max_graph_bytes), SIZE, "64M", "the JSON of one graph", 1, INT32_MAX},
    {FIELD(max_vertices), COUNT, "1000000", "vertices in one graph", 1, INT32_MAX},
    {FIELD(max_assignment_vertices), COUNT, "8192", "vertices for a mapping distance", 1, 65535},
    {FIELD(max_memory), SIZE, NULL, "memory for requests under way (half of all)", 1, ANY_SIZE},
    {FIELD(max_cache), SIZE, NULL, "cached features (a quarter of memory)", 0, ANY_SIZE},
    {FIELD(max_batch), COUNT, "10000", "queries in one request", 1, INT32_MAX},
    {FIELD(max_time_limit), SECONDS, "3600", "a request's time_limit, for ged", 1, YEAR},
    {FIELD(max_jobs), COUNT, "64", "jobs in the queue", 1, INT32_MAX},
    {FIELD(max_results), SIZE, "64G", "all jobs' results on disk", 1, ANY_SIZE},
    {FIELD(max_connections), COUNT, "1024", "open connections", 1, 1000000},
    {FIELD(max_requests), COUNT, "256", "requests being worked on", 1, 1000000},
    {FIELD(job_lifetime), SECONDS, "86400", "how long a finished job is kept", 0, YEAR},
    {FIELD(idle_timeout), SECONDS, "60", "how long to wait for an idle or slow client", 1, YEAR},
    {FIELD(drain_timeout), SECONDS, "25", "how long work may go on after SIGTERM", 0, YEAR},
    {NULL},
};

typedef struct {
    char flag[40], variable[40];
} spelling;

static spelling spell(const setting *it) {
    spelling names;
    snprintf(names.flag, sizeof names.flag, "--%s", it->name);
    snprintf(names.variable, sizeof names.variable, "GRAPHKIN_%s", it->name);
    for (char *at = names.flag; (at = strchr(at, '_'));) *at = '-';
    for (char *at = names.variable; *at; at++) *at = (char)toupper(*at);
    return names;
}

#define refuse(why, ...) failure_set(why, FAILURE_INVALID, "bad_setting", __VA_ARGS__)

/* Digits, and for a size K, M, G or T, which count in 1,024s whether or not B or iB follows. */
static bool parse_number(const setting *it, const char *text, uint64_t *result) {
    static const char UNITS[] = "KMGT";
    char *rest;
    uint64_t number = strtoull(text, &rest, 10);
    unsigned shift = 0;
    if (it->type == SIZE && *rest) {
        const char *unit = strchr(UNITS, toupper((unsigned char)*rest));
        if (unit) shift = 10 * (unit - UNITS + 1), rest++;
        if (strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0)) rest = "";
    }
    *result = number << shift;
    return isdigit((unsigned char)*text) && !*rest && number <= it->most >> shift &&
           *result >= it->least;
}

bool config_is_key(const char *text) {
    while (*text > ' ' && *text <= '~') text++;
    return !*text;
}

static bool assign(config *self, const setting *it, const char *source, const char *text,
                   failure *why) {
    void *field = (char *)self + it->offset;
    if (!text || !*text) return refuse(why, "%s needs a value.", source);
    switch (it->type) {
    case KEY:
        if (!config_is_key(text))
            return refuse(why, "%s must be printable ASCII without spaces.", source);
        __attribute__((fallthrough));
    case TEXT:
        *(const char **)field = text;
        return true;
    case SWITCH:
        *(bool *)field = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
        return *(bool *)field || strcmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
               refuse(why, "%s is true or false, not \"%s\".", source, text);
    default:
        return parse_number(it, text, field) ||
               refuse(why, "%s is %s from %" PRIu64 " to %" PRIu64 ", not \"%s\".", source,
                      it->type == SIZE ? "a size such as 512M or 4G," : "a whole number", it->least,
                      it->most, text);
    }
}

static const setting *find_flag(const char *argument, size_t length) {
    for (const setting *it = SETTINGS; it->name; it++) {
        spelling names = spell(it);
        if (strlen(names.flag) == length && memcmp(names.flag, argument, length) == 0) return it;
    }
    return NULL;
}

static bool read_flags(config *self, char *const *arguments, failure *why) {
    bool given[COUNT_OF(SETTINGS)] = {0};
    for (; *arguments; arguments++) {
        const char *flag = *arguments, *value = strchrnul(flag, '=');
        const setting *it = find_flag(flag, value - flag);
        if (!it)
            return refuse(why, "There is no flag \"%.*s\". See graphkin --help.",
                          (int)(value - flag), flag);
        if (given[it - SETTINGS])
            return refuse(why, "%s is given twice. Give it once.", spell(it).flag);
        given[it - SETTINGS] = true;
        if (*value)
            value++;
        else if (it->type == SWITCH)
            value = "true";
        else if (arguments[1] && strncmp(arguments[1], "--", 2) != 0)
            value = *++arguments;
        if (!assign(self, it, spell(it).flag, value, why)) return false;
    }
    return true;
}

bool config_read(config *self, char *const *arguments, failure *why) {
    uint64_t memory = machine_memory();
    *self = (config){.threads = machine_cores(), .max_memory = memory / 2, .max_cache = memory / 4};
    for (const setting *it = SETTINGS; it->name; it++) {
        spelling names = spell(it);
        const char *value = getenv(names.variable);
        if (!value || !*value) value = it->initial;
        if (value && !assign(self, it, names.variable, value, why)) return false;
    }
    if (!read_flags(self, arguments, why)) return false;
    if (!self->tls_cert != !self->tls_key)
        return refuse(why, "HTTPS needs both --tls-cert and --tls-key.");
    if (self->api_key && self->read_key && strcmp(self->api_key, self->read_key) == 0)
        return refuse(why, "--read-key must differ from --api-key, or its holders could write.");
    if (config_has_keys(self) && (self->allow_unauthenticated || self->allowed_hosts))
        return refuse(why, "%s has no effect on a server with a key. Leave out one or the other.",
                      self->allowed_hosts ? "--allowed-hosts" : "--allow-unauthenticated");
    if (self->temporary && self->db)
        return refuse(why, "--temporary makes a database of its own. Leave out it or --db.");
    return config_set_db(self, self->db ? self->db : DEFAULT_DB, why);
}

bool config_set_db(config *self, const char *db, failure *why) {
    char *path = strdup(db), *directory = path ? strdup(dirname(path)) : NULL;
    free(path);
    if (!directory) return failure_no_memory(why);
    free((void *)self->directory);
    self->db = db;
    self->directory = directory;
    return true;
}

void config_free(config *self) { free((void *)self->directory); }

void config_print_help(FILE *out) {
    static const char *const VALUES[] = {[TEXT] = "TEXT",       [KEY] = "KEY",   [COUNT] = "N",
                                         [SECONDS] = "SECONDS", [SIZE] = "SIZE", [SWITCH] = ""};
    fputs("graphkin says how alike labeled graphs are, over HTTP.\n\n"
          "Usage: graphkin serve [FLAG VALUE]...\n"
          "       graphkin --help | --version\n\n",
          out);
    for (const setting *it = SETTINGS; it->name; it++) {
        int width = fprintf(out, "  %s %s", spell(it).flag, VALUES[it->type]);
        fprintf(out, "%*s%s", 31 - width, "", it->help);
        if (it->initial) fprintf(out, " (%s)", it->initial);
        fputc('\n', out);
    }
    fputs("\nDefaults are in brackets. A size may end in K, M, G or T. Each flag is also a\n"
          "variable: --api-key is GRAPHKIN_API_KEY. The flag wins.\n\n"
          "The other commands, such as graphkin import, come with the Python package.\n",
          out);
}
