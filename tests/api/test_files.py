"""Graphs as XML, gSpan's lines, edge lists and zips, and the files that are not read."""

import gzip
import io
import pickle
import tarfile
import zipfile

import networkx as nx
import pytest

from tests.api.files import FILES, read, refused

CO = {"nodes": ["C", "O"], "edges": [[0, 1]]}


def parts(graph):
    return {key: value for key, value in graph.items() if key not in ("node_ids", "meta")}


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("graphml-keys.graphml", [CO]),
        ("graphml-mixed.graphml", [CO | {"directed": True}]),
        ("graphml-unused-attribute.graphml", [CO]),
        ("gexf.gexf", [CO]),
        ("edge-list.csv", [{"nodes": [""] * 3, "edges": [[0, 1], [1, 2]]}]),
        (
            "gspan.txt",
            [
                {"id": "0", "nodes": ["6", "8"], "edges": [[0, 1, "2"]]},
                {"id": "1", "nodes": ["7"], "edges": []},
            ],
        ),
        ("tu-a-sparse.zip", [{"id": "1", "nodes": ["1", "2"], "edges": [[0, 1]], "class": "6"}]),
        (
            "tu-trailing-empty.zip",
            [
                {"id": "1", "nodes": ["", ""], "edges": [[0, 1]], "class": "0"},
                {"id": "2", "nodes": [], "edges": [], "class": "1"},
            ],
        ),
    ],
)
def test_small_files(server, name, wanted):
    assert list(map(parts, read(server, (FILES / name).read_bytes())[0])) == wanted


def saved(write, graph, **options):
    file = io.BytesIO()
    write(graph, file, **options)
    return file.getvalue()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("write", [nx.write_graphml_xml, nx.write_gexf])
def test_xml_from_networkx_is_the_graph_of_its_json(server, write, directed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 70, seed=1, directed=directed), "é<{}".format)
    for i, (_, has) in enumerate(graph.nodes(data=True)):
        has.update(kind="CNÖ"[i % 3], ring=i % 2 == 0, mass=i / 4, z=i)
    for i, (*_, has) in enumerate(graph.edges(data=True)):
        has.update(order=i % 3, weight=0.5 + i)
    options = {"node_label": "kind,ring", "edge_label": "order", "node_attributes": "mass,z"}
    (wanted,), _ = read(server, nx.node_link_data(graph, edges="links"), **options)
    text = saved(write, graph).decode()
    latin = text.replace("utf-8", "ISO-8859-1", 1).encode("latin-1")
    for body in (text, text.encode("utf-16"), latin, "\r\n" + text.replace("\n", "\r\n")):
        (found,), _ = read(server, body, **options)
        assert (parts(found), found["node_ids"]) == (parts(wanted), wanted["node_ids"])


GRAPHML = """<graphml xmlns:y="y">
<key id="l" for="all" attr.name="label"><default>C</default></key>
<key id="c" for="graph" attr.name="class" attr.type="int"><default>3</default></key>
<key id="e" for="node" attr.name="note"><default/></key>
<graph id="G" edgedefault="undirected">
<edge source="a" target="c" directed="1"/>
<node id="a"/>
<node id="b"><data key="l">N</data><graph><node id="c"/></graph></node>
</graph>
<graph/>
</graphml>"""


def test_graphml_defaults_nesting_and_several_graphs(server):
    (first, second), _ = read(server, GRAPHML)
    assert first == {
        "nodes": ["C", "N", "C"],
        "node_ids": ["a", "b", "c"],
        "edges": [[0, 2, "C"]],
        "directed": True,
        "class": "3",
        "meta": {"label": "C", "name": "G"},
    }
    assert parts(second) == {"nodes": [], "edges": [], "class": "3"}
    assert refused(server, 422, GRAPHML, node_label="note")["code"] == "node_label_needed"
    drawn = '<node id="a"><data key="d"><y:NodeLabel>yEd<y:Model/></y:NodeLabel></data></node>'
    assert read(server, f"<graphml><graph>{drawn}</graph></graphml>")[0][0]["nodes"] == ["yEd"]


