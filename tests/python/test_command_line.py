"""python -m graphkin takes files and folders to the server, and says what cannot be read."""

import csv
import gzip
import json
import shutil

import networkx as nx
import pytest
from graphkin.__main__ import main
from rdkit import Chem

from tests.harness import ROOT

FILES = ROOT / "tests/files"

CSV = "id,SMILES,class,mass,note\n007,CCO,safe,46.07,café\nb,c1ccccc1,toxic,78,\n"
STORED = [
    ("007", 3, "safe", {"smiles": "CCO", "mass": 46.07, "note": "café"}),
    ("b", 6, "toxic", {"smiles": "c1ccccc1", "mass": 78}),
]
GXL = """<?xml version="1.0"?><!DOCTYPE gxl SYSTEM "gxl-1.0.dtd">
<gxl><graph id="test" edgemode="undirected"><attr name="kind"><string>acid</string></attr>
<node id="_1"><attr name="symbol"><string>C  </string></attr>
<attr name="z"><int>6</int></attr></node>
<node id="_2"><attr name="symbol"><string>O</string></attr><attr name="z"><int>8</int></attr></node>
<edge from="_1" to="_2"><attr name="valence"><int>2</int></attr></edge></graph></gxl>"""
GRAPHML = """<graphml><key id="d" for="node" attr.name="label"><default>C</default></key>
<graph edgedefault="undirected"><node id="a"/><node id="b"><data key="d">N</data>
<graph edgedefault="undirected"><node id="c"/></graph></node><edge source="a" target="c"/></graph>
<graph edgedefault="undirected"><node id="a"/></graph></graphml>"""


@pytest.fixture
def run(server, corpus, tmp_path, capsys, monkeypatch):
    """run(command, file or query, content, *flags) gives what was printed."""
    monkeypatch.chdir(tmp_path)

    def command(verb, name, content=None, *flags, status=0):
        if content is not None:
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        returned = main([verb, name, "--corpus", corpus.name, "--url", server.url, *flags])
        printed = capsys.readouterr()
        assert returned == status, printed
        return printed.out + printed.err

    return command


def summary(corpus):
    return [(g["id"], len(g["nodes"]), g.get("class"), g.get("meta")) for g in corpus]


def molfile(text, title="", **options):
    mol = Chem.AddHs(Chem.MolFromSmiles(text))
    mol.SetProp("_Name", title)
    return Chem.MolToMolBlock(mol, **options)


def test_a_code_page_is_named_and_not_guessed(run, corpus):
    printed = run("import", "a.csv.gz", CSV.encode("cp1252"), "--on-error", "fail", status=1)
    assert "line 2: The text is not UTF-8. Give --encoding" in printed
    run("import", "a.csv.gz", None, "--encoding", "cp1252")
    assert summary(corpus) == STORED


def test_columns_are_named_and_not_guessed(run, corpus):
    table = "key,parent_smiles,salt_smiles,active\nk,CCN,CCN.Cl,1.0\n"
    assert '"parent_smiles", "salt_smiles"' in run("import", "a.csv", table, status=1)
    assert "--smiles-column" in run("import", "b.csv", "CCO,a\n", status=1)
    flags = ["--smiles-column", "salt_smiles", "--id-column", "key", "--class-column"]
    assert "--class-column x names no" in run("import", "a.csv", None, *flags, "x", status=1)
    run("import", "a.csv", None, *flags, "active")
    run("import", "c.csv", "1,5;CCO;x\n", "--smiles-column", "2", "--id-column", "3")
    assert [row[:3] for row in summary(corpus)] == [("k", 4, "1"), ("x", 3, None)]


def test_bad_rows_are_listed_by_line(run, corpus):
    table = 'smiles,id\nCCO,"two\nlines"\nC1,a\n,b\n\nc1cccc1,c\nCC,1,2-x\nN,d\n'
    assert "a.csv: line 4" in run("import", "a.csv", table, "--on-error", "fail", status=1)
    printed = run("import", "a.csv")
    assert [n for n in range(12) if f"line {n}: cannot be read" in printed] == [4, 5, 7, 8]
    assert "2 inserted, 0 replaced, 4 unreadable" in printed
    assert corpus.ids() == ["two\nlines", "d"]
    assert "No graph could be read" in run("import", "b.smi", "C1\n", status=1)


def test_importing_again_replaces_and_repeats_are_kept(run, corpus):
    lines = "CCO\nCCO\nN x\nO x\nS x#2\n"
    assert "ids came again" in run("import", "a.smi", lines)
    assert "1 inserted, 5 replaced" in run("import", "a.smi", "P\n" + lines)
    assert [g["meta"]["smiles"] for g in corpus] == ["CCO", "CCO", "N", "O", "S", "P"]


