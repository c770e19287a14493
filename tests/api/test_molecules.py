"""Molecules as SMILES, molfiles, tables and SD files, against RDKit's own Python package."""

import csv
import gzip
import json

import pytest
from rdkit import Chem

from tests.api.files import FILES, read, refused
from tests.harness import ROOT

with (ROOT / "server/dashboard/sample.csv").open() as sample:
    SAMPLE = [row["smiles"] for row in csv.DictReader(sample)]
AWKWARD = [
    *("C1=CC=CC=C1", "c1ccc2[nH]ccc2c1", "O=C1C=CNC=C1", "C1=CC=CC=CC=C1", "C1=CC2=CC=CC=CC2=C1"),
    *("[2H]OC(=O)C#N", "[H]/N=C(/C)c1ccccc1", "*c1ccccc1", "[Cl].CCN", "N->[Pt]", "[Mo]$[Mo]"),
]


def plain_graph(text):
    """Heavy atoms by element and bonds by type, as stored uncharged molecules have them."""
    mol = Chem.MolFromSmiles(text)
    heavy = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetAtomicNum() != 1]
    bonds = [(b.GetBeginAtomIdx(), b.GetEndAtomIdx(), b.GetBondType().name) for b in mol.GetBonds()]
    return {
        "nodes": [mol.GetAtomWithIdx(i).GetSymbol() for i in heavy],
        "edges": [
            [heavy.index(u), heavy.index(v), kind.lower()]
            for u, v, kind in bonds
            if u in heavy and v in heavy
        ],
    }


def molfile(text, title="", **options):
    mol = Chem.AddHs(Chem.MolFromSmiles(text))
    mol.SetProp("_Name", title)
    return Chem.MolToMolBlock(mol, **options)


def summary(graphs):
    return [(g["id"], g.get("class"), g["meta"]) for g in graphs]


def test_an_uncharged_molecule_is_its_heavy_atoms(server):
    texts = [text for text in SAMPLE + AWKWARD if "+" not in text]
    graphs, warnings = read(server, [{"smiles": text} for text in texts])
    assert not warnings
    for text, graph in zip(texts, graphs, strict=True):
        assert Chem.CanonSmiles(graph.pop("meta")["smiles"]) == Chem.CanonSmiles(text)
        assert graph == plain_graph(text), text


def test_charges_are_part_of_the_labels(server):
    (graph,), _ = read(server, {"smiles": "[Fe+2].[O-2].C[NH3+].CN(=O)=O"})
    assert graph["nodes"] == ["Fe+2", "O-2", "C", "N+", "C", "N+", "O-", "O"]


@pytest.mark.parametrize(
    "isomers", [("N[C@@H](C)C(=O)O", "N[C@H](C)C(=O)O"), ("C/C=C/CO", "C/C=C\\CO")]
)
def test_the_canonical_smiles_tells_stereoisomers_apart(server, isomers):
    found = []
    for text in isomers:
        forms = [
            {"smiles": text},
            {"smiles": Chem.MolToSmiles(Chem.MolFromSmiles(text), rootedAtAtom=2)},
        ]
        forms += [{"molfile": molfile(text)}, {"molfile": molfile(text, forceV3000=True)}]
        forms += [{"molfile": molfile(text).replace("2D", "3D").lstrip("\n")}]
        (canonical,) = {graph["meta"]["smiles"] for graph in read(server, forms)[0]}
        found.append(Chem.CanonSmiles(canonical))
    assert found == [Chem.CanonSmiles(text) for text in isomers]


def test_a_molecule_is_stored_found_and_exported(server):
    sent = {"id": "a", "smiles": "OC(=O)c1ccccc1", "class": 1, "meta": {"smiles": "?"}, "mass": 122}
    corpus = server.load("molecules", [sent, {"molfile": molfile("CC[O-]")}])
    (hit,) = server.post(f"{corpus}/search", {"query": {"smiles": "c1ccccc1C(O)=O"}, "k": 1})[
        "hits"
    ]
    assert (hit["id"], hit["class"], hit["distance"]) == ("a", "1", 0)
    assert hit["meta"] == {"smiles": "O=C(O)c1ccccc1", "original_smiles": "?", "mass": 122}
    copy = server.load("copy", server.send("GET", f"{corpus}/export").content)
    assert server.get(copy)["digest"] == server.get(corpus)["digest"]
    assert server.call("PUT", f"{corpus}/graphs/water", molfile("O"))["id"] == "water"

    for query, hinted in (("CC(=O)O", True), ("aspirin", False)):
        problem = server.problem(404, "POST", f"{corpus}/search", {"query": query})
        assert ('{"smiles"' in problem["detail"]) == hinted


