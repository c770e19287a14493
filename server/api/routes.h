/* Every route, and the handlers behind them. The context of each request is the `service`. */
#pragma once

#include "server/http/http.h"

/* Ends at a NULL method. */
extern const http_route ROUTES[];

http_handler get_health, get_readiness, get_metrics, get_openapi; /* status.c */
http_handler get_dashboard, get_dashboard_file;                   /* dashboard.c */
http_handler get_kernels;                                         /* kernels.c */
http_handler get_corpora, put_corpus, get_corpus, delete_corpus;  /* corpora.c */
http_handler post_graphs, post_convert, put_graph;                /* upload.c */
http_handler get_graphs, get_graph, delete_graph, get_export;     /* graphs.c */
http_handler patch_graph, post_update, post_delete;               /* updates.c */
http_handler post_row, post_matrix;                               /* matrix.c */
http_handler post_compare;                                        /* compare.c */
http_handler post_calibrate, get_calibration;                     /* calibrate.c */
http_handler post_search;                                         /* search.c */
http_handler post_pairs;                                          /* pairs.c */
http_handler post_features;                                       /* features.c */
http_handler post_embedding;                                      /* embedding.c */
http_handler post_clusters, post_diverse;                         /* clusters.c */
http_handler post_evaluate;                                       /* evaluate.c */
http_handler get_models, put_model, get_model, delete_model;      /* models.c */
http_handler post_predict;                                        /* predict.c */
http_handler get_jobs, get_job, delete_job, get_job_result;       /* jobs.c */
http_handler get_backup;                                          /* backup.c */