@pytest.mark.parametrize(
    "text",
    [
        "CCO ethyl alcohol\n\nN smiles\n",
        "# a comment\r\nCCO\tethyl alcohol\t46\r\n  N \t smiles",
        "SMILES Name\nCCO ethyl alcohol\nN smiles\n",
        "name\tsmiles\nethyl alcohol\tCCO\nsmiles\tN\n",
        "CCO |$;;x$| ethyl alcohol\nN   smiles\n",
    ],
)
def test_smi_files(run, corpus, text):
    assert "0 unreadable" in run("import", "a.smi", text)
    assert [row[:2] for row in summary(corpus)] == [("ethyl alcohol", 3), ("smiles", 1)]


def test_sd_files_and_molfiles(run, corpus):
    first = molfile("Oc1ccccc1", "phenol") + "> <Active>\n1\n\n> <mass>\n94.11\n\n$$$$\n"
    broken = molfile("CC").replace(" C ", " ? ").replace("  8  7", " 99  7") + "$$$$\n"
    last = "\n" + molfile("CCN", forceV3000=True) + "> <ID>\namine\n"
    printed = run("import", "a.sdf.gz", first + broken + last, "--class-column", "active")
    assert f"line {first.count(chr(10)) + 1}: cannot be read" in printed
    assert summary(corpus) == [
        ("phenol", 7, "1", {"smiles": "Oc1ccccc1", "mass": 94.11}),
        ("amine", 3, None, {"smiles": "CCN"}),
    ]
    run("import", "b.mol", molfile("O", "water").replace("\n", "\r\n").rstrip())
    assert corpus.get("water")["nodes"] == ["O"]
    assert "no $$$$" in run("import", "c.mol", molfile("O") + molfile("N"), status=1)
    kernel = '{"name": "mdks", "edge_labels": true}'
    found = json.loads(run("search", "C1=CC=CC=C1O", None, "--json", "--kernel", kernel))
    assert (found["hits"][0]["id"], found["hits"][0]["distance"]) == ("phenol", 0)


def test_gxl(run, corpus):
    assert "--node-label symbol" in run("import", "a.gxl", GXL, status=1)
    flags = ["--node-label", "symbol,z", "--edge-label", "valence", "--class-column", "kind"]
    run("import", "a.gxl", None, *flags)
    directed = GXL.replace(' edgemode="undirected"', "")
    assert "--direction ignore" in run(
        "import", "b.gxl.gz", directed, "--direction", "refuse", status=1
    )
    run("import", "b.gxl.gz", None, "--direction", "ignore")
    assert [(g["id"], g["nodes"], g["edges"], g.get("class")) for g in corpus] == [
        ("a", ["C,6", "O,8"], [[0, 1, "2"]], "acid"),
        ("b", ["C,6", "O,8"], [[0, 1, "2"]], None),
    ]


def test_graphml_with_defaults_nesting_and_several_graphs(run, corpus):
    run("import", "a.graphml", GRAPHML)
    assert [(g["id"], g["nodes"], g["edges"]) for g in corpus] == [
        ("a/1", ["C", "N", "C"], [[0, 2]]),
        ("a/2", ["C"], []),
    ]
    assert "meta" not in corpus.get("a/2")
    club = "\n".join(nx.generate_graphml(nx.karate_club_graph()))
    run("import", "club.xml.gz", club, "--node-label", "club")
    assert corpus.get("club")["nodes"].count("Officer") == 17
    assert len(corpus.get("club")["edges"]) == 78
    assert run("search", "club.xml.gz").splitlines()[1].split() == ["club", "club", "1", "0"]


def test_the_servers_formats_pass_through(run, corpus):
    lines = '{"id": "a", "nodes": ["C"]}\n{"nodes": 1}\n{"id": "b", "nodes": ["N"]}\n'
    assert "line 2" in run("import", "a.jsonl.gz", lines, status=1)
    printed = run("import", "a.jsonl.gz", None, "--on-error", "skip")
    assert "line 2: cannot be read" in printed and "2 inserted, 0 replaced, 1 unreadable" in printed
    for name, content, wanted in [
        ("q.jsonl", '{"nodes": ["N"]}\n{"nodes": ["C"]}', ["b", "a"]),
        ("q.json", '\ufeff{"graphs": [\n{"nodes": ["N"]}]}', ["b"]),
        ("q.smi", "C\nN\n", ["a", "b"]),
        ("--id=a", None, ["b"]),
    ]:
        printed = run("search", name, content, "-k", "1", "--json")
        assert [json.loads(line)["hits"][0]["id"] for line in printed.splitlines()] == wanted


