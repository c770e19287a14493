"""JSON that is read without a tree gives what the general reader gives, down to its failures."""

import json
import random

import pytest

LABELS = ['"C"', '"a b"', '" "', '""', "0", "7", "123456789"]
ODD_VALUES = ["01", "-1", "1.0", "1e2", "4294967296", "9", "null", "[1]", "", "1 1", '"0"']
ODD_VALUES += ['"é"', r'"a\"b"', r'"\u0043"', '"\t"', f'"{"x" * 63}"', f'"{"x" * 64}"']


def random_members(rng):
    """The text between a graph's braces. About half have something out of the ordinary."""

    def value(usual):
        return rng.choice(ODD_VALUES) if rng.random() < 0.06 else str(rng.choice(usual))

    count, comma = rng.randint(1, 4), rng.choice([",", ", ", " , "])
    nodes = comma.join(value(LABELS) for _ in range(count))
    edge = [range(count), range(count), LABELS, LABELS]
    sizes = rng.choices([1, 2, 3, 4], [1, 30, 30, 1], k=rng.randrange(4))
    edges = comma.join(f"[{comma.join(map(value, edge[:size]))}]" for size in sizes)
    return f'"nodes": [{nodes}]{comma}"edges":[{edges}]'


@pytest.mark.parametrize("query", ["", "?node_label=degree", "?edge_label=none&direction=ignore"])
def test_the_shortcut_changes_nothing(server, query):
    def read(members, blank):
        text = "".join(f"{{{each}{blank}}}\n" for each in members).encode()
        path = f"/v1/corpora/c/convert{query or '?'}&on_error=skip"
        return server.send("POST", path, text).text

    rng = random.Random(0)
    members = [random_members(rng) for _ in range(600)]
    quick = read(members, " ")
    assert quick == read(members, "\t")  # the shortcut takes no tab
    assert 200 < len(json.loads(quick)["graphs"]) < 550
