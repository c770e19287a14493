/* Telling formats apart, and every format of text. The second byte chooses the options for files.
 */
#include "tests/fuzz/common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const FORMATS[] = {NULL, NULL, NULL, "smi", "csv", "sdf", "gspan", "arcs"};
    static const char *const COLUMNS[] = {NULL, NULL, "a", "2"};
    if (size < 2) return 0;
    import_options options = options_from(data[0]);
    options.format = FORMATS[data[1] & 7];
    options.smiles_column = COLUMNS[data[1] >> 3 & 3];
    options.id_column = COLUMNS[data[1] >> 5 & 3];
    options.class_column = data[1] >> 7 ? "a" : NULL;
    spool body = {.bytes = {(const char *)data + 2, size - 2}};
    import_result result = {0};
    checked_upload(&body, options, &result);
    import_result_free(&result);
    return 0;
}
