"""The client gives what plain HTTP gives, and copes with what goes wrong on the way."""

import gzip
import json
import pickle
import tracemalloc

import graphkin
import numpy as np
import pandas as pd
import pytest
from graphkin import Client, InputError, ServerError, Unreachable

from tests.graphs import molecules
from tests.python.relay import Relay

GRAPHS = molecules(70)
IDS = [graph["id"] for graph in GRAPHS]
NAMELESS = [{"nodes": ["C"]}, {"nodes": ["C"]}, {"nodes": ["N", "O"], "edges": [[0, 1]]}]


@pytest.fixture(scope="module")
def path(server):
    return server.load("shared", GRAPHS)


@pytest.fixture
def shared(client, path):
    return client.corpus("shared")


@pytest.fixture
def relay(server):
    with Relay(server) as running:
        yield running


@pytest.mark.parametrize("kernel", [None, "st-mdkv", {"name": "wl", "h": 2}])
def test_arrays_hold_the_numbers_of_the_json_replies(server, path, client, shared, kernel):
    def values(route, **body):
        return server.post(route, body | {"kernel": kernel})["values"]

    whole = shared.matrix(kernel=kernel)
    assert whole.dtype == np.float64 and whole.flags.writeable
    assert whole.tolist() == values(f"{path}/matrix")
    assert shared.matrix(IDS[:2], [GRAPHS[5], "m9"], kernel=kernel).tolist() == (
        whole[:2, [5, 9]].tolist()
    )
    assert shared.row("m3", kernel=kernel, output="distance").tolist() == values(
        f"{path}/row", query="m3", output="distance"
    )
    assert client.matrix(GRAPHS[:9], kernel=kernel).tolist() == values(
        "/v1/matrix", graphs=GRAPHS[:9]
    )
    assert np.array_equal(client.matrix(GRAPHS, kernel=shared.resolve(kernel)), whole)
    assert shared.compare("m1", GRAPHS[2], kernel=kernel)["value"] == whole[1, 2]
    assert shared.matrix([], kernel=kernel).shape == (0, 70)


def test_a_large_matrix_arrives_whole_and_is_held_once(server, corpus, relay):
    corpus.add(molecules(1100, size=5))
    tracemalloc.start()
    values = corpus.matrix(kernel="wl")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    body = {"kernel": "wl", "format": "npy"}
    raw = server.send("POST", f"/v1/corpora/{corpus.name}/matrix", body).content
    assert values.tobytes() == raw[-values.nbytes :] and values.shape == (1100, 1100)
    assert peak < 1.2 * values.nbytes
    relay.faults = ["cut"]
    assert np.array_equal(Client(relay.url).corpus(corpus.name).matrix(kernel="wl"), values)


def test_queries(server, path, client, shared):
    active = {"class": "active"}
    assert shared.ids() == IDS
    assert shared.ids(active) == [g["id"] for g in GRAPHS if g["class"] == "active"]
    assert shared.matrix(filter=active).shape == (len(shared.ids(active)),) * 2
    terms = {"k": 3, "filter": active, "kernel": "mdks", "include_self": True}
    hits = server.post(f"{path}/search", terms | {"query": "m4"})["hits"]
    assert shared.search("m4", **terms) == hits and len(hits) == 3
    assert shared.search_many(["m4"] * 300, **terms) == [hits] * 300
    assert shared.pairs(k=1) == server.post(f"{path}/pairs", {"k": 1})["pairs"]
    assert shared.features(kernel="wl") == (
        server.send("POST", f"{path}/features", {"kernel": "wl"}).text
    )
    assert shared.embedding(limit=20) == server.post(f"{path}/embedding", {"limit": 20})
    assert len(client.compare("CCO", "CCN", kernel="mdkv", explain=True)["levels"]) == 4
    assert len(shared.compare("m0", "m1", kernel="mdks", explain=True)["levels"]) == 1


