#include "server/api/routes.h"

#define CORPUS "/v1/corpora/{corpus}"

/* How to read graphs that are written out in the body. */
#define READING "node_label edge_label node_attributes edge_weight direction"

/* The same, where the body is a file. */
#define FILE_READING READING " format smiles_column id_column class_column"

#define TAKES_BOTH (TAKES_BODY | TAKES_CONDITIONS)

const http_route ROUTES[] = {
    {"GET", "/", ACCESS_PUBLIC, get_dashboard, TAKES_CONDITIONS},
    {"GET", "/dashboard/{file}", ACCESS_PUBLIC, get_dashboard_file, TAKES_CONDITIONS},
    {"GET", "/healthz", ACCESS_PUBLIC, get_health},
    {"GET", "/readyz", ACCESS_PUBLIC, get_readiness},
    {"GET", "/openapi.json", ACCESS_PUBLIC, get_openapi},
    {"GET", "/metrics", ACCESS_READ, get_metrics},

    {"GET", "/v1/kernels", ACCESS_ANY_KEY, get_kernels},
    {"POST", "/v1/compare", ACCESS_ANY_KEY, post_compare, TAKES_BODY, READING},
    {"POST", "/v1/matrix", ACCESS_ANY_KEY, post_matrix, TAKES_BODY, READING " async"},

    {"GET", "/v1/corpora", ACCESS_ANY_KEY, get_corpora},
    {"PUT", CORPUS, ACCESS_WRITE, put_corpus, TAKES_BOTH},
    {"GET", CORPUS, ACCESS_READ, get_corpus, TAKES_CONDITIONS},
    {"DELETE", CORPUS, ACCESS_WRITE, delete_corpus, TAKES_CONDITIONS},
    {"POST", CORPUS "/calibrate", ACCESS_WRITE, post_calibrate, TAKES_BOTH},
    {"GET", CORPUS "/calibrations/{id}", ACCESS_READ, get_calibration, TAKES_CONDITIONS},

    {"POST", CORPUS "/graphs", ACCESS_WRITE, post_graphs, TAKES_BOTH, FILE_READING " on_error"},
    {"POST", CORPUS "/convert", ACCESS_READ, post_convert, TAKES_BODY, FILE_READING " on_error"},
    {"GET", CORPUS "/graphs", ACCESS_READ, get_graphs, 0, "limit cursor filter format fields"},
    {"POST", CORPUS "/graphs/update", ACCESS_WRITE, post_update, TAKES_BOTH},
    {"POST", CORPUS "/graphs/delete", ACCESS_WRITE, post_delete, TAKES_BOTH},
    {"PUT", CORPUS "/graphs/{id}", ACCESS_WRITE, put_graph, TAKES_BOTH, FILE_READING},
    {"GET", CORPUS "/graphs/{id}", ACCESS_READ, get_graph, TAKES_CONDITIONS},
    {"PATCH", CORPUS "/graphs/{id}", ACCESS_WRITE, patch_graph, TAKES_BOTH},
    {"DELETE", CORPUS "/graphs/{id}", ACCESS_WRITE, delete_graph, TAKES_CONDITIONS},
    {"GET", CORPUS "/export", ACCESS_READ, get_export, 0, "filter"},

    {"POST", CORPUS "/row", ACCESS_READ, post_row, TAKES_BODY, READING},
    {"POST", CORPUS "/matrix", ACCESS_READ, post_matrix, TAKES_BODY, READING " async"},
    {"POST", CORPUS "/compare", ACCESS_READ, post_compare, TAKES_BODY, READING},
    {"POST", CORPUS "/search", ACCESS_READ, post_search, TAKES_BODY, READING},
    {"POST", CORPUS "/pairs", ACCESS_READ, post_pairs, TAKES_BODY, "async"},
    {"POST", CORPUS "/features", ACCESS_READ, post_features, TAKES_BODY},
    {"POST", CORPUS "/embedding", ACCESS_READ, post_embedding, TAKES_BODY},
    {"POST", CORPUS "/clusters", ACCESS_READ, post_clusters, TAKES_BODY, "async"},
    {"POST", CORPUS "/diverse", ACCESS_READ, post_diverse, TAKES_BODY, READING " async"},

    {"POST", CORPUS "/evaluate", ACCESS_WRITE, post_evaluate, TAKES_BODY, "async"},
    {"GET", CORPUS "/models", ACCESS_READ, get_models},
    {"PUT", CORPUS "/models/{model}", ACCESS_WRITE, put_model, TAKES_BOTH, "async"},
    {"GET", CORPUS "/models/{model}", ACCESS_READ, get_model, TAKES_CONDITIONS},
    {"DELETE", CORPUS "/models/{model}", ACCESS_WRITE, delete_model, TAKES_CONDITIONS},
    {"POST", CORPUS "/models/{model}/predict", ACCESS_READ, post_predict, TAKES_BODY,
     READING " async"},

    {"GET", "/v1/jobs", ACCESS_ANY_KEY, get_jobs},
    {"GET", "/v1/jobs/{job}", ACCESS_ANY_KEY, get_job},
    {"DELETE", "/v1/jobs/{job}", ACCESS_ANY_KEY, delete_job},
    {"GET", "/v1/jobs/{job}/result", ACCESS_ANY_KEY, get_job_result},

    {"GET", "/v1/backup", ACCESS_WRITE, get_backup},
    {NULL},
};
