"""TUDataset archives, as people save them and break them."""

import io

import pytest

from tests.api.uploads import TU, refused, stored, warnings, zipped

TU_GRAPHS = [
    {"id": "1", "nodes": ["6", "8"], "edges": [[0, 1, "1"]], "class": "-1"},
    {"id": "2", "nodes": ["6", "7", "6"], "edges": [[1, 2, "0"], [0, 1, "2"]], "class": "1"},
]


class Pipe(io.BytesIO):
    """Makes zipfile put each size after its file, as streaming writers do."""

    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"prefix": "S//S"},
        {"prefix": "données/raw/Größe_2"},
        {"files": {name.swapcase(): text for name, text in TU.items()}},
        {"files": {name.replace("node_labels", "Node_Labels"): text for name, text in TU.items()}},
        {"out": Pipe},
        {"save": lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig")},
        {"save": lambda text: text.strip().replace(" ", "").encode()},
        {"save": lambda text: text.replace("\n", ".000e+00 \n").encode()},
    ],
)
def test_a_tudataset_is_read_however_it_is_saved(server, how):
    assert stored(server, zipped(**how))[0] == TU_GRAPHS
    assert warnings(server, zipped(**how)) == []


def test_a_tudataset_says_how_many_graphs_lost_their_labels(server):
    assert "dropped (2 graphs" in warnings(server, zipped(), node_label="degree")[0]


def test_a_tudataset_has_attributes_and_targets(server):
    files = TU | {"node_labels": None, "node_attributes": "1.0, 0.5\n" * 5}
    assert stored(server, zipped(files))[0][0]["node_attributes"] == [[1, 0.5]] * 2
    graphs, _ = stored(
        server, zipped(files | {"graph_attributes": "0.25\n3\n"}), node_label="attributes"
    )
    assert (graphs[0]["nodes"], graphs[0]["meta"]) == (["1,0.5"] * 2, {"y": 0.25})
    assert "node_attributes" not in graphs[0]
    assert stored(server, zipped(), node_label="degree")[0][1]["nodes"] == ["1", "2", "1"]


@pytest.mark.parametrize(
    ("change", "status", "words", "line"),
    [
        ({"A": TU["A"].replace("2, 4", "\n\n1, 4")}, 422, "S_A.txt", 6),
        ({"A": TU["A"].replace("4, 5", "4, 99")}, 422, "vertex 99", 3),
        ({"A": TU["A"].replace("4, 5", "4; 5")}, 400, "4; 5", 3),
        ({"graph_indicator": "1\n2\n1\n2\n4000000000\n"}, 422, "no graph 4000000000", 5),
        ({"node_labels": "6\n"}, 422, "S_node_labels.txt: Expected 5 lines", None),
        ({"graph_indicator": None}, 422, "NAME_graph_indicator.txt", None),
        ({"copy_A": ""}, 422, "several datasets", None),
    ],
)
def test_a_broken_tudataset_says_where(server, change, status, words, line):
    problem = refused(server, status, zipped(TU | change))
    assert words in problem["detail"]
    assert problem.get("line") == line


def test_a_tudataset_can_be_skipped_through_or_be_cut_short(server):
    body = zipped(TU | {"A": TU["A"].replace("4, 5", "4, 99")})
    assert stored(server, body, on_error="skip")[0] == TU_GRAPHS[:1]
    assert refused(server, 400, body[:-40])["code"] == "invalid_zip"