def test_ids_stay_apart_from_file_to_file(run, corpus, server, tmp_path):
    (tmp_path / "a.smi").write_text("C 1\nN 2\n")
    (tmp_path / "b.smi").write_text("O 1\n")
    for _ in range(2):
        assert not main(["import", "a.smi", "b.smi", "--corpus", corpus.name, "--url", server.url])
        assert [(g["id"], g["nodes"]) for g in corpus] == [
            ("1", ["C"]),
            ("2", ["N"]),
            ("1#2", ["O"]),
        ]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("gml.gml", [("gml", ["C", "C", "O"], 2, None)]),
        ("dot.dot", [("dot", ["C", "O"], 1, None)]),
        ("graph6.g6", [("graph6/1", [""] * 3, 3, None), ("graph6/2", [""] * 3, 2, None)]),
        ("mol2-pdb.mol2", [("co", ["C", "O"], 1, None)]),
        ("edge-list.csv", [("auto-1", [""] * 3, 2, None)]),
        ("dataset-folder/T", [("1", ["", ""], 1, "1")]),
        ("gxl-collection", [("g1", ["", ""], 1, "a"), ("g2", ["", ""], 1, "i")]),
        ("gxl-collection/train.cxl", [("g1", ["", ""], 1, "a"), ("g2", ["", ""], 1, "i")]),
    ],
)
def test_files_and_folders(run, corpus, name, wanted):
    assert "warning" not in run("import", str(FILES / name))
    assert [(g["id"], g["nodes"], len(g["edges"]), g.get("class")) for g in corpus] == wanted


def test_a_folder_of_several_formats(run, corpus, tmp_path):
    folder = tmp_path / "mixed"
    folder.mkdir()
    shutil.copy(FILES / "edge-list.csv", folder)
    (folder / "README").write_text("These are ours.")
    (folder / "broken.mol").write_text(molfile("C").replace("  5  4", " 99  4"))
    (folder / "glycine.pdb").write_text(Chem.MolToPDBBlock(Chem.MolFromSequence("G")))
    (folder / "flow.gv").write_text(
        'digraph { node [label=x]; a [label="y z"]; a -> b [weight=2] }'
    )
    printed = run("import", "mixed")
    assert "such as README" in printed and "3 inserted, 0 replaced, 1 unreadable" in printed
    assert corpus.ids() == ["edge-list", "flow", "glycine"]
    flow = corpus.get("flow")
    assert (flow["nodes"], flow["directed"], flow["edge_weights"]) == (["y z", "x"], True, [2])
    assert corpus.get("glycine")["meta"] == {"smiles": "NCC(=O)O"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.smi", None, "No such file"),
        ("a.csv", "", "empty"),
        ("a.smi", "ethanol CCO\n", "line 1: No graph could be read"),
        ("a.txt", "A B\nB C\nC D\nD A\n", "--format edges"),
        ("a.gxl", GXL[:-9], "not well-formed"),
        ("a.gml", "graph [ node [", "NetworkX cannot read"),
        ("a.g6", gzip.compress(b"Bw\n" * 99)[:-9], "cut short"),
        ("a.dot", "graph { subgraph s { a -- b } }", "subgraphs"),
        ("a.mol2", "@<TRIPOS>MOLECULE\nx\n", "RDKit cannot read"),
        ("a.cxl", '<c><print file="../x.gxl"/></c>', "outside"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_stores_nothing(run, client, corpus, name, content, message):
    assert message in run("import", name, content, status=1)
    assert corpus.name not in [each["name"] for each in client.corpora()]


def test_screening_and_tables(run, corpus, tmp_path):
    def written(*command):
        run(*command, "--fields", "meta.smiles", "--csv", "out.csv")
        return [
            row[:2] + row[4:] for row in csv.reader((tmp_path / "out.csv").read_text().splitlines())
        ]

    run("import", "library.smi", "CCO ethanol\nOCC again\nCCCN amine\nc1ccccc1 benzene\n")
    (tmp_path / "q.smi").write_text("CCN first\nCCO second\n")
    search = "search", "q.smi", None, "--kernel", "ged", "--combine", "max", "--max-distance", "2"
    printed = run(*search, "--offset", "1").splitlines()[1:]
    assert [line.split()[:2] for line in printed] == [["second", "again"], ["first", "amine"]]
    assert [row[:2] + row[3:] for row in written(*search)] == [
        ["query", "query_id", "smiles"],
        ["1", "second", "CCO"],
        ["1", "second", "CCO"],
        ["0", "first", "CCCN"],
    ]
    assert written("pairs", "--kernel=ged", None, "--max-distance", "0") == [
        ["a", "b", "a.smiles", "b.smiles"],
        ["ethanol", "again", "CCO", "CCO"],
    ]
    assert written("list", '--filter={"vertices": 4}', None) == [
        ["id", "smiles"],
        ["amine", "CCCN"],
    ]
    assert "amine" in run("search", "--id=amine", None, "--include-self").splitlines()[1].split()[1]
    assert "--csv" in run(*search, "--fields", "class", status=1)
