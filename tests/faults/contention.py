"""Several writers at once on one corpus, checked against a model of what was acknowledged.

In each round they all start together from a known state. The server passes if some order of the
acknowledged writes explains each of their replies and the state that follows (linearizability:
Herlihy and Wing, 1990). Refused writes are left out of that order, so they must change nothing, and
each refusal needs a cause among the acknowledged writes.
"""

import copy
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from tests.faults.common import export
from tests.graphs import molecules

KERNELS = [{"name": "mdks", "sigma": 3}, {"name": "mdks", "sigma": 5}, {"name": "mdkv", "sigma": 7}]
OPTIONS = {"node_label": ["none", "degree"], "edge_label": ["none", ""]}
TRAINING = {"kernel": "wl", "grid": {"h": [1], "C": [1]}, "folds": 2}
GRAPHS, MODELS = ["/graphs/a", "/graphs/b"], ["/models/a", "/models/b"]


class Write(NamedTuple):
    method: str
    path: str  # below the corpus
    body: object
    params: dict
    headers: dict

    @property
    def target(self):
        return "" if self.path == "/calibrate" else self.path


def holds(headers, tag):
    if "If-Match" in headers:
        return headers["If-Match"] == tag
    return not headers or tag is None


def fit_of(reply):
    return reply["fitted"] | {"sigma": reply["kernel"]["sigma"]}


def apply(state, write, reply):
    """Changes the model, and says whether the reply is one that this state allows."""
    tags, found, body = state["tags"], state["resources"], reply.json()
    if not holds(write.headers, tags.get(write.target)):
        return False
    existed, fits = write.path in found, True
    if write.method == "DELETE":
        old = found.pop(write.path, None)
        fits = existed and (write.path in MODELS or body == old)
    elif write.path == "/calibrate":
        fits = body["kernel"]["name"] == state["kernel"]["name"]
        state["kernel"] = {"name": body["kernel"]["name"], "sigma": "auto"}
        state["fits"][body["kernel"]["name"]] = fit_of(body)
    elif write.path == "":
        state["kernel"] = write.body["kernel"]
        fits = body["revision"] == state["revision"] + 1
    else:
        found[write.path] = body
        state["options"] |= write.params
        fits = write.path in MODELS or reply.status_code == (200 if existed else 201)
    if write.path not in MODELS:
        state["revision"] += 1
        tags[""] = "not told"
    tags[write.target] = reply.headers.get("ETag")
    return fits


class ContendedCorpus:
    def __init__(self, server, name, writers):
        self.server, self.writers, self.rng = server, writers, random.Random(name)
        server.call("PUT", f"/v1/corpora/{name}", {"kernel": "mdkv"})
        self.path = server.load(name, molecules(64, size=4))
        self.state = self.observe()

    def observe(self):
        replies = {
            path: self.server.send("GET", self.path + path) for path in ["", *GRAPHS, *MODELS]
        }
        corpus = replies[""].json()

        def fit(name):
            body = {"a": "m0", "b": "m1", "kernel": name}
            return fit_of(self.server.post(f"{self.path}/compare", body))

        assert corpus["graphs"] == len(export(self.server, self.path))
        return {
            "tags": {path: reply.headers.get("ETag") for path, reply in replies.items()},
            "resources": {path: r.json() for path, r in replies.items() if path and r.is_success},
            "kernel": {key: corpus["kernel"][key] for key in ("name", "sigma")},
            "options": {key: corpus.get(key, "") for key in OPTIONS},
            "fits": {name: fit(name) for name in ("mdks", "mdkv")},
            "revision": corpus["revision"],
        }

    def next_write(self):
        rng, option = self.rng, self.rng.choice(list(OPTIONS))
        graph = {"nodes": rng.choices("CNOS", k=rng.randint(1, 30))}
        write = Write(
            *rng.choice(
                [
                    ("PUT", rng.choice(GRAPHS), graph, {}),
                    ("PUT", rng.choice(GRAPHS), graph, {option: rng.choice(OPTIONS[option])}),
                    ("DELETE", rng.choice(GRAPHS + MODELS), None, {}),
                    ("PUT", "", {"kernel": rng.choice(KERNELS)}, {}),
                    ("POST", "/calibrate", {}, {}),
                    ("PUT", rng.choice(MODELS), TRAINING | {"seed": rng.randrange(99)}, {}),
                ]
            ),
            headers={},
        )
        if rng.random() < 0.4:
            tag = self.state["tags"][write.target]
            write.headers.update({"If-Match": tag} if tag else {"If-None-Match": "*"})
        return write

    def send(self, write):
        options = {"params": write.params, "headers": write.headers}
        return write, self.server.send(write.method, self.path + write.path, write.body, **options)

    def explains(self, order, observed):
        state = copy.deepcopy(self.state)
        if not all(apply(state, *each) for each in order):
            return False
        # A write to a graph gives the corpus a tag that its reply does not carry.
        if state["tags"][""] == "not told" and observed["tags"][""] != self.state["tags"][""]:
            state["tags"][""] = observed["tags"][""]
        # Observing fits again once a quarter of the graphs have changed, at a write each.
        for name, old in state["fits"].items():
            new = observed["fits"][name]
            if new["revision"] == state["revision"] > old["revision"] + old["graphs"] // 4:
                state["fits"][name] = new
        return state == observed

    def has_cause(self, write, reply, others):
        same = [other for other in others if other.target == write.target]
        if reply.status_code == 404:
            return write.method == "DELETE" and (same or write.path not in self.state["resources"])
        if reply.status_code == 412:
            return write.headers and (same if write.target else others)
        causes = {"superseded": same, "settings_changed": any(other.params for other in others)}
        return causes.get(reply.json()["code"])

    def run_round(self):
        with ThreadPoolExecutor(self.writers) as threads:
            sent = list(threads.map(self.send, [self.next_write() for _ in range(self.writers)]))
        done = [(write, reply) for write, reply in sent if reply.is_success]
        for write, reply in sent:
            assert reply.is_success or self.has_cause(write, reply, [w for w, _ in done]), (
                reply.text
            )
        observed = self.observe()
        explained = any(self.explains(order, observed) for order in itertools.permutations(done))
        assert explained, f"from {self.state}\nby {sent}\nto {observed}"
        self.state = observed
