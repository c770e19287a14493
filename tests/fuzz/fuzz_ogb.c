/* The reader of OGB's layout. */
#include "tests/fuzz/common.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const PATHS[] = {"raw/num-node-list.csv", "raw/num-edge-list.csv",
                                        "raw/edge.csv",          "raw/graph-label.csv",
                                        "raw/node-feat.csv",     "raw/edge-feat.csv.gz"};
    check_zip(data, size, PATHS, COUNT_OF(PATHS));
    return 0;
}
