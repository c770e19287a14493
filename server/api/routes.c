#include "server/api/routes.h"

#define CORPUS "/v1/corpora/{corpus}"

/* How to read graphs that are written out in the body. */
#define READING "node_label edge_label direction"

const http_route ROUTES[] = {
    {"GET", "/", ACCESS_PUBLIC, get_dashboard},
    {"GET", "/dashboard/{file}", ACCESS_PUBLIC, get_dashboard_file},
    {"GET", "/healthz", ACCESS_PUBLIC, get_health},
    {"GET", "/readyz", ACCESS_PUBLIC, get_readiness},
    {"GET", "/openapi.json", ACCESS_PUBLIC, get_openapi},
    {"GET", "/metrics", ACCESS_READ, get_metrics},

    {"GET", "/v1/kernels", ACCESS_READ, get_kernels},
    {"POST", "/v1/compare", ACCESS_READ, post_compare, READING},
    {"POST", "/v1/matrix", ACCESS_READ, post_matrix, READING " async"},

    {"GET", "/v1/corpora", ACCESS_READ, get_corpora},
    {"PUT", CORPUS, ACCESS_WRITE, put_corpus},
    {"GET", CORPUS, ACCESS_READ, get_corpus},
    {"DELETE", CORPUS, ACCESS_WRITE, delete_corpus},
    {"POST", CORPUS "/calibrate", ACCESS_WRITE, post_calibrate},
    {"GET", CORPUS "/calibrations/{id}", ACCESS_READ, get_calibration},

    {"POST", CORPUS "/graphs", ACCESS_WRITE, post_graphs, READING " on_error"},
    {"GET", CORPUS "/graphs", ACCESS_READ, get_graphs, "limit cursor"},
    {"PUT", CORPUS "/graphs/{id}", ACCESS_WRITE, put_graph, READING},
    {"GET", CORPUS "/graphs/{id}", ACCESS_READ, get_graph},
    {"DELETE", CORPUS "/graphs/{id}", ACCESS_WRITE, delete_graph},
    {"GET", CORPUS "/export", ACCESS_READ, get_export},

    {"POST", CORPUS "/row", ACCESS_READ, post_row, READING},
    {"POST", CORPUS "/matrix", ACCESS_READ, post_matrix, READING " async"},
    {"POST", CORPUS "/compare", ACCESS_READ, post_compare, READING},
    {"POST", CORPUS "/search", ACCESS_READ, post_search, READING},
    {"POST", CORPUS "/pairs", ACCESS_READ, post_pairs, "async"},
    {"POST", CORPUS "/features", ACCESS_READ, post_features},
    {"POST", CORPUS "/embedding", ACCESS_READ, post_embedding},

    {"POST", CORPUS "/evaluate", ACCESS_WRITE, post_evaluate, "async"},
    {"GET", CORPUS "/models", ACCESS_READ, get_models},
    {"PUT", CORPUS "/models/{model}", ACCESS_WRITE, put_model, "async"},
    {"GET", CORPUS "/models/{model}", ACCESS_READ, get_model},
    {"DELETE", CORPUS "/models/{model}", ACCESS_WRITE, delete_model},
    {"POST", CORPUS "/models/{model}/predict", ACCESS_READ, post_predict, READING},

    {"GET", "/v1/jobs", ACCESS_READ, get_jobs},
    {"GET", "/v1/jobs/{job}", ACCESS_READ, get_job},
    {"DELETE", "/v1/jobs/{job}", ACCESS_READ, delete_job},
    {"GET", "/v1/jobs/{job}/result", ACCESS_READ, get_job_result},

    {"GET", "/v1/backup", ACCESS_WRITE, get_backup},
    {NULL},
};
