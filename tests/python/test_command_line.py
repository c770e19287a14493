"""python -m graphkin reads files as people save them, and says what it cannot read."""

import gzip
import json

import networkx as nx
import pytest
from graphkin.__main__ import main
from rdkit import Chem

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


SAVED = {
    "plain": CSV,
    "mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r").rstrip(),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "UTF-16 and tabs": CSV.replace(",", "\t").encode("utf-16"),
    "titles": "SMILES export,,,,\nMade on, by, for, at, with, SMILES\n,,,,\n" + CSV + ",,,,\n",
    "spaces": CSV.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "spare columns": CSV.replace("\n", ",,\n"),
    "other name": CSV.replace("SMILES", "canonical_smiles").replace("id,", "ID,"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_as_spreadsheets_save_it(run, corpus, saved):
    assert "2 inserted, 0 replaced, 0 unreadable" in run("import", "a.CSV.gz", SAVED[saved])
    assert summary(corpus) == STORED


def test_a_code_page_is_named_and_not_guessed(run, corpus):
    assert "Line 2 is not utf-8" in run("import", "a.csv", CSV.encode("cp1252"), status=1)
    run("import", "a.csv", None, "--encoding", "cp1252")
    assert summary(corpus) == STORED


@pytest.mark.parametrize(
    ("delimiter", "text", "value", "doubted"),
    [
        (",", "1,194.5", 1194.5, False),
        (";", "-1.194.000,5", -1194000.5, False),
        (";", "1\u00a0194,5", 1194.5, False),
        (";", "1,194", 1.194, False),
        (";", "1.194", 1.194, True),
        (",", "1,194", "1,194", True),
        (",", "1.5E-03", 0.0015, False),
        (",", "1E10", "1E10", False),
        (",", "007", "007", False),
        (",", "1.194.000", "1.194.000", False),
        (",", "12345678901234567890", "12345678901234567890", False),
    ],
)
def test_numbers_in_cells(run, corpus, delimiter, text, value, doubted):
    printed = run("import", "a.csv", f'smiles{delimiter}x\nC{delimiter}"{text}"\n')
    assert [graph["meta"]["x"] for graph in corpus] == [value]
    assert ("line 2: warning" in printed) == doubted


def test_columns_are_named_and_not_guessed(run, corpus):
    table = "key,parent_smiles,salt_smiles,active\nk,CCN,CCN.Cl,1.0\n"
    assert "'parent_smiles', 'salt_smiles'" in run("import", "a.csv", table, status=1)
    assert "--smiles-column" in run("import", "b.csv", "CCO,a\n", status=1)
    flags = ["--smiles-column", "salt_smiles", "--id-column", "key", "--class-column"]
    assert "--class-column names 'x'" in run("import", "a.csv", None, *flags, "x", status=1)
    run("import", "a.csv", None, *flags, "active")
    run("import", "c.csv", "1,5;CCO;x\n", "--smiles-column", "2", "--id-column", "3")
    assert [row[:3] for row in summary(corpus)] == [("k", 4, "1"), ("x", 3, None)]


def test_bad_rows_are_listed_by_line(run, corpus):
    table = 'smiles,id\nCCO,"two\nlines"\nC1,a\n,b\n\nN(C)(C)(C)C,c\nCC,1,2-x\nN,d\nO,"e\nS,f\n'
    assert "nothing was stored" in run("import", "a.csv", table, "--on-error", "fail", status=1)
    printed = run("import", "a.csv")
    assert [n for n in range(12) if f"line {n}: cannot be read" in printed] == [4, 5, 7, 8, 10]
    assert "to line 11" in printed and "2 inserted, 0 replaced, 5 unreadable" in printed
    assert corpus.ids() == ["two\nlines", "d"]


def test_importing_again_replaces_and_repeats_are_kept(run, corpus):
    lines = "CCO\nCCO\nN x\nO x\nS x#2\n"
    assert "line 4: the id 'x' came earlier" in run("import", "a.smi", lines)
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
    assert summary(corpus) == [("phenol", 7, "1", {"mass": 94.11}), ("amine", 3, None, None)]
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


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.smi", None, "No such file"),
        ("a.csv", "", "No graph could be read"),
        ("a.csv", "smiles,name\nC,a\0b\n", "Line 2 holds a NUL"),
        ("a.smi", "ethanol CCO\n", "line 1: cannot be read"),
        ("a.smi", gzip.compress(b"C\n" * 99)[:-9], "cut short"),
        ("a.gxl", GXL[:-9], "not well-formed"),
        ("a.gxl", GXL.replace(">6<", ">six<"), "'six'"),
        ("a.xml", "<svg/>", "<svg>"),
        ("a.graphml", GRAPHML.replace('target="c"', 'target="x"'), "ends at 'x'"),
        ("a.graphml", GRAPHML.replace('id="b"', 'id="a"'), "same id"),
        ("a.graphml", GRAPHML.replace("<edge ", "<hyperedge "), "hyperedges"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_stores_nothing(run, client, corpus, name, content, message):
    assert message in run("import", name, content, status=1)
    assert corpus.name not in [each["name"] for each in client.corpora()]