@pytest.mark.parametrize(
    ("graph", "status", "words"),
    [
        *(({"smiles": text}, 422, "syntax") for text in ("CC\nO", "CC O", "CCé", "C1", "C(")),
        ({"smiles": " "}, 422, "empty"),
        ({"smiles": "c1ccnc1"}, 422, "Kekulé"),
        ({"smiles": 5}, 422, "a string"),
        ({"smiles": "C", "directed": True}, 422, "no direction"),
        ({"molfile": "CCO"}, 422, "molfile cannot be read"),
        ({"smiles": "C" * 100_001}, 413, "bytes of SMILES"),
        ({"smiles": "C" * 8193}, 413, "atoms"),
        ({"smiles": "C1CC1" * 501}, 413, "500 rings"),
        ({"smiles": "C1CC1" * 200 + "C" * 7592}, 413, "149 rings"),
        (
            {"molfile": molfile("C", forceV3000=True).replace("COUNTS 5", "COUNTS 2000000000")},
            413,
            "atoms",
        ),
    ],
    ids=range(15),
)
def test_what_is_no_molecule_is_refused(server, graph, status, words):
    assert words in refused(server, status, graph)["detail"]


def test_the_largest_molecules_are_read(server):
    (chain, ring), warnings = read(server, [{"smiles": "C" * 1000}, {"smiles": f"C1{'C' * 8191}1"}])
    assert chain["meta"] == {"smiles": "C" * 1000}
    assert len(ring["edges"]) == 8192 and "no canonical SMILES (1 molecule)" in warnings


def test_an_unusual_valence_is_stored_with_a_warning(server):
    graphs, warnings = read(server, (FILES / "valence-refused.smi").read_bytes())
    assert [graph["id"] for graph in graphs] == ["isocyanide", "iminium", "ethanol"]
    assert "unusual valence (2 molecules" in warnings


def test_a_query_is_warned_of_its_valence_alone(server):
    pair = {"a": {"smiles": "N(C)(C)(C)(C)C"}, "b": {"smiles": "C" * 1001}, "kernel": "wl"}
    [warning] = server.post("/v1/compare", pair)["warnings"]
    assert 'unusual valence (1 molecule: "CN(C)(C)(C)C")' in warning


