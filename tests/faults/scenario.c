#include "tests/faults/scenario.h"

#include "server/service/jobs.h"
#include "store/store.h"

#define C "/v1/corpora/c"
#define RING "{'nodes':['C','N','O'],'edges':[[0,1],[1,2],[2,0]]}"
#define TRAINING                                                                                   \
    "{'kernel':'mdks','grid':{'sigma':[2],'C':[1]},'folds':2,'protocol':'best-of-grid'}"
#define SUMS                                                                                       \
    "{'kernel':['wl','lak'],'grid':{'C':1},'folds':[['g0','g1'],['g2','g3']],'protocol':'best-of-" \
    "grid'}"
#define MATRIX_BY(kernel)                                                                          \
    "POST /v1/matrix {'graphs':[" RING ",{'nodes':['C','O'],'edges':[[0,1]]}],'kernel':" kernel "}"

const step STEPS[] = {
    {"PUT /v1/corpora/new {'kernel':'nh'}", WRITES},
    {"POST /v1/corpora/new/graphs " RING, WRITES},
    {"POST " C "/graphs [" RING ",{'id':'g1','nodes':['S'],'class':'x','meta':{'a':[1]}}]", WRITES},
    {"POST " C "/graphs?node_label=e {'nodes':[{'id':'u','e':6}],'links':[]}", WRITES},
    {"PUT " C "/graphs/g0 " RING, WRITES},
    {"PATCH " C "/graphs/g1 {'class':null,'meta':{'a':{'b':[1]}}}", WRITES},
    {"POST " C "/graphs/update {'filter':{'not':{'meta.a':1},'text':'g'},'class':'x'}", WRITES},
    {"POST " C "/graphs/delete {'ids':['g3','g0','absent']}", WRITES},
    {"DELETE " C "/graphs/g2", WRITES},
    {"PUT " C " {'kernel':'wl'}", WRITES},
    {"DELETE " C, WRITES},
    {"POST " C "/calibrate {'kernel':{'name':'st-mdkv','h':1}}", WRITES},
    {"POST " C "/calibrate", WRITES},
    {"DELETE " C "/models/trained", WRITES},

    {"POST " C "/row {'query':'g0','kernel':'wl'}", READS_COLD},
    {"POST " C "/search {'query':'g0','kernel':'csnh'}", READS_COLD},
    {"POST " C "/search {'query':" RING ",'kernel':'mdks','k':2}", READS_COLD},
    {"POST " C "/compare {'a':'g0','b':'g1'}", READS_COLD, LARGE, .varies = true},
    {"POST " C "/matrix?async=true {'kernel':'wl'}", READS_COLD, .varies = true,
     .takes_write_lock = true},
    {"POST " C "/row {'query':'g0','kernel':{'name':'st-mdkv','h':1}}", READS_COLD},
    {"GET " C, READS_COLD},
    {"GET /v1/corpora", READS_COLD},
    {"PUT " C "/models/m " TRAINING, READS_COLD, .varies = true, .takes_write_lock = true},
    {"POST " C "/models/trained/predict {'queries':['g0'," RING "]}", READS_COLD},

    {"GET " C "/graphs?limit=2"},
    {"GET " C "/graphs?format=csv&fields=class,meta.a&filter=%7B%22meta.a%22:%7B%22ne%22:1%7D%7D"},
    {"POST " C "/clusters {'kernel':'wl','min_value':0.5}"},
    {"POST " C "/diverse {'k':2,'unlike':['g1']}"},
    {"POST " C "/diverse {'kernel':'nspd','k':3}"},
    {"GET " C "/export"},
    {"POST " C "/matrix {'filter':{'class':'a'},'format':'csv'}"},
    {"POST " C "/matrix {'kernel':'lak','format':'libsvm'}"},
    {"POST " C "/pairs {'k':1}"},
    {"POST " C "/pairs {'kernel':'mdks','max_distance':4,'k':1}"},
    {"POST " C "/pairs {'kernel':'wl','min_value':0.6,'format':'csv','fields':['class']}"},
    {"POST " C "/pairs {'kernel':'ged','max_distance':0}"},
    {"POST " C "/search {'query':'g0','format':'csv'}"},
    {"POST " C "/search {'queries':['g0'," RING "],'combine':'max','k':2,'offset':1}"},
    {"POST " C "/search {'queries':['g0','g1'],'kernel':'nspd','format':'csv'}"},
    {"POST " C "/compare {'a':'g0','b':" RING ",'kernel':'mdks','explain':true}"},
    {"POST " C "/compare {'a':'g0','b':" RING ",'kernel':'wl-oa','explain':true}"},
    {MATRIX_BY("'mdka'")},
    {MATRIX_BY("'edge-histogram'")},
    {MATRIX_BY("'graphlet'")},
    {MATRIX_BY("'pyramid-match'")},
    {MATRIX_BY("'propagation'")},
    {MATRIX_BY("'core'")},
    {MATRIX_BY("{'name':'core','base':'mdks'}")},
    {MATRIX_BY("'random-walk'")},
    {MATRIX_BY("'graph-hopper'")},
    {MATRIX_BY("'wwl'")},
    {MATRIX_BY("'ged-upper'")},
    {"POST " C "/features {'kernel':'shortest-path'}"},
    {"POST /v1/matrix {'graphs':[" RING ",{'nodes':[1]}],'kernel':{'name':'st-mdkv','h':1}}"},
    {"POST " C "/evaluate " TRAINING, .varies = true},
    {"POST " C "/evaluate " SUMS, .varies = true},
    {"POST " C "/models/trained/predict {'format':'csv'}", READS_COLD},
    {"POST " C "/embedding {'kernel':'wl'}", .corpus = LARGE},
    {"GET /v1/kernels"},
    {"GET /metrics", .varies = true},
    {"GET /v1/backup", .varies = true},
    {NULL},
};

static void upload(rig *server, unsigned count) {
    buffer request = {0};
    buffer_append_text(&request, "POST " C "/graphs ");
    for (unsigned i = 0; i < count; i++)
        buffer_format(&request,
                      "{'id':'g%u','class':'%c','nodes':['C','%c','%c'],'edges':[[0,1],[%u,2]]}", i,
                      "ab"[i % 2], "CNO"[i % 3], "CNOS"[i / 2 % 4], i % 2);
    buffer_append(&request, "", 1);
    rig_call(server, request.data);
    buffer_free(&request);
}

const step TRAINING_JOB = {"PUT " C "/models/m?async=true " TRAINING};

bool training_job_succeeded(service *subject) {
    bool stored = model_tag(subject, "c", "m");
    assert_int_equal(jobs_count(subject->jobs, JOB_SUCCEEDED), stored);
    return stored;
}

void step_prepare(rig *server, const step *self) {
    rig_send(server, "DELETE " C);
    if (strstr(self->request, "/new")) rig_send(server, "DELETE /v1/corpora/new");
    store_reclaim(server->service->store, &(work_context){0}); /* so that ids come out the same */
    rig_call(server, "PUT " C " {'kernel':'mdkv'}");
    upload(server, self->corpus == LARGE ? 64 : 4);
    if (strstr(self->request, "/trained")) rig_call(server, "PUT " C "/models/trained " TRAINING);
    /* A write has another kernel's features to carry over or drop. */
    if (self->effect == WRITES) rig_call(server, "POST " C "/row {'query':'g0','kernel':'wl'}");
}
