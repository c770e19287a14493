"""What a kernel sees of a graph, which is a dict in the service's own format."""

from typing import NamedTuple


class Edge(NamedTuple):
    """An edge seen from one end: the arc that leaves that end, and the arc that arrives."""

    type: tuple  # each arc's sorted labels; () where there is no arc
    out_weight: float
    in_weight: float


PLAIN = (("",), ("",))


def arcs_of(graph):
    """{(u, v): (labels, weight)}. An edge is two arcs, and repeats join labels and add weights."""
    arcs, weights = {}, graph.get("edge_weights")
    for e, (u, v, *label) in enumerate(graph.get("edges", [])):
        for ends in {(u, v)} if graph.get("directed") else {(u, v), (v, u)}:
            labels, weight = arcs.get(ends, ((), 0))
            labels = tuple(sorted({*labels, str(label[0]) if label else ""}))
            arcs[ends] = labels, weight + weights[e] if weights else 1
    return arcs


def view(graph, spec):
    """Three lists by vertex: "nodes" (labels), "around" ({neighbour: Edge}) and "measurements"."""
    arcs, use = arcs_of(graph), spec.get("edge_labels", "native")
    nodes = list(graph["nodes"])
    measured = spec.get("node_attributes") and graph.get("node_attributes")
    measurements = list(measured) if measured else [[] for _ in nodes]
    around = [{} for _ in nodes]
    for u, v in dict.fromkeys((min(e[:2]), max(e[:2])) for e in graph.get("edges", [])):
        labels, weights = zip(*(arcs.get(ends, ((), 0)) for ends in [(u, v), (v, u)]), strict=True)
        joint = tuple(sorted({*labels[0], *labels[1]}))
        if not spec.get("direction", True):
            labels = joint, joint
            weights = weights if weights[0] == weights[1] else (sum(weights),) * 2
        if not spec.get("edge_weights"):
            weights = [float(bool(each)) for each in labels]
        if use is False:
            labels = [each and ("",) for each in labels]
        if use is True:
            labels = [("",) if each == joint else each and ("part", *each) for each in labels]
        forth, back = Edge(tuple(labels), *weights), Edge(tuple(labels[::-1]), *weights[::-1])
        if use is True:
            middle = len(nodes)
            nodes.append(("edge", joint))
            measurements.append([0.0] * len(measurements[0]))
            around.append({u: back, v: forth})
            around[u][middle], around[v][middle] = forth, back
        else:
            around[u][v], around[v][u] = forth, back
    return {"nodes": nodes, "around": around, "measurements": measurements}


def neighbours(shown):
    return [set(around) for around in shown["around"]]