CSV = "id,SMILES,class,mass,note\n007,CCO,safe,46.07,café\nb,c1ccccc1,toxic,78,\n"
SAVED = {
    "plain": CSV,
    "gzip": gzip.compress(CSV.encode(), mtime=0),
    "mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r").rstrip(),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "UTF-16 and tabs": CSV.replace(",", "\t").encode("utf-16"),
    "big-endian and bars": ("\ufeff" + CSV.replace(",", "|")).encode("utf-16-be"),
    "titles": "SMILES export,,,,\nMade on, by, for, at, with, SMILES\n,,,,\n" + CSV + ",,,,\n",
    "spaces": CSV.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "spare columns": CSV.replace("\n", ",,\n"),
    "other name": CSV.replace("SMILES", "canonical_smiles").replace("id,", "ID,"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_as_spreadsheets_save_it(server, saved):
    graphs, warnings = read(server, SAVED[saved])
    assert summary(graphs) == [
        ("007", "safe", {"smiles": "CCO", "mass": 46.07, "note": "café"}),
        ("b", "toxic", {"smiles": "c1ccccc1", "mass": 78}),
    ]
    assert "left out (2 lines)" in warnings if saved == "titles" else not warnings


@pytest.mark.parametrize(
    ("delimiter", "text", "value", "doubted"),
    [
        (",", "1,194.5", 1194.5, False),
        (";", "-1.194.000,5", -1194000.5, False),
        (";", "1\u00a0194,5", 1194.5, False),
        (";", "1,194", 1.194, False),
        (";", "1.194", 1.194, True),
        (",", "1.194", 1.194, False),
        (",", "1,194", "1,194", True),
        (",", "1.194.000", "1.194.000", True),
        (",", "1.5E-03", 0.0015, False),
        (",", "-.5", -0.5, False),
        (",", "1e-05", 1e-05, False),
        *((",", code, code, False) for code in ("1E10", "007", "1" * 20, "1.5e999", "-", "1.2.3")),
    ],
)
def test_numbers_in_cells(server, delimiter, text, value, doubted):
    (graph,), warnings = read(server, f'smiles{delimiter}x\nC{delimiter}"{text}"\n')
    assert (graph["meta"]["x"], "two ways" in warnings) == (value, doubted)


def test_missing_values_are_no_class(server):
    graphs, warnings = read(server, (FILES / "missing-values.csv").read_bytes())
    assert [graph.get("class") for graph in graphs] == ["1", "0", None] * 3
    assert '3 cells: "class"' in warnings


def test_a_quote_joins_lines_only_if_they_are_not_rows(server):
    graphs, warnings = read(server, (FILES / "stray-quote.tsv").read_bytes())
    assert [graph["meta"]["name"] for graph in graphs] == ['"crude', "pure", 'vial 2"']
    assert '"line 2"' in warnings
    graphs, warnings = read(server, 'smiles,note\nC,"two\r\n""lines"", really"\nN,"open\n')
    assert [graph["meta"]["note"] for graph in graphs] == ['two\r\n"lines", really', '"open']
    assert 'over them (1 row: "line 2")' in warnings and 'text (1 row: "line 4")' in warnings


def test_columns_are_named_and_not_guessed(server):
    table = "key,parent_smiles,salt_smiles,active\nk,CCN,CCN.Cl,1.0\n"
    assert '"parent_smiles", "salt_smiles"' in refused(server, 422, table)["detail"]
    named = {"smiles_column": "salt_smiles", "id_column": "KEY", "class_column": "active"}
    assert summary(read(server, table, **named)[0]) == [
        ("k", "1", {"smiles": "CCN.Cl", "parent_smiles": "CCN"})
    ]
    for option in named:
        assert refused(server, 422, table, **named | {option: "x"})["code"] == "column_needed"
    assert summary(read(server, "1,5;CCO;x\n", smiles_column=2, id_column=3)[0]) == [
        ("x", None, {"smiles": "CCO", "1": 1.5})
    ]


@pytest.mark.parametrize(
    "text",
    [
        "[Na+] sodium ion\n\nN smiles\n",
        "# a comment\r\n[Na+]\tsodium ion\t23\r\n  N \t smiles",
        "SMILES Name\n[Na+] sodium ion\nN smiles\n",
        "smiles\n[Na+] sodium ion\nN smiles\n",
        "name\tsmiles\nsodium ion\t[Na+]\nsmiles\tN\n",
        "[Na+] |$x$| sodium ion\nN   smiles\n",
    ],
)
def test_smi_files(server, text):
    graphs, _ = read(server, text)
    assert [(g["id"], g["nodes"]) for g in graphs] == [("sodium ion", ["Na+"]), ("smiles", ["N"])]


def test_a_file_sent_again_replaces_and_repeats_are_kept(server):
    lines = "CCO\nCCO\nN x\nO x\nS x#2\n"
    first = server.post("/v1/corpora/again/graphs", lines)
    assert first["ids"][1:] == [first["ids"][0] + "#2", "x", "x#2", "x#2#2"]
    second = server.post("/v1/corpora/again/graphs", "P\n" + lines)
    assert (second["inserted"], second["ids"][1:]) == (1, first["ids"])


def test_a_long_file_keeps_its_order_and_its_lines(server):
    rows = [f"{'C' * (1 + i % 9)},{i}" for i in range(20_000)]
    rows[12_345] = "C(,bad"
    body = "\r\n".join(["smiles,id", *rows])
    assert refused(server, 422, body)["line"] == 12_347
    reply = server.post("/v1/corpora/long/graphs?on_error=skip", body)
    assert reply["ids"] == [str(i) for i in range(20_000) if i != 12_345]


def test_line_breaks_that_curl_dropped_are_noticed(server):
    assert "--data-binary" in read(server, "CCO ethanolCCN ethylamine")[1]
    for text in (CSV, (FILES / "sd-fields-lost.sdf").read_text()):
        assert "--data-binary" in refused(server, 400, text.replace("\n", ""))["detail"]


def test_sd_files(server):
    assert summary(read(server, (FILES / "sd-fields-lost.sdf").read_bytes())[0]) == [
        ("m1", "active", {"smiles": "CCO", "supplier": "North"})
    ]
    (ethane,), _ = read(server, (FILES / "molfile-blank-line.mol").read_bytes())
    assert (ethane["nodes"], ethane["edges"]) == (["C", "C"], [[0, 1, "single"]])

    first = molfile("O", "[(1S)]") + ">  <_hidden> (1)\n>10\ntwo\n> <Active>\n1\n\n$$$$\n"
    broken = molfile("CC").replace("  8  7", " 99  7") + "$$$$\n"
    last = "\n" + molfile("CCN", forceV3000=True) + "> <ID>\n007\n"
    body = (first + broken + last).replace("\n", "\r\n")
    assert refused(server, 422, body)["line"] == first.count("\n") + 1
    assert summary(read(server, body, on_error="skip", class_column="active")[0]) == [
        ("[(1S)]", "1", {"smiles": "O", "_hidden": ">10\ntwo"}),
        ("007", None, {"smiles": "CCN"}),
    ]
    assert read(server, first, id_column="Active")[0][0]["meta"]["title"] == "[(1S)]"
    assert '"title", "_hidden", "Active"' in refused(server, 422, first, id_column="x")["detail"]
    assert "no $$$$" in refused(server, 422, molfile("O") + molfile("N"))["detail"]


@pytest.mark.parametrize(
    ("body", "status"),
    [("smiles\nC(\nC)\n", 422), (json.dumps({"nodes": 1}), 422), ("smiles\n", 400)],
)
def test_nothing_readable_makes_no_corpus(server, body, status):
    refused(server, status, body, on_error="skip")
