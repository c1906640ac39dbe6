"""Files as people have them: each is read rightly, or refused with advice that works."""

import gzip
import importlib.util
import json
import os
import re
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import BOTH_OUTPUTS, apsp, refusal, run

FILES = Path(__file__).parent / "fixtures" / "files"
I32_MAX = 2**31 - 1


def write(name, contents):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return name


def solve(*arguments, **settings):
    """The distances by the names of their ends, the summary, and the warnings."""
    done = run("apsp", *arguments, "-o", "d.npy", "--json", **settings)
    names = Path("d.ids.txt").read_text().splitlines()
    rows = np.load("d.npy").tolist()
    distances = {(u, v): rows[i][j] for i, u in enumerate(names) for j, v in enumerate(names)}
    warnings = [line for line in done.stderr.splitlines() if line.startswith("tropic: warning")]
    return distances, json.loads(done.stdout), warnings


def advice(message, flag):
    """The first such flag in a message, with its value."""
    return shlex.split(re.search(rf"{flag} ('[^']*'|[^ ,;]+)", message).group())


@pytest.mark.parametrize(
    ("name", "want", "reachable"),
    [
        ("gephi-undirected.csv", {("Cedar", "Ash"): 5}, 9),
        ("oneway.csv", {("12", "11"): 5, ("13", "12"): I32_MAX}, 7),
        ("reverse-cost.csv", {("1", "3"): I32_MAX, ("3", "1"): 10}, 9),
        ("r-row-names.txt", {("5", "8"): 3}, 10),
        ("chain.graph", {("1", "4"): 3}, 16),
        ("labelled-matrix.csv", {("A", "C"): 2}, 16),
        ("quoted-newline.csv", {("A", "C"): 5}, 6),
    ],
)
def test_a_file_that_needs_no_flag(name, want, reachable):
    distances, summary, warnings = solve(FILES / name)
    assert {pair: distances[pair] for pair in want} == want
    assert summary["reachable_pairs"] == reachable
    assert not warnings


@pytest.mark.parametrize(
    ("name", "want"), [("time-and-capacity.csv", 7), ("attribute-dict.txt", 47.5)]
)
def test_a_doubtful_weight_is_asked_for(name, want):
    flag = advice(refusal("apsp", FILES / name), "--weight")
    assert solve(FILES / name, *flag)[0]["1", "3"] == want


@pytest.mark.parametrize(
    ("flags", "pair"),
    [
        ("--weight TRAVEL_TIME", ("1", "3")),
        ("--weight 3", ("1", "3")),
        ("--columns target,Source,travel_time", ("3", "1")),
        ("--weight travel_time --columns 2,source", ("3", "1")),
    ],
)
def test_columns_go_by_name(flags, pair):
    assert solve(FILES / "time-and-capacity.csv", *flags.split(), ranks=2)[0][pair] == 7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--weight km", 'there are "source", "target", "travel_time", "capacity"'),
        ("--weight 0", "counted from 1"),
        ("--weight capacity --unweighted", "give one"),
        ("--weight capacity --columns 1,2,3", "give one"),
        ("--columns source", "U,V or U,V,W"),
        ("--columns source,,capacity", "U,V or U,V,W"),
        ("--zeros maybe", "edge or none"),
        ("--weight capacity --zeros none", "for dense matrices"),
        ("--format xml", "metis, tntp or matrix"),
    ],
)
def test_flags_that_do_not_fit(flags, message):
    assert message in refusal("apsp", FILES / "time-and-capacity.csv", *flags.split())


def test_generate_writes_only_its_own_formats():
    assert "writes only" in refusal("generate", "grid", 2, "--format", "metis")


@pytest.mark.parametrize("dry_run", [(), ("--dry-run",)])
def test_the_reading_is_told(dry_run):
    assert apsp(FILES / "oneway.csv", *dry_run)["read_as"] == {
        "format": "edges",
        "directed": True,
        "from": "u",
        "to": "v",
        "weight": "length",
        "direction": "oneway",
        "no_path": I32_MAX,
    }
    summary = run("apsp", FILES / "gephi-undirected.csv", *dry_run).stdout
    assert 'edges, undirected, from "Source", to "Target", weight "Weight"' in summary
    assert f"no path    {I32_MAX}\n" in summary


def test_the_reading_of_a_file_without_headings():
    reading = apsp(write("g.txt", "1 2\n"))["read_as"]
    assert (reading["from"], reading["to"], reading["weight"]) == (1, 2, None)
    assert apsp(FILES / "chain.graph", "--format", "metis")["read_as"] == {
        "format": "metis",
        "directed": False,
        "no_path": I32_MAX,
    }


