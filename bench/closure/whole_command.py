"""Times whole runs of `tropic apsp` that sum all pairs, and counts the bytes between its ranks.

usage: python bench/closure/whole_command.py TROPIC CASE... [--data DIR] [--type T] [--ranks N]

The cases are gpu-new-york, gpu-florida, ranks and bytes. The last needs Open MPI, `ip`, and the
right to make a network namespace. There the ranks talk by TCP alone, and the loopback device counts
every byte, mpirun's own and the packets' headers too.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

NEW_YORK, FLORIDA = "USA-road-d.NY.gr.gz", "road-FLA-unweighted.mtx.gz"
RANKS_TARGET_PERCENT = 90
BYTES_TARGET_MB, HOSTS, GRID_SIDE, GRID_SOURCES = 20, 4, 200, 1000
CHECKED_SOURCES = 16
FIGURES = ("reachable_pairs", "distance_sum", "distance_max")


class MissingGraphError(Exception):
    pass


class Run(NamedTuple):
    seconds: float
    summary: dict[str, Any]

    def __str__(self) -> str:
        parts = ", ".join(f"{part} {x:.2f}" for part, x in self.summary["seconds"].items())
        return f"{self.summary['method']} in {self.summary['type']} {self.seconds:.2f} s ({parts})"


def output_of(command: list[str], threads: int = 0) -> str:
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    if done.returncode:
        sys.exit(done.stderr or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def timed(command: list[str], threads: int = 0) -> Run:
    start = time.perf_counter()
    printed = output_of(command, threads)
    return Run(time.perf_counter() - start, json.loads(printed))


def quickest(tries: int, command: list[str], threads: int = 0) -> Run:
    return min((timed(command, threads) for _ in range(tries)), key=lambda run: run.seconds)


def mpirun(ranks: int) -> list[str]:
    return ["mpirun", "-n", str(ranks), "--bind-to", "none"]


def apsp(arguments: argparse.Namespace, graph: Path, device: str) -> list[str]:
    options = ["--json", "--type", arguments.type, "--device", device]
    return [arguments.tropic, "apsp", str(graph), *options]


def spread_sources(count: int, vertices: int) -> list[str]:
    return ["--sources", ",".join(str(1 + i * vertices // count) for i in range(count))]


def check_equal(first: dict[str, Any], second: dict[str, Any]) -> None:
    for key in FIGURES:
        if first[key] != second[key]:
            sys.exit(f"{key} is {first[key]} in one run, and {second[key]} in another")


def check_sample(arguments: argparse.Namespace, graph: Path, run: Run) -> None:
    """The run's method and device must agree with Dijkstra on some rows."""
    sources = spread_sources(CHECKED_SOURCES, run.summary["vertices"])
    ways = ((run.summary["device"], run.summary["method"]), ("cpu", "dijkstra"))
    commands = [[*apsp(arguments, graph, device), "--method", method] for device, method in ways]
    check_equal(*(timed(command + sources).summary for command in commands))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def find(arguments: argparse.Namespace, name: str) -> Path:
    for folder in (".", "large"):
        if (path := Path(arguments.data, folder, name)).exists():
            return path
    raise MissingGraphError(name)


def on_gpu(name: str, target: float, arguments: argparse.Namespace) -> str:
    graph = find(arguments, name)
    run = quickest(arguments.tries, apsp(arguments, graph, "cuda"))
    check_sample(arguments, graph, run)
    pairs, total, _ = (run.summary[key] for key in FIGURES)
    return f"{pairs} pairs sum to {total} | {run} (<= {target}: {verdict(run.seconds <= target)})"


def ranks_against_threads(arguments: argparse.Namespace) -> str:
    graph, count = find(arguments, NEW_YORK), arguments.ranks
    command = apsp(arguments, graph, "cpu")
    ranks = quickest(arguments.tries, mpirun(count) + command, threads=1)
    threads = quickest(arguments.tries, mpirun(1) + command, threads=count)
    check_equal(ranks.summary, threads.summary)
    check_sample(arguments, graph, threads)
    percent = 100 * threads.seconds / ranks.seconds
    return (
        f"sum {ranks.summary['distance_sum']} | {count} ranks: {ranks} | {count} threads: {threads}"
        f" | {percent:.0f}% (>= {RANKS_TARGET_PERCENT}: {verdict(percent >= RANKS_TARGET_PERCENT)})"
    )


def bytes_sent(arguments: argparse.Namespace) -> str:
    script = 'ip link set lo up && "$@" && ip -json -stats link show lo'
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *mpirun(HOSTS)]
    isolated += ["--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1"]
    isolated += ["--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "grid.gr")
        output_of([arguments.tropic, "generate", "grid", str(GRID_SIDE), "-o", str(graph)])
        command = apsp(arguments, graph, "cpu") + spread_sources(GRID_SOURCES, GRID_SIDE**2)
        searched = timed([*command, "--method", "dijkstra"]).summary
        reports = []
        for name, output in (("summed", []), ("written", ["-o", str(Path(folder, "dist.npy"))])):
            *printed, counters = output_of(isolated + command + output, threads=1).splitlines()
            summary = json.loads("".join(printed))
            check_equal(summary, searched)
            sent = json.loads(counters)[0]["stats64"]["tx"]["bytes"] / 1e6
            met = verdict(sent <= BYTES_TARGET_MB)
            reports.append(f"{name} {sent:.2f} MB (<= {BYTES_TARGET_MB}: {met})")
    return " | ".join([f"{HOSTS} ranks, {summary['method']}", *reports])


CASES: dict[str, Callable[[argparse.Namespace], str]] = {
    "gpu-new-york": partial(on_gpu, NEW_YORK, 3),
    "gpu-florida": partial(on_gpu, FLORIDA, 20),
    "ranks": ranks_against_threads,
    "bytes": bytes_sent,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tropic", help="the command's path")
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--data", default=".", help="a folder of real graphs")
    parser.add_argument("--type", default="auto")
    parser.add_argument("--ranks", type=int, default=16)
    parser.add_argument("--tries", type=int, default=1, help="the best counts")
    arguments = parser.parse_args()
    for name in arguments.cases:
        try:
            report = CASES[name](arguments)
        except MissingGraphError as error:
            report = f"skipped: --data lacks {error}"
        print(f"{name:12} | {report}", flush=True)


if __name__ == "__main__":
    main()
