"""The forms that a graph may take: batches, adjacency, blocks, NetworkX and files."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.sparse import csgraph

import tropic

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("batch", [(), (0,), (1,), (7,), (2, 3)])
def test_a_batch_is_each_graph_alone(rng, device, batch):
    shape = (*batch, 11, 11)
    graphs = np.where(rng.random(shape) < 0.25, rng.integers(1, 4, shape), np.inf).swapaxes(-1, -2)
    distances, before = tropic.shortest_paths(graphs, return_predecessors=True, device=device)
    assert distances.shape == before.shape == shape
    for index in np.ndindex(batch):
        assert_array_equal(distances[index], csgraph.floyd_warshall(graphs[index].copy()))
        rows, cols = np.nonzero(before[index] >= 0)
        last = before[index][rows, cols]
        steps = distances[index][rows, last] + graphs[index][last, cols]
        assert_array_equal(steps, distances[index][rows, cols])
        assert len(rows) == np.isfinite(distances[index]).sum() - 11


def test_a_batch_names_its_faults():
    graphs = np.ones((2, 3, 4, 4))
    with pytest.raises(ValueError, match="leave sources out"):
        tropic.shortest_paths(graphs, sources=[0])
    graphs[1, 1, 2, 2] = -1
    with pytest.raises(tropic.ImprovingCycleError, match="in matrix 4, vertex 2"):
        tropic.shortest_paths(graphs)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "uint16", "uint32", "uint64"])
def test_adjacency_counts_steps(form, dtype):
    chain = form(np.eye(3, k=1).astype(dtype))
    got = tropic.shortest_paths(chain)
    assert got.dtype == ("int64" if dtype in ("uint32", "uint64") else "int32")
    assert got[0].tolist() == [0, 1, 2]
    assert got[2, 0] == tropic.zero("min-plus", got.dtype)
    assert tropic.Solver(chain).path(0, 2) == [0, 1, 2]


def test_unsigned_limits():
    assert not tropic.shortest_paths(np.eye(3, k=1, dtype="uint8"), zeros="edge").any()
    with pytest.raises(OverflowError, match="does not fit int64"):
        tropic.shortest_paths(np.full((2, 2), 2**63, "uint64"))


def test_the_padding_of_blocks_is_no_edge():
    blocks = sparse.kron(sparse.eye(2), np.array([[0, 2.0], [3.0, 0]]), format="bsr")
    blocks.data[1, 1, 0] = 0
    assert (blocks.data == 0).sum() == 5
    assert tropic.shortest_paths(blocks)[2:, 2:].tolist() == [[0, 2], [np.inf, 0]]
    assert tropic.shortest_paths(blocks, zeros="edge")[3, 2] == 0
    assert tropic.cycle_mean(blocks, "min-plus").value == 2.5
    assert tropic.residuate(blocks, np.full(4, 9.0)).tolist() == [6, 7, np.inf, 7]


@pytest.mark.parametrize("kind", ["Graph", "DiGraph", "MultiGraph", "MultiDiGraph"])
def test_networkx(rng, kind):
    nx = pytest.importorskip("networkx")
    graph = getattr(nx, kind)()
    graph.add_nodes_from([*rng.permutation(20).tolist(), "alone"])
    for u, v, length in rng.integers(0, 20, (45, 3)).tolist():
        graph.add_edge(u, v, **{"length": length} if length < 18 else {}, toll=1)
    want = nx.floyd_warshall_numpy(graph, weight="length")
    assert_array_equal(tropic.shortest_paths(graph, weight="length"), want)
    assert_array_equal(tropic.shortest_paths(graph, "or-and"), np.isfinite(want))

    solver, place = tropic.Solver(graph), list(graph).index
    hops, tolls = solver.table([7], [3, "alone"], along="toll")
    assert hops.tolist() == [[nx.shortest_path_length(graph, 7, 3), np.inf]]
    assert_array_equal(tolls, [[hops[0, 0], np.nan]])
    assert solver.path(7, 3) in nx.all_shortest_paths(graph, 7, 3)
    for *_, values in graph.edges(data=True):
        values["weight"] = values.get("length", 1)
    solver.reweight(graph)
    assert_array_equal(solver.table([7])[0], want[place(7)])
    with pytest.raises(ValueError, match="sources holds 20, which is no node"):
        solver.table([20])
    with pytest.raises(ValueError, match="'length', which some edges lack"):
        solver.table(along="length")


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_a_file_gives_a_matrix_and_names(write):
    path = write("roads.csv", "from,to,km,minutes\ncafé,b,0,3\nb,c,2.5,4\ncafé,c,9,1\n")
    graph, names = tropic.read_graph(path, weight="km", along=["minutes"])
    first, last = names.index("café"), names.index("c")
    assert sparse.issparse(graph)
    assert (sorted(names), graph.nnz, graph.dtype) == (["b", "c", "café"], 3, "float64")
    km, sums = tropic.Solver(graph).table([first], [last], along=graph.along)
    assert (km.item(), sums["minutes"].item()) == (2.5, 7)
    graph, _ = tropic.read_graph(str(path), columns=(2, "from", 4), dtype="int16", undirected=True)
    assert (graph.dtype, graph.nnz, graph[last, first]) == ("int16", 6, 1)


def test_a_files_zones_are_honoured(write):
    head = "<NUMBER OF NODES> 3\n<FIRST THRU NODE> 3\n<NUMBER OF LINKS> 3\n<END OF METADATA>\n"
    links = "~ init_node term_node capacity length ;\n1 2 5 1 ;\n2 3 5 1 ;\n1 3 5 9 ;\n"
    graph, names = tropic.read_graph(write("zones.tntp", head + links), weight="length")
    assert (names, graph.zones.tolist()) == (["1", "2", "3"], [0, 1])
    assert tropic.shortest_paths(graph)[0, 2] == tropic.Solver(graph).table()[0, 2] == 9
    assert tropic.shortest_paths(graph, no_through=[])[0, 2] == 2


def test_files_that_are_refused_or_doubted(write, tmp_path):
    with pytest.raises(FileNotFoundError):
        tropic.read_graph(tmp_path / "absent.gr")
    with pytest.raises(ValueError, match=r"cut\.gr"):
        tropic.read_graph(write("cut.gr", "p sp 3 2\na 1 2 5\n"))
    with pytest.raises(ValueError, match="delimiter is ',,'"):
        tropic.read_graph(write("pair.txt", "1 2\n"), delimiter=",,")
    with pytest.raises(ValueError, match=r"weight='time', weight='capacity'.* unweighted=True"):
        tropic.read_graph(write("two.csv", "source,target,time,capacity\n1,2,3,4\n"))
    np.save(tmp_path / "chain.npy", np.eye(3, k=1))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert tropic.read_graph(tmp_path / "chain.npy")[0].nnz >= 6
    assert "zeros='none'" in str(caught[0].message)
    assert tropic.read_graph(tmp_path / "chain.npy", zeros="none")[0].nnz == 2