@pytest.mark.parametrize(
    "flags",
    [
        "--type i16",
        "--type i64 --semiring max-plus",
        "--type f32",
        "--type f64 --semiring max-min",
        "--semiring max-times",
        "--semiring or-and",
    ],
)
def test_the_marker_for_no_path_is_the_one_in_the_result(flags):
    distances, summary, _ = solve(write("g.txt", "a b 1\n"), *flags.split())
    marker = summary["read_as"]["no_path"]
    assert distances["b", "a"] == (float(marker) if isinstance(marker, str) else marker)


def test_a_missing_id_is_refused():
    assert 'missing-id.csv:3: "NA"' in refusal("apsp", FILES / "missing-id.csv")


def test_a_missing_weight_is_no_edge():
    distances, _, (warning,) = solve(FILES / "empty-weight.csv", ranks=2)
    assert (distances["1", "2"], distances["1", "3"]) == (2, np.inf)
    assert "empty-weight.csv:3: 1 weight is NaN or missing" in warning


def test_a_numbered_header_gets_a_warning():
    (warning,) = solve(FILES / "numbered-header.csv")[2]
    distances, _, warnings = solve(FILES / "numbered-header.csv", *advice(warning, "--skip-rows"))
    assert (distances["0", "3"], warnings) == (14, [])


def test_a_long_unused_field():
    geometry = "LINESTRING (" + "8.5 47.3, " * 7000 + ")"
    graph = write("g.csv", f'from,to,geometry,length\nA,B,"{geometry}",2\nB,C,,3\n')
    assert solve(graph)[0]["A", "C"] == 5


