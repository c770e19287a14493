#include "server/api/request.h"
#include "server/service/files.h"

bool get_backup(http_request *request, failure *why) {
    stream *copy = file_backup(request_service(request), http_context(request), why);
    if (!copy) return false;
    http_add_header(request, "Content-Disposition", "attachment; filename=\"graphkin-backup.db\"");
    return http_reply_stream(request, copy, why);
}
