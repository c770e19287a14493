#include "core/kernels/registry.h"
#include "server/api/request.h"
#include "server/json/kernel_schema.h"

bool get_kernels(http_request *request, failure *why) {
    json_writer out = {0};
    write_begin_object(&out);
    write_begin_list_member(&out, "kernels");
    for (const kernel *const *each = KERNELS; *each; each++) write_kernel_description(&out, *each);
    write_end_list(&out);
    write_end_object(&out);
    return reply_json(request, 200, &out, why);
}
