/* The TUDataset reader. */
#include "tests/fuzz/common.h"

static const char *const PATHS[] = {"S/S_A.txt",
                                    "S/S_graph_indicator.txt",
                                    "S/S_graph_labels.txt",
                                    "S/S_node_labels.txt",
                                    "S/S_edge_labels.txt",
                                    "S/S_graph_attributes.txt",
                                    "S/S_node_attributes.txt",
                                    "S/S_edge_attributes.txt",
                                    "S/T_A.txt"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_zip(data, size, PATHS, COUNT_OF(PATHS));
    return 0;
}