def test_the_life_of_a_corpus(client, corpus, tmp_path, start_server):
    assert corpus.configure({"name": "mdks"})["kernel"]["name"] == "mdks"
    graphs = molecules(1200, size=3)
    assert corpus.add(iter(graphs))["inserted"] == 1200
    assert list(corpus) == graphs
    assert corpus.calibrate() == corpus.resolve()
    assert corpus.name in [each["name"] for each in client.corpora()]

    corpus.export(tmp_path / "graphs.jsonl")
    (tmp_path / "graphs.gz").write_bytes(gzip.compress((tmp_path / "graphs.jsonl").read_bytes()))
    client.corpus("copy").upload(tmp_path / "graphs.gz")
    client.backup(tmp_path / "backup.db")
    restored = Client(start_server(db=tmp_path / "backup.db").url)
    assert restored.corpus("copy").info()["digest"] == corpus.info()["digest"]

    corpus.delete()
    with pytest.raises(ServerError, match="404"):
        corpus.export(tmp_path / "graphs.jsonl")
    assert len((tmp_path / "graphs.jsonl").read_text().splitlines()) == 1200


def test_ids_classes_and_meta_go_beside_the_graphs(corpus):
    meta = [{"mass": np.float32(0.5), "gap": float("nan")}, {"gap": pd.NA}]
    corpus.add(["CCO", "N"], ids=np.array([7, 8]), classes=np.array([True, False]), meta=meta)
    assert [(g["id"], g["class"], g["meta"]) for g in corpus] == [
        ("7", "true", {"smiles": "CCO", "mass": 0.5, "gap": None}),
        ("8", "false", {"smiles": "N", "gap": None}),
    ]
    assert corpus.search(graphkin.smiles("OCC"))[0]["id"] == "7"
    assert corpus.search(np.int64(7))[0]["id"] == "8"
    for classes in (["a"], ["a", "b", "c"]):
        with pytest.raises(InputError, match="one class for each graph"):
            corpus.add(["C", "O"], classes=classes)
    with pytest.raises(InputError, match='"C1" cannot be read.*line 2'):
        corpus.add(["C", "C1"])
    assert corpus.add([])["ids"] == [] and corpus.ids() == ["7", "8"]


def test_awkward_ids_travel_intact(client):
    ids = ["a/b", "/", ".", "..", "../x", "100%", "%2F", "é 中", "a+b", "a?b#c", " a ", "a\\b\n"]
    corpus = client.corpus("50% é.v1+")
    for id in ids:
        corpus.put(id, {"nodes": [id]})
    assert corpus.ids() == ids and corpus.info()["name"] == corpus.name
    assert [corpus.get(id)["nodes"][0] for id in ids] == ids
    assert [corpus.remove(id)["id"] for id in ids] == ids
    with pytest.raises(InputError, match="empty"):
        corpus.remove("")


def test_jobs(client, shared):
    job = shared.start_matrix(kernel="mdks")
    assert np.array_equal(client.job(job.id).result(), shared.matrix(kernel="mdks"))
    assert job.id in [each["id"] for each in client.jobs()]
    assert shared.start_pairs(k=2).result()["pairs"] == shared.pairs(k=2)
    assert np.array_equal(client.start_matrix(GRAPHS).result(), client.matrix(GRAPHS))
    job.delete()
    assert job.id not in [each["id"] for each in client.jobs()]


def test_evaluation_and_models(server, path, client, shared):
    terms = {"kernel": {"name": "wl", "h": 1}, "grid": {"C": np.logspace(0, 1, 2)}, "folds": 3}
    wanted = server.post(f"{path}/evaluate", terms | {"grid": {"C": [1, 10]}})
    watched = Client(server.url, progress=True).corpus("shared")
    assert shared.evaluate(**terms) == watched.evaluate(**terms) == wanted
    assert shared.start_evaluation(**terms).result() == wanted

    model = shared.model("v1.0 é")
    assert model.train(**terms)["accuracy"] == wanted["accuracy"]
    assert model.start_training(**terms).result() == model.info()
    assert [each["name"] for each in shared.models()] == ["v1.0 é"]
    queries = ["m1", graphkin.smiles("CCO")] * 150
    assert (
        model.predict(queries)
        == (server.post(f"{path}/models/v1.0 é/predict", {"queries": queries})["predictions"])
    )
    assert [each["id"] for each in model.predict_corpus({"id": "m1"}, neighbours=0)] == ["m1"]
    assert model.predict_csv({"id": "m1"}, fields=[]).splitlines()[1].startswith("m1,")
    model.delete()
    assert shared.models() == []


