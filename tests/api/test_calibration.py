"""Automatic sigma and the standardizer: when they are fitted, and when they stay put."""

import json

import numpy as np
import pytest

from tests.graphs import molecules
from tests.reference.graphs import view
from tests.reference.mapping import md1

GRAPHS = molecules(80, seed=5)
PAIR = {"a": GRAPHS[0], "b": GRAPHS[1]}


def test_auto_is_a_fraction_of_the_median_distance(server):
    few = GRAPHS[:20]
    median = np.median([md1(view(a, {}), view(b, {})) for i, a in enumerate(few) for b in few[:i]])
    for form, divisor in (("gaussian", 4), ("laplacian", 2)):
        reply = server.post("/v1/matrix", {"graphs": few, "kernel": {"name": "mdks", "form": form}})
        assert reply["kernel"]["sigma"] == median / divisor


def test_a_median_of_zero_gives_way_to_the_mean_and_then_to_one(server):
    def sigma(graphs):
        return server.post("/v1/matrix", {"graphs": graphs, "kernel": "mdks"})["kernel"]["sigma"]

    carbon, *others = ({"nodes": [label]} for label in "CNO")
    assert sigma([carbon] * 18 + others) == pytest.approx(37 / 190 / 4)
    assert sigma([carbon] * 9) == sigma([carbon]) == 1 / 4


@pytest.mark.parametrize("name", ["mdks", "mdkv", "st-mdkv"])
def test_a_lone_pair_gets_a_value_that_says_how_alike_it_is(server, name):
    [graph], [other] = molecules(1, size=30), molecules(1, seed=1, size=12)
    near = graph | {"edges": graph["edges"][:-1]}

    def value(a, b):
        return server.post("/v1/compare", {"a": a, "b": b, "kernel": name})["value"]

    assert value(graph, graph) == 1 > value(graph, near) > 0.8 > 0.2 > value(graph, other)
    assert value(graph, near) == value(near, graph)


fitted_kernels = pytest.mark.parametrize("name", ["mdks", "mdkv", "st-mdkv"])


def compare(server, kernel, corpus="c"):
    return server.post(f"/v1/corpora/{corpus}/compare", PAIR | {"kernel": kernel})


def without_basis(reply):
    return {key: value for key, value in reply.items() if key != "fitted"}


@fitted_kernels
def test_a_fit_lasts_until_more_than_a_quarter_of_the_graphs_have_changed(start_server, name):
    server, others = start_server(), molecules(21, seed=1, size=40, prefix="large")
    path = server.load("c", GRAPHS)
    first = compare(server, name)
    assert first["fitted"] == {"revision": 1, "graphs": 80} and "provisional" not in first

    server.load("c", GRAPHS)  # the same graphs again are no change
    server.load("c", others[:10])
    server.load("c", [others[10 + i] | {"id": f"m{i}"} for i in range(5)])
    assert compare(server, name) == first
    for i in range(5, 10):
        server.call("DELETE", f"{path}/graphs/m{i}")
    server.kill()
    server = start_server(db=server.db)
    assert compare(server, name) == first

    server.load("c", others[20])
    second = compare(server, name)
    assert second["fitted"] == {"revision": server.get(path)["revision"], "graphs": 86}
    assert second["kernel"] != first["kernel"]
    server.kill()
    server = start_server(db=server.db)
    assert compare(server, name) == second
    for route in (f"{path}/compare", "/v1/compare"):
        assert server.post(route, PAIR | {"kernel": first["kernel"]}) == without_basis(first)


@fitted_kernels
def test_a_fit_on_under_64_graphs_is_provisional_and_follows_every_change(server, name):
    for count in (62, 63, 64, 65):
        server.load(f"few-{name}", GRAPHS[:count])
        reply = compare(server, name, f"few-{name}")
        assert reply["fitted"] == {"revision": min(count, 64) - 61, "graphs": min(count, 64)}
        assert reply.get("provisional", False) == (count < 64)


