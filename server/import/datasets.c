#include "server/import/datasets.h"

#include "server/import/records.h"

static bool recognize_zip(span head, const import_options *options) {
    (void)options;
    return span_starts_with(head, "PK\3\4") || span_starts_with(head, "PK\5\6");
}

/* Several formats are zips inside. */
static bool check_not_foreign(const zip_file *zip, failure *why) {
    for (uint32_t i = 0; i < zip->paths.count; i++) {
        const char *path = names_text(&zip->paths, i);
        bool is_sheet = is_one_of(path, WORDS("xl/workbook.xml", "content.xml"));
        if (is_sheet || !strcmp(basename(path), "data.pkl"))
            return failure_set(why, FAILURE_MALFORMED, "unsupported_format",
                               "This is %s, which the server does not read. Save it as %s.",
                               is_sheet ? "an Excel or OpenDocument workbook" : "a PyTorch file",
                               is_sheet ? "CSV" : "JSON Lines");
    }
    return true;
}

static bool read_zip(collector *owner, const spool *body, failure *why) {
    zip_file zip;
    bool ok = zip_open(&zip, body, owner->options->max_body, owner->context, why) &&
              check_not_foreign(&zip, why) &&
              (is_ogb(&zip) ? read_ogb(owner, &zip, why) : read_tudataset(owner, &zip, why));
    zip_close(&zip);
    return ok;
}

const upload_format FORMAT_ZIP = {"zip", recognize_zip, read_zip};