def test_names_that_look_alike():
    (warning,) = solve(FILES / "no-break-space.csv")[2]
    assert "look alike" in warning
    assert apsp(write("g.csv", '"a ",b,1\nb,a,2\n'))["vertices"] == 3
    names = ["café".encode("latin-1"), "café".encode()]
    write("g.csv", b"%s,%s,1\n" % tuple(names))
    listed = apsp("g.csv", *BOTH_OUTPUTS, "--sources", "@" + write("list", b"\n".join(names)))
    assert [os.fsencode(name) for name in listed["sources"]] == names
    route = run("path", "d.npy", "p.npy", *listed["sources"], "--json").stdout
    assert json.loads(route)["path"] == listed["sources"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_sources_are_read_like_a_graph(pack):
    write("list", pack(b'\xef\xbb\xbf"Cedar"\r\rAsh\r'))
    assert apsp(FILES / "gephi-undirected.csv", "--sources", "@list")["sources"] == ["Cedar", "Ash"]


@pytest.mark.parametrize("form", ["C", "F", "text"])
def test_zeros_that_mean_no_edge(form):
    adjacency = np.eye(5, k=1)
    graph = "g.txt" if form == "text" else "g.npy"
    if form == "text":
        np.savetxt(graph, adjacency)
    else:
        np.save(graph, np.asarray(adjacency, order=form))
    distances, summary, (warning,) = solve(graph, ranks=2)
    assert summary["read_as"]["format"] == ("matrix" if form == "text" else "npy")
    assert solve(graph, "--zeros", "edge")[::2] == (distances, [])
    distances, summary, warnings = solve(graph, *advice(warning, "--zeros"), ranks=2)
    assert (distances["0", "4"], summary["reachable_pairs"], warnings) == (4, 15, [])


def test_a_gzipped_npy_file():
    np.save("g.npy", [[0, 4], [5, 0]])
    assert solve(write("g.gz", gzip.compress(Path("g.npy").read_bytes())))[0]["1", "0"] == 5


def test_zeros_in_a_large_matrix():
    adjacency = np.eye(1500, k=1, dtype=np.float32)
    np.save("g.npy", adjacency)
    assert "--zeros none" in run("apsp", "g.npy", "--dry-run").stderr
    assert "--zeros" not in run("apsp", "g.npy", "--dry-run", "--semiring", "max-times").stderr
    np.save("g.npy", np.where(adjacency, 0, np.inf))
    assert "--zeros" not in run("apsp", "g.npy", "--dry-run").stderr


def follow(line, *modules):
    """Runs a message's line for the shell, with this Python as its python3."""
    for module in modules:
        if not importlib.util.find_spec(module):
            pytest.skip(f"needs {module}")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(line, shell=True, check=True, env={**os.environ, "PATH": path})


def test_paths_do_not_cross_a_tntp_files_zones():
    flag = advice(refusal("apsp", FILES / "zones.tntp"), "--weight")
    distances, summary, _ = solve(FILES / "zones.tntp", *flag, "--along", "free_flow_time=t.npy")
    assert (summary["read_as"]["weight"], summary["zones"]) == ("length", 3)
    assert [distances[pair] for pair in [("1", "2"), ("2", "3"), ("1", "3")]] == [1, 1, 9]
    assert np.load("t.npy")[0, 2] == 4.5
    distances, summary, _ = solve(FILES / "zones.tntp", *flag, "--no-through", "2,5", ranks=2)
    assert (distances["1", "3"], distances["1", "5"], summary["zones"]) == (I32_MAX, 5, 4)
    crossable = re.sub("<FIRST THRU NODE>.*", "", (FILES / "zones.tntp").read_text())
    assert solve(write("crossable.tntp", crossable), *flag)[0]["1", "3"] == 2


GML = (
    "graph [\n directed 1\n node [ id 1 ]\n node [ id 2 ]\n edge [ source 1 target 2 weight 4 ]\n]"
)
GEXF = (
    '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph><nodes><node id="a"/>'
    '<node id="b"/></nodes><edges><edge id="0" source="a" target="b" weight="4"/></edges>'
    "</graph></gexf>"
)


@pytest.mark.parametrize(
    ("name", "contents", "named", "modules", "pair", "want"),
    [
        ("four.tsp", None, "TSPLIB", ["tsplib95"], ("1", "3"), 22),
        ("pair.graphml", None, "GraphML", ["networkx"], ("a", "b"), 1),
        ("my roads.gml", GML, "GML", ["networkx"], ("1", "2"), 4),
        ("g.gexf", GEXF, "GEXF", ["networkx"], ("b", "a"), 4),
        ("g.net", "*Vertices 2\n1 a\n2 b\n*Arcs\n1 2 4\n", "Pajek", ["networkx"], ("a", "b"), 4),
        ("g.sif.gz", gzip.compress(b"a pp b c\nc pd d\n"), "SIF", [], ("a", "d"), 2),
    ],
    ids=["tsplib", "graphml", "gml", "gexf", "pajek", "sif"],
)
class TestOtherFormats:
    def refused(self, name, contents):
        return refusal("apsp", write(name, contents) if contents else FILES / name)

    def test_it_is_named(self, name, contents, named, modules, pair, want):
        assert named in self.refused(name, contents).partition(", which is not read")[0]

    def test_its_line_converts_it(self, name, contents, named, modules, pair, want):
        follow(self.refused(name, contents).partition("convert it with: ")[2], *modules)
        assert solve("edges.txt")[0][pair] == want


def test_an_npz_of_arrays_is_unpacked():
    np.savez("g.npz", weights=[[0, 4], [5, 0]])
    follow(refusal("apsp", "g.npz").partition("convert it with: ")[2])
    assert solve("arrays/weights.npy")[0]["1", "0"] == 5


def test_a_sparse_npz_is_converted():
    sparse = pytest.importorskip("scipy.sparse")
    sparse.save_npz("g.npz", sparse.csr_matrix([[0, 4], [0, 0]]))
    follow(refusal("apsp", "g.npz").partition("convert it with: ")[2])
    assert solve("graph.mtx")[0]["1", "2"] == 4


def test_a_bipartite_graph_is_told_apart():
    message = refusal("apsp", write("out.g", "% bip positive\n1 1 2\n2 1 3\n"))
    follow(message.partition("--undirected: ")[2])
    assert solve("edges.txt", "--undirected")[0]["L1", "L2"] == 5


@pytest.fixture
def capped():
    """Settings for a run that may take 400 MiB."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    if run("info", preexec_fn=limit, status=None).returncode:
        pytest.skip("this build cannot start under a memory cap")
    return {"preexec_fn": limit}


def write_gzip_bomb(head, part, mebibytes):
    member = gzip.compress(part * ((1 << 20) // len(part)))
    return write("bomb.gz", gzip.compress(head) + member * mebibytes)


@pytest.mark.parametrize(
    ("head", "part", "flags"),
    [
        (b"", b"1", "bomb.gz"),
        (b'u,v,note\n1,2,"', b"x\n", "bomb.gz"),
        (b"3 2\n", b"2 ", "bomb.gz --format metis"),
        (b"", b"0,", "bomb.gz --format matrix"),
        (
            b"<NUMBER OF NODES> 4000000000\n<NUMBER OF LINKS> 1\n<END OF METADATA>\n",
            b"\n",
            "bomb.gz",
        ),
        (b"", b"1", "g.txt --sources @bomb.gz"),
        (b"", b"1,2,1,2\n", "g.txt --sources @bomb.gz"),
    ],
)
def test_input_past_a_limit_is_refused_quickly(capped, head, part, flags):
    write("g.txt", "1 2\n")
    write_gzip_bomb(head, part, 4096)
    before = os.times()
    assert "limit" in refusal("apsp", *flags.split(), **capped)
    assert os.times().children_user - before.children_user < 10


def test_repeated_edges_do_not_pile_up(capped):
    assert apsp(write_gzip_bomb(b"", b"1 2\n", 96), **capped)["edges"] == 1
