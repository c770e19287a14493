/* Reading and adding header fields, which every other file here does. */
#include "server/http/internal.h"

const char *http_header(const http_request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

void http_add_header(http_request *request, const char *name, const char *value) {
    buffer_append(&request->headers, name, strlen(name) + 1);
    buffer_append(&request->headers, value, strlen(value) + 1);
}

bool list_contains(const char *list, span word, int compare(const char *, const char *, size_t)) {
    for (size_t length; list && *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        if (length == word.size && compare(list, word.data, length) == 0) return true;
    }
    return false;
}
