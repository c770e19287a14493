/* Serves the files of server/dashboard, which are built into the program. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/embed.h"
#include "core/base/hash.h"
#include "server/api/routes.h"

// clang-format off
#define EACH_FILE(X) \
    X(api, js) X(base, css) X(browse, js) X(card, js) X(classify, js) X(cluster, js) \
    X(colours, js) X(columns, js) X(compare, js) X(corpora, js) X(csv, js) X(curl, js) X(dom, js) \
    X(draw, js) X(editor, js) X(explanation, js) X(fields, js) X(filter_form, js) X(geometry, js) \
    X(groups, js) X(icon, svg) X(index, html) X(job, js) X(kernel_form, js) X(layout, js) \
    X(list, js) X(main, js) X(map, js) X(matrix, js) X(molecule, js) X(page, js) X(parts, css) \
    X(picker, js) X(predict, js) X(reference, js) X(report, js) X(rings, js) X(sample, csv) \
    X(sampling, js) X(scatter, js) X(search, js) X(seen, js) X(stress, js) X(upload, js) \
    X(views, css) X(widgets, js)
// clang-format on

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_csv "text/csv; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

#define CONTENTS(stem, kind) EMBED(file_##stem, "server/dashboard/" #stem "." #kind);
#define ENTRY(stem, kind) {#stem "." #kind, TYPE_##kind, file_##stem, file_##stem##_end},

EACH_FILE(CONTENTS)

static const struct file {
    const char *name, *content_type, *begin, *end;
} FILES[] = {EACH_FILE(ENTRY)};

/* Nothing from elsewhere, nothing inline, and no way for a script to turn text into markup. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

/* Whether a condition's list of tags has this one. Only If-None-Match accepts it with W/ before. */
static bool lists_tag(const char *list, const char *tag, bool weakly) {
    const char *found = strstr(list, tag);
    return strcmp(list, "*") == 0 || (found && (weakly || found == list || found[-1] != '/'));
}

static bool reply_with_file(http_request *request, const char *name, failure *why) {
    const struct file *file = FILES;
    while (strcmp(file->name, name) != 0)
        if (++file == FILES + COUNT_OF(FILES))
            return failure_set(why, FAILURE_NOT_FOUND, "no_such_file",
                               "The dashboard has no file \"%.100s\". It starts at /.", name);
    size_t size = file->end - file->begin;
    char tag[20];
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", hash_bytes(file->begin, size, 0));
    const char *wanted = http_header(request, "If-Match");
    if (wanted && !lists_tag(wanted, tag, false))
        return failure_set(why, FAILURE_PRECONDITION, "precondition_failed",
                           "The file's ETag is %s, which If-Match does not list.", tag);
    http_add_header(request, "ETag", tag);
    http_add_header(request, "Cache-Control", "no-cache"); /* so that an upgrade shows at once */
    http_add_header(request, "Content-Security-Policy", POLICY);

    buffer body = {0};
    const char *cached = http_header(request, "If-None-Match");
    bool unchanged = cached && lists_tag(cached, tag, true);
    buffer_append(&body, file->begin, size); /* a 304 sends only its length */
    return http_reply(request, unchanged ? 304 : 200, file->content_type, &body, why);
}

bool get_dashboard(http_request *request, failure *why) {
    return reply_with_file(request, "index.html", why);
}

bool get_dashboard_file(http_request *request, failure *why) {
    return reply_with_file(request, http_path_value(request, "file"), why);
}
