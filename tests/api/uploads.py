"""Uploading to a fresh corpus, and a small TUDataset to upload."""

import io
import itertools
import json
import zipfile

numbers = itertools.count()


def fresh():
    return f"/v1/corpora/c{next(numbers)}"


def stored(server, body, **params):
    """The graphs that a body becomes, and the upload's reply."""
    corpus = fresh()
    reply = server.post(f"{corpus}/graphs", body, params=params)
    lines = server.send("GET", f"{corpus}/export").text.splitlines()
    return [json.loads(line) for line in lines], reply


def one(server, body, **params):
    (graph,), _ = stored(server, body, **params)
    return {key: value for key, value in graph.items() if key != "id"}


def warnings(server, body, **params):
    said = stored(server, body, **params)[1]["warnings"]
    return [warning for warning in said if "default kernel" not in warning]


def refused(server, status, body, **params):
    corpus = fresh()
    problem = server.problem(status, "POST", f"{corpus}/graphs", body, params=params)
    server.problem(404, "GET", corpus)
    return problem


TU = {
    "A": "1, 3\n3, 1\n4, 5\n2, 4\n5, 4\n4, 2\n",
    "graph_indicator": "1\n2\n1\n2\n2\n",
    "node_labels": "6\n6\n8\n7\n6\n",
    "edge_labels": "1\n1\n0\n2\n0\n2\n",
    "graph_labels": "-1\n1\n",
}


def zipped(files=TU, prefix="S/S", save=str.encode, out=io.BytesIO):
    stream = out()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/S/._S_A.txt", b"\0\5\x16\7")
        for name, text in files.items():
            if text is not None:
                archive.writestr(f"{prefix}_{name}.txt", save(text))
    return stream.getvalue()
