"""The frameworks, over views of graphs."""

import itertools

from tests.reference.histograms import wl_labels


def innermost(spec):
    return innermost(spec["base"]) if "base" in spec else spec


def cores(graph):
    """The 0-core, which is the graph, and each further one that has a vertex."""
    yield graph
    kept = range(len(graph["nodes"]))
    for k in itertools.count(1):
        while weak := {v for v in kept if sum(u in kept for u in graph["around"][v]) < k}:
            kept = [v for v in kept if v not in weak]
        if not kept:
            return
        core = {part: [graph[part][v] for v in kept] for part in graph}
        around = core["around"]
        core["around"] = [{kept.index(u): a[u] for u in a if u in kept} for a in around]
        yield core


def levels(graph, h):
    """A vertex that stands for an edge has a tuple for its label at every level."""

    def relabeled(labels):
        pairs = zip(graph["nodes"], labels, strict=True)
        return graph | {"nodes": [(new,) if isinstance(old, tuple) else new for old, new in pairs]}

    return [graph, *map(relabeled, wl_labels(graph, h)[1:])]


def kernel_function(spec, corpus, others, of_base):
    """As in kernels.py, with the base's from `of_base`. None for a kernel without a base."""
    if "base" not in spec:
        return None
    stages = cores if spec["name"] == "core" else lambda graph: levels(graph, spec.get("h", 3))
    every = [stage for graph in [*corpus, *others] for stage in stages(graph)]
    prepare, value = of_base(spec["base"], corpus, every)

    def of_stage(a, b):
        if not spec["base"].get("normalize"):
            return value(a, b)
        own = value(a, a), value(b, b)
        return value(a, b) / (own[0] * own[1]) ** 0.5 if all(own) else float(not any(own))

    return (
        lambda graph: [prepare(stage) for stage in stages(graph)],
        lambda a, b: sum(map(of_stage, a, b)),
    )