def test_progress_shows_and_leaves_no_job(server, shared, monkeypatch, capsys):
    monkeypatch.setattr("graphkin.progress.DELAY_SECONDS", 0)
    quiet = shared.matrix(), shared.pairs(k=1)
    assert capsys.readouterr().err == ""
    client = Client(server.url, progress=True)
    before, corpus = client.jobs(), client.corpus("shared")
    corpus.add(GRAPHS)
    assert np.array_equal(corpus.matrix(), quiet[0]) and corpus.pairs(k=1) == quiet[1]
    shown = capsys.readouterr().err
    assert all(title in shown for title in ("Reading", "Uploading", "Computing", "Working"))
    assert client.jobs() == before


def test_about_the_server(server, client):
    assert client.health()["version"] == client.readiness()["version"] == graphkin.__version__
    assert client.kernels() == server.get("/v1/kernels")["kernels"]
    assert client.openapi() == server.get("/openapi.json")
    assert client.metrics()["graphkin_jobs_running"] == 0


def test_errors_carry_what_the_server_said(server, path, shared):
    said = server.problem(422, "POST", f"{path}/row", {"query": "m0", "kernel": {"name": "w"}})
    with pytest.raises(ServerError) as raised:
        shared.row("m0", kernel={"name": "w"})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.status, error.code, error.pointer) == (422, "unknown_kernel", "/kernel/name")
    assert error.detail == said["detail"] and said["detail"] in str(error)
    with pytest.raises(ServerError, match="graphkin.smiles"):
        shared.search("CCO")


def test_keys_and_the_environment(start_server, monkeypatch, relay):
    guarded = start_server("--api-key", "a-secret-of-some-length")
    with pytest.raises(ServerError, match="401"):
        Client(guarded.url).corpora()
    with pytest.raises(InputError, match="line break"):
        Client(guarded.url, "a-secret\nof-some-length")
    assert Client(guarded.url, "a-secret-of-some-length").corpora() == []
    monkeypatch.setenv("GRAPHKIN_URL", guarded.url.removeprefix("http://") + "/")
    monkeypatch.setenv("GRAPHKIN_API_KEY", "a-secret-of-some-length")
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.setenv(name, "" if name == "no_proxy" else relay.url)
    assert Client().corpora() == [] and relay.requests == 0
    guarded.stop()
    with pytest.raises(Unreachable, match="graphkin serve"):
        Client().corpora()


def test_a_503_is_retried_only_so_often(relay):
    relay.faults = ["busy"] * 4
    with pytest.raises(ServerError) as raised:
        Client(relay.url, retries=1).kernels()
    assert raised.value.status == 503 and relay.requests == 2
    assert Client(relay.url).kernels() and relay.requests == 5


def test_a_retried_upload_stores_each_graph_once(relay, corpus):
    relay.faults = ["busy", "mute", "cut"]
    reply = Client(relay.url).corpus(corpus.name).add(graph for graph in NAMELESS)
    assert relay.requests == 4 and corpus.ids() == reply["ids"] and len(reply["ids"]) == 3
    assert "id" not in NAMELESS[0]
    assert corpus.add(NAMELESS)["inserted"] == 3


