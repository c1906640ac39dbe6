"""Measures the peak memory of `tropic apsp` over all ranks, beside its input and results.

usage: python bench/closure/peak_memory.py TROPIC [--ranks N ...] [--side N]

It needs Linux, mpirun, and room in $TMPDIR for three matrices of side**4 entries.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET_PERCENT = 125
AS_RANK = "--as-rank"


def run_as_rank(command: list[str]) -> None:
    """Runs one rank, and prints its peak resident bytes."""
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)


def peak_bytes(ranks: int, command: list[str]) -> int:
    """The sum of the ranks' peaks, which bounds the job's."""
    launch = ["mpirun", "-n", str(ranks), "--bind-to", "none", sys.executable, __file__, AS_RANK]
    done = subprocess.run(launch + command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return sum(map(int, done.stdout.split()))


def measure(tropic: str, ranks: int, routes: bool, tiny: Path, graph: Path) -> None:
    outputs = [graph.with_name("dist.npy"), graph.with_name("pred.npy")][: 1 + routes]
    command = [tropic, "apsp", "--device", "cpu"]
    for flag, output in zip(("-o", "--pred"), outputs, strict=False):
        command += [flag, str(output)]
    idle = peak_bytes(ranks, [*command, str(tiny)])
    peak = peak_bytes(ranks, [*command, str(graph)]) - idle
    files = sum(path.stat().st_size for path in (graph, *outputs))
    percent = 100 * peak / files
    verdict = "met" if percent <= TARGET_PERCENT else "MISSED"
    case = f"{graph.name}, {ranks} rank(s){', routes' if routes else ''}"
    print(
        f"{case:32} | peak {peak / 1e6:.0f} MB | input and results {files / 1e6:.0f} MB"
        f" | {percent:.0f}% (<= {TARGET_PERCENT}: {verdict})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tropic", help="the command's path")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--side", type=int, default=100, help="the vertices are its square")
    arguments = parser.parse_args()
    vertices = arguments.side**2
    graphs = {
        "grid.gr": ["grid", str(arguments.side)],
        "random.gr": ["random", str(vertices), "--degree", "10"],
        "dense.npy": ["random", str(vertices), "--degree", str(vertices // 2)],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in graphs.items():
            graph = Path(folder, name)
            tiny = graph.with_stem("tiny")
            for path, words in ((graph, shape), (tiny, ["grid", "1x2"])):
                subprocess.run([arguments.tropic, "generate", *words, "-o", path], check=True)
            for ranks in arguments.ranks:
                for routes in (False, True):
                    measure(arguments.tropic, ranks, routes, tiny, graph)


if __name__ == "__main__":
    if sys.argv[1:2] == [AS_RANK]:
        run_as_rank(sys.argv[2:])
    else:
        main()