@fitted_kernels
@pytest.mark.parametrize("start", ["smallest", "replaced"])
def test_an_unusual_first_upload_leaves_no_trace_in_the_answers(server, name, start):
    graphs = sorted(molecules(200, seed=3), key=lambda graph: len(graph["nodes"]))
    first = graphs[:64]
    if start == "replaced":
        graphs = first = graphs[::3][:64]
        first = [
            large | {"id": graph["id"]}
            for large, graph in zip(molecules(64, size=60), graphs, strict=True)
        ]
    body = {"queries": GRAPHS[:5], "kernel": name}
    early = server.post(server.load(f"{start}-{name}", first) + "/search", body)
    staged = server.post(server.load(f"{start}-{name}", graphs) + "/search", body)
    single = server.post(server.load(f"single-{start}-{name}", graphs) + "/search", body)
    assert without_basis(staged) == without_basis(single)
    assert staged["kernel"] != early["kernel"]


@fitted_kernels
def test_calibrating_fits_at_once_and_starts_the_count_of_changes_again(server, name):
    corpus, others = f"asked-{name}", molecules(45, seed=1, size=40, prefix="large")
    path = server.load(corpus, GRAPHS)
    first = compare(server, name, corpus)
    server.load(corpus, others[:20])
    fresh = server.post(f"{path}/calibrate", {"kernel": name})
    assert fresh["fitted"] == {"revision": 2, "graphs": 100} and fresh["kernel"] != first["kernel"]
    server.load(corpus, others[20:])
    assert compare(server, name, corpus).items() >= fresh.items()


def test_a_kernel_that_takes_nothing_from_the_corpus_names_no_fit(server):
    server.load("given", GRAPHS[:9])
    for kernel in ("wl", {"name": "mdks", "sigma": 2}):
        assert not compare(server, kernel, "given").keys() & {"fitted", "provisional"}


def test_an_unseen_label_changes_no_other_result(server):
    path, body = server.load("unseen", GRAPHS), {"query": "m3", "kernel": "st-mdkv"}
    before = server.post(f"{path}/row", body)
    server.post(f"{path}/row", body | {"query": {"nodes": ["Uuo", "C"], "edges": [[0, 1]]}})
    server.load("unseen", {"nodes": ["Uuo"]})
    assert server.post(f"{path}/row", body)["values"][:-1] == before["values"]


def test_a_calibration_too_large_for_a_header_is_named_and_the_name_outlasts_a_refit(server):
    wide = [graph | {"nodes": [f"é{i}", *graph["nodes"][1:]]} for i, graph in enumerate(GRAPHS)]
    path, body = server.load("wide", wide), {"query": "m0", "kernel": "st-mdkv"}
    reply = server.send("POST", f"{path}/row", body | {"format": "csv"})
    named, before = json.loads(reply.headers["Graphkin-Kernel"]), server.post(f"{path}/row", body)
    assert named["calibration"] == before["kernel"]["calibration"]["id"]
    server.load("wide", GRAPHS[:9] + molecules(9, prefix="more"))
    server.post(f"{path}/calibrate", {"kernel": "st-mdkv"})
    again = server.post(f"{path}/row", {"query": wide[0], "columns": wide, "kernel": named})
    assert again == without_basis(before)
    alone = {"name": "st-mdkv", "calibration": named["calibration"]}
    again = server.post(f"{path}/row", {"query": wide[0], "columns": wide, "kernel": alone})
    assert again["values"] == before["values"]


def test_calibrating_frees_a_default_kernel_of_its_own_sigma(server):
    path = server.load("pinned", GRAPHS)
    server.call("PUT", path, {"kernel": {"name": "mdks", "sigma": 1234}})
    fresh = server.post(f"{path}/calibrate", {})["kernel"]
    assert fresh["sigma"] != 1234
    assert server.post(f"{path}/compare", PAIR)["kernel"] == fresh
    problem = server.problem(422, "POST", f"{path}/calibrate", {"kernel": "wl"})
    assert problem["code"] == "nothing_to_calibrate"