def test_a_file_is_not_sent_again_if_it_may_have_been_stored(relay, corpus, tmp_path):
    (tmp_path / "nameless.json").write_text(json.dumps(NAMELESS))
    relay.faults = ["busy", "mute"]
    with pytest.raises(Unreachable, match="may have been carried out"):
        Client(relay.url).corpus(corpus.name).upload(tmp_path / "nameless.json")
    assert len(corpus.ids()) == 3


def test_an_upload_is_not_held_in_memory(corpus, monkeypatch):
    monkeypatch.setattr("graphkin.corpus.SPOOL_BYTES", 1 << 16)
    tracemalloc.start()
    corpus.add({"nodes": [], "meta": {"text": "x" * 100_000}} for _ in range(200))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert corpus.info()["graphs"] == 200 and peak < 6e6


def test_the_task_says_what_libsvm_is_to_make_of_classes(server):
    corpus = graphkin.Client(server.url).corpus("task")
    corpus.add([{"nodes": ["C"]}, {"nodes": ["O"]}], classes=[1.2, 1.7])
    for text_of in (corpus.features, corpus.libsvm_matrix):
        for task, labels in (("classification", ["1", "2"]), ("regression", ["1.2", "1.7"])):
            lines = text_of(kernel="wl", task=task).splitlines()
            assert [line.split()[0] for line in lines] == labels
        with pytest.raises(graphkin.ServerError, match="task"):
            text_of(kernel="wl")


def test_graphs_are_patched_listed_and_removed(corpus, tmp_path):
    corpus.add(GRAPHS[:5])
    patched = corpus.patch("m0", {"class": None, "meta": {"mass": np.float64(1.5), "vendor": None}})
    assert "class" not in patched and patched["meta"] == {"mass": 1.5}
    assert corpus.update({"class": "x"}, ids=np.array(["m1", "m2"]))["updated"] == 2
    assert corpus.update({"meta": {"tags": ["t"]}}, filter={"class": "x"})["updated"] == 2
    tagged = {"meta.tags": "t"}
    assert [each["id"] for each in corpus.graphs(tagged)] == ["m1", "m2"]
    corpus.export(tmp_path / "some.jsonl", tagged)
    assert len((tmp_path / "some.jsonl").read_text().splitlines()) == 2
    corpus.save_table(tmp_path / "some.csv", tagged, ["class", "meta.tags.0"])
    assert (tmp_path / "some.csv").read_text() == "id,class,tags.0\nm1,x,t\nm2,x,t\n"
    with pytest.raises(ServerError):
        corpus.remove_many()
    with pytest.raises(InputError):
        corpus.remove_many("m0")
    assert corpus.remove_many(["m0"])["deleted"] + corpus.remove_many(filter=tagged)["deleted"] == 3
    assert corpus.ids() == ["m3", "m4"]


def test_clusters_and_picks_are_the_routes(server, path, shared):
    asked = {"kernel": "wl", "filter": {"class": "active"}}
    reply = server.post(f"{path}/clusters", asked | {"min_value": 0.8})
    assert shared.clusters(0.8, **asked) == [each["members"] for each in reply["clusters"]]
    assert shared.start_clusters(min_value=0.8, **asked).result() == reply
    asked |= {"k": 4, "unlike": ["m1"]}
    reply = server.post(f"{path}/diverse", asked)
    assert shared.diverse(**asked) == reply["picks"]
    assert shared.start_diverse(**asked).result() == reply


def test_a_search_that_runs_out_of_time_raises(shared):
    within = {"kernel": "ged", "max_distance": 6}
    hits = shared.search("m1", **within)
    assert hits and hits == [
        hit for hit in shared.search("m1", kernel="ged", k=len(hits) + 1) if hit["distance"] <= 6
    ]
    assert len(shared.pairs(**within, time_limit=60)) >= len(hits)
    with pytest.raises(graphkin.IncompleteSearch, match="time_limit") as raised:
        shared.search_many(["m1"], kernel="ged", k=69, time_limit=1e-9)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.hits, copy.complete_to) == (raised.value.hits, raised.value.complete_to)
