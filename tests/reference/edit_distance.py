"""The edit distance by trying every mapping, and edit paths by making their edits."""

import itertools

from tests.reference.graphs import PLAIN, view

UNIT_COSTS = {"vertex_cost": 1, "vertex_label_cost": 1, "edge_cost": 1, "edge_label_cost": 1}


def types_of(graph):
    """{(u, v): the edge's type seen from u}, with both ways round."""
    around = view(graph, {})["around"]
    return {(u, v): edge.type for u, near in enumerate(around) for v, edge in near.items()}


def partial_mappings(size, other_size):
    """Every way to keep some of the vertices, as {vertex: its image}."""
    for count in range(min(size, other_size) + 1):
        for kept in itertools.combinations(range(size), count):
            for images in itertools.permutations(range(other_size), count):
                yield dict(zip(kept, images, strict=True))


def distance(a, b, costs=UNIT_COSTS):
    had, wanted = types_of(a), types_of(b)
    own = [(u, v) for u, v in had if u <= v]
    edge_count = len(own) + sum(u <= v for u, v in wanted)
    retyping = min(costs["edge_label_cost"], 2 * costs["edge_cost"])

    def cost(image):
        kept = [(had[u, v], wanted.get((image.get(u), image.get(v)))) for u, v in own]
        kept = [(old, new) for old, new in kept if new is not None]
        relabeled = sum(a["nodes"][u] != b["nodes"][v] for u, v in image.items())
        return (
            costs["vertex_cost"] * (len(a["nodes"]) + len(b["nodes"]) - 2 * len(image))
            + costs["vertex_label_cost"] * relabeled
            + costs["edge_cost"] * (edge_count - 2 * len(kept))
            + retyping * sum(old != new for old, new in kept)
        )

    return min(map(cost, partial_mappings(len(a["nodes"]), len(b["nodes"]))))


def path_cost(path, costs=UNIT_COSTS):
    def cost(step):
        verb, noun = step["op"].split("_")
        return costs[f"{noun}_label_cost" if verb == "relabel" else f"{noun}_cost"]

    return sum(map(cost, path))


def type_in(step, key):
    if key not in step:
        return PLAIN
    arcs = step[key] if isinstance(step[key], list) else [step[key]] * 2
    return tuple(() if label is None else (label,) for label in arcs)


def edited(graph, mapping, path):
    """The graph after the edits, with its vertices under their names in the other graph."""
    labels, edges = dict(enumerate(graph["nodes"])), types_of(graph)
    name_of = {v: ("new", v) if u is None else u for u, v in mapping if v is not None}
    for step in path:
        of_edge = step["op"].endswith("_edge")
        if of_edge and "a" in step:
            u, v = step["a"]
            assert edges.pop((u, v)) == type_in(step, "from")
            edges.pop((v, u), None)
        if of_edge and "b" in step:
            u, v = (name_of[end] for end in step["b"])
            assert {u, v} <= labels.keys() and (u, v) not in edges
            assert step.get("a", [u, v]) == [u, v]
            edges[u, v], edges[v, u] = type_in(step, "to"), type_in(step, "to")[::-1]
        if not of_edge and "from" in step:
            assert labels.pop(step["a"]) == step["from"]
            assert "to" in step or not any(step["a"] in edge for edge in edges)
        if not of_edge and "to" in step:
            labels[name_of[step["b"]]] = step["to"]
    other = {name: v for v, name in name_of.items()}
    return (
        {other[u]: label for u, label in labels.items()},
        {(other[u], other[v]): kind for (u, v), kind in edges.items()},
    )


def turns_into(a, b, explained):
    """Whether the `edit_distance` of an explanation does what it says."""
    result = edited(a, explained["mapping"], explained["path"])
    return result == (dict(enumerate(b["nodes"])), types_of(b))