GXL = """<?xml version="1.0"?><!DOCTYPE gxl SYSTEM "gxl-1.0.dtd">
<gxl><graph id="test"><attr name="kind"><string>acid</string></attr>
<node id="_1"><attr name="symbol"><string>C  </string></attr><attr name="seq"><int>AVL</int></attr>
<attr name="tags"><set><int>2</int><int>1</int></set></attr>
<attr name="x"><float>0.5</float></attr></node>
<edge from="_1" to="_1" isdirected="true"><attr name="valence"><Integer>2</Integer></attr></edge>
</graph></gxl>"""


def test_gxl(server):
    options = {"node_label": "symbol,tags", "edge_weight": "valence", "node_attributes": "x"}
    (graph,), _ = read(server, GXL, **options, class_column="kind")
    assert parts(graph) == {
        "nodes": ["C,[1,2]"],
        "edges": [[0, 0]],
        "directed": True,
        "edge_weights": [2],
        "node_attributes": [[0.5]],
        "class": "acid",
    }
    assert "AVL" in refused(server, 422, GXL, node_attributes="seq")["detail"]


@pytest.mark.parametrize(
    ("body", "status", "words", "line"),
    [
        (GRAPHML[:-5], 400, "not well-formed", 11),
        ("\n\n" + GRAPHML.replace('target="c"', 'target="x"'), 422, 'ends at "x"', 8),
        (GRAPHML.replace('id="b"', 'id="a"'), 422, "Two vertices", 8),
        (GRAPHML.replace("<edge ", "<hyperedge "), 422, "hyperedges", 6),
        (GRAPHML.replace(' source="a"', ""), 422, 'no "source"', 6),
        ('<!DOCTYPE graphml [<!ENTITY a "b">]>' + GRAPHML, 400, "entities are not read", 1),
        ('<!DOCTYPE graphml [<!ENTITY a SYSTEM "a.txt">]>' + GRAPHML, 400, "entities are not", 1),
        ("<graphml>" + "<a>" * 200, 400, "nested", 1),
        ("<graphml/>", 400, "holds no graph", None),
        ("t # 0\nv 0 C\n\nt # 1\nv 0 C\ne 0 1\n", 422, 'ends at "1"', 6),
        ("t # 0\nv 0 C\nv 0 N\n", 422, "Two vertices", 3),
        ("t # 0\nv 0 C\nx 1\n", 422, "t, v or e", 3),
        ("source,target\na,b\n\nc,\n", 422, "lacks an end", 4),
        ("source,target\na,b,c\n", 422, "3 cells", 2),
        ("source,target\na,b\né,c\n".encode("cp1252"), 400, "not UTF-8", 3),
    ],
    ids=range(15),
)
def test_a_broken_file_says_where(server, body, status, words, line):
    problem = refused(server, status, body)
    assert words in problem["detail"] and problem.get("line") == line


def test_gspan_with_ids_and_further_words(server):
    (graph,), warnings = read(server, "% note\nt # 7 * 12\nv 1 C 1\nv 2 O 1\ne 2 1\nt # -1\n")
    assert graph == CO | {
        "id": "7",
        "node_ids": ["1", "2"],
        "edges": [[1, 0]],
        "meta": {"t": "* 12"},
    }
    assert "words after a vertex's label" in warnings


PATH = {"nodes": [""] * 3, "edges": [[0, 1], [1, 2]]}
WEIGHED = PATH | {"edge_weights": [0.5, 2]}