def labeled(count, labels, prefix=""):
    """Graphs that between them have this many labels."""
    size = labels // count
    edges = [[v, v + 1] for v in range(size - 1)]
    return [
        {"nodes": [f"{prefix}{i}.{v}" for v in range(size)], "edges": edges} for i in range(count)
    ]


def test_the_id_of_a_provisional_fit_outlasts_an_upload_and_a_restart(start_server):
    server, graphs = start_server(), labeled(10, 100)
    path = server.load("c", graphs)
    body = {"query": graphs[0], "columns": graphs, "kernel": "st-mdkv"}
    reply = server.send("POST", f"{path}/row", body | {"format": "csv"})
    named, before = json.loads(reply.headers["Graphkin-Kernel"]), server.post(f"{path}/row", body)
    server.load("c", GRAPHS[0])
    server.kill()
    server = start_server(db=server.db)
    assert server.post(f"{path}/row", body | {"kernel": named})["values"] == before["values"]
    whole = server.get(f"{path}/calibrations/{named['calibration']}")
    assert whole == before["kernel"]["calibration"]
    server.problem(404, "GET", f"{path}/calibrations/{named['calibration']}0")
    server.problem(422, "POST", f"{path}/row", body | {"kernel": named | {"h": 1, "sigma": 1}})


def test_a_large_calibration_is_named_and_old_ones_are_bounded(start_server):
    server, kernels = start_server(), []
    path = server.load("c", labeled(4, 40, prefix="x" * 50_000))  # 2 MB a calibration
    for _ in range(16):
        server.load("c", {"nodes": ["C"]})
        kernels.append(server.post(f"{path}/calibrate", {"kernel": "st-mdkv"})["kernel"])
    found = [server.send("GET", f"{path}/calibrations/{each['calibration']}") for each in kernels]
    # The one in use, and the nine that it takes to reach 16 MiB.
    assert [each.status_code for each in found] == [404] * 6 + [200] * 10
    gone = server.problem(422, "POST", f"{path}/compare", PAIR | {"kernel": kernels[0]})
    assert gone["code"] == "unknown_calibration"
    assert "dropped" in gone["detail"]

    whole = kernels[6] | {"calibration": found[6].json()}
    expected = server.post("/v1/compare", PAIR | {"kernel": whole})
    assert expected["kernel"] == whole
    assert server.call("PUT", path, {"kernel": kernels[6]})["kernel"] == kernels[6]
    by_id = server.post(f"{path}/compare", PAIR | {"kernel": kernels[6]})
    assert by_id == expected | {"kernel": kernels[6]}


def test_a_model_and_the_default_kernel_keep_their_calibrations(start_server):
    server, graphs = start_server(), labeled(4, 40, prefix="x" * 50_000)
    path = server.load("c", [each | {"class": i % 2} for i, each in enumerate(graphs)])
    training = {"kernel": "st-mdkv", "grid": {"h": [1], "C": [1]}, "folds": 2}
    training["protocol"] = "best-of-grid"
    of_model = server.call("PUT", f"{path}/models/m", training)["kernel"]
    assert server.post(f"{path}/models/m/predict", {"queries": []})["kernel"] == of_model
    whole = server.post("/v1/matrix", {"graphs": graphs[:2], "kernel": "st-mdkv"})["kernel"]
    of_default = server.call("PUT", path, {"kernel": whole})["kernel"]
    for _ in range(11):
        server.load("c", {"nodes": ["C"]})
        server.post(f"{path}/calibrate", {"kernel": "st-mdkv"})
    assert server.get(f"{path}/calibrations/{of_default['calibration']}") == whole["calibration"]
    assert len(server.get(f"{path}/calibrations/{of_model['calibration']}")["vertex_labels"]) == 40