@pytest.mark.parametrize(
    ("body", "options", "wanted"),
    [
        (saved(nx.write_edgelist, nx.path_graph(3)), {}, PATH),
        ("% konect\n5\t7\t0.5\n7\t9\t2\n", {}, WEIGHED),
        ("5,7,0.5\n7,9,2\n", {}, WEIGHED),
        ("# Directed graph (SNAP)\n0 1\n1 2\n", {}, PATH | {"directed": True}),
        ("a b\nb c\n", {"format": "arcs"}, PATH | {"directed": True}),
        ("a b\nb c\n", {"format": "edges", "node_label": "id"}, PATH | {"nodes": list("abc")}),
        ("Roads\nkm;to;from\n0,5;#b;a\n2;c;#b\n", {"edge_weight": "km"}, WEIGHED),
        (
            'Source,Target,Type,Id,Label,Weight\n"a, x",b,Directed,0,p,0.5\nb,c,Directed,1,,2\n',
            {},
            WEIGHED | {"edges": [[0, 1, "p"], [1, 2]], "directed": True},
        ),
    ],
    ids=range(8),
)
def test_edge_lists(server, body, options, wanted):
    assert list(map(parts, read(server, body, **options)[0])) == [wanted]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def ogb(**changes):
    files = {"num-node-list": "2\n3\n", "num-edge-list": "1\n1\n", "edge": "0,1\n2,0\n"}
    files |= {"node-feat": "5,0\n7,0\n5,0\n5,1\n6,0\n", "edge-feat": "0,1\n1,0\n"}
    files |= {"graph-label": "1\n0\n"} | {name.replace("_", "-"): v for name, v in changes.items()}
    return zipped(
        {f"hiv/raw/{name}.csv.gz": gzip.compress(text.encode()) for name, text in files.items()}
    )


def test_ogb(server):
    assert read(server, ogb())[0] == [
        {"id": "0", "nodes": ["5,0", "7,0"], "edges": [[0, 1, "0,1"]], "class": "1"},
        {"id": "1", "nodes": ["5,0", "5,1", "6,0"], "edges": [[2, 0, "1,0"]], "class": "0"},
    ]
    graphs, _ = read(
        server, ogb(node_feat="0.5\n" * 5, edge_feat="0.5\n3\n", graph_label=",1.0\n0,\n")
    )
    assert graphs[0] == {
        "id": "0",
        "nodes": ["", ""],
        "edges": [[0, 1]],
        "edge_weights": [0.5],
        "node_attributes": [[0.5], [0.5]],
        "meta": {"y": [None, 1]},
    }
    assert read(server, ogb(), node_attributes="node_feat")[0][0]["node_attributes"] == [
        [5, 0],
        [7, 0],
    ]
    assert refused(server, 422, ogb(edge="0,1\n3,0\n"))["line"] == 2
    assert "Expected 5 lines" in refused(server, 422, ogb(node_feat="1\n"))["detail"]


def test_gzip_inside_a_zip_counts_towards_the_limit(start_server):
    server = start_server("--max-body", "1M")
    assert refused(server, 413, ogb(edge="\n" * (2 << 20)))["code"] == "body_too_large"


def tarred():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.add(FILES / "gspan.txt", "gspan.txt")
    return out.getvalue()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        *(
            ((FILES / name).read_bytes(), words)
            for name, words in {
                "gml.gml": "a GML file",
                "dot.dot": "a DOT file",
                "graph6.g6": "a graph6 file",
                "mol2-pdb.mol2": "a MOL2 file",
                "gxl-collection/train.cxl": "collection of GXL",
                "txt-read-as-smiles.txt": "?format=edges",
            }.items()
        ),
        ("B C\nC N\nN B\n", "?format=edges"),
        ("0 1 1 0\n1 0 0 1\n", "cannot be told"),
        ("HEADER    FROM A TO B\nATOM      1  N   GLY A   1\n", "a PDB file"),
        ('<?xml version="1.0"?><svg/>', "XML, but not GraphML"),
        (zipped({"xl/workbook.xml": ""}), "Excel"),
        (pickle.dumps([1]), "pickle"),
        (tarred(), "a tar archive"),
    ],
    ids=range(13),
)
def test_a_file_that_is_not_read_is_named(server, body, words):
    assert words in refused(server, 400, body, on_error="skip")["detail"]


def test_an_unknown_format_lists_the_known_ones(server):
    assert '"gspan"' in refused(server, 422, "C\n", format="mol")["detail"]
