"""Runs the real SUMMA and closure code on a simulated cluster of H100s: `./dev simulate`.

The cluster is a fat tree of full bisection with static routes. A node has 4 GPUs, and each GPU has
25 GB/s each way, to its neighbours too: there is no NVLink.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

WEAK_SIDE, STRONG_SIDE = 65536, 262144
CLOSURE_BLOCK = 1024  # as the command lays a matrix out on GPUs

# Plain sharing of links, with none of SMPI's corrections for TCP.
SETTINGS = {
    "network/model": "CM02",
    "network/crosstraffic": 0,
    "network/TCP-gamma": 0,
    "smpi/allgather": "bruck",
    "smpi/allreduce": "rdb",
    "smpi/bcast": "binomial_tree",
    "smpi/privatization": "no",
    "smpi/simulate-computation": "no",
    "smpi/test": 0,
    "smpi/wtime": 0,
    "contexts/stack-size": 512,
}

Figures = dict[str, Any]


class Cluster(NamedTuple):
    ranks: int
    node_ranks: int = 4
    bandwidth: float = 25e9
    latency: float = 6e-6  # across all six links
    cpu_rate: float = 0


class Run(NamedTuple):
    closes: bool
    n: int
    nccl: bool = True
    depth: int = 0
    memory_limit: int = 0
    told: bool = False  # the links' speed, since a short product does not measure it


def platform(cluster: Cluster) -> str:
    nodes = -(-cluster.ranks // cluster.node_ranks)
    per_leaf = min(nodes, 16)
    leaves = -(-nodes // per_leaf)
    down = f"{cluster.node_ranks},{per_leaf},{leaves}"
    return f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="rank" suffix="" speed="1Gf" sharing_policy="SPLITDUPLEX"
    radical="0-{cluster.node_ranks * per_leaf * leaves - 1}"
    bw="{cluster.bandwidth}Bps" lat="{cluster.latency / 6}s" loopback_bw="1TBps" loopback_lat="0s"
    topology="FAT_TREE" topo_parameters="3;{down};1,{cluster.node_ranks},{per_leaf};1,1,1"/>
</platform>
"""


@cache
def simulate(program: Path, cluster: Cluster, run: Run) -> Figures:
    block = CLOSURE_BLOCK if run.closes else 0
    numbers = [run.closes, run.n, block, *run[2:], *cluster[1:]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "platform.xml").write_text(platform(cluster))
        Path(folder, "hosts").write_text("".join(f"rank{i}\n" for i in range(cluster.ranks)))
        command = ["smpirun", "-np", str(cluster.ranks), "-platform", "platform.xml"]
        command += ["-hostfile", "hosts", "--log=root.thres:warning"]
        command += [f"--cfg={name}:{value}" for name, value in SETTINGS.items()]
        command += [str(program), *(str(float(number)) for number in numbers)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode or not done.stdout.startswith("{"):
        sys.exit(f"the simulation failed:\n{done.stdout}{done.stderr[:4000]}")
    figures: Figures = json.loads(done.stdout)
    return figures


class Case(NamedTuple):
    series: str
    ranks: int
    run: Run
    target: float = 0  # of efficiency, in percent


def cases() -> Iterator[Case]:
    for side in (2, 4, 8, 16, 32):
        ranks, last = side * side, side == 32
        yield Case("product, weak", ranks, Run(False, WEAK_SIDE * side), 90 * last)
        yield Case("closure, weak", ranks, Run(True, WEAK_SIDE * side), 90 * last)
        if side >= 4:
            yield Case("product, strong", ranks, Run(False, STRONG_SIDE), 60 * last)
            yield Case("closure, strong", ranks, Run(True, STRONG_SIDE), 60 * last)
    for ranks in (16, 64):  # SMPI carries each message, so these are smaller
        for closes in (False, True):
            series = f"{'closure' if closes else 'product'}, small, host transport"
            yield Case(series, ranks, Run(closes, WEAK_SIDE, nccl=False, told=True))
    for depth in (0, 1, 2, 8):
        run = Run(False, 32768, depth=depth, memory_limit=16 << 30, told=True)
        yield Case(f"product, small, depth {depth or 'chosen'}", 256, run)


def measure(program: Path, case: Case) -> Figures:
    """Efficiency compares with one GPU's rate in a product of the weak size."""
    alone = simulate(program, Cluster(1), Run(False, WEAK_SIDE))
    figures = simulate(program, Cluster(case.ranks), case.run)
    ideal = alone["seconds"] * (case.run.n / WEAK_SIDE) ** 3 / case.ranks
    efficiency = round(100 * ideal / figures["seconds"], 1)
    described = {"series": case.series, "ranks": case.ranks, "n": case.run.n}
    return {**described, "kind": "simulated", "efficiency": efficiency, **figures}


def verdict(target: str, met: bool) -> str:
    return f" (target {target}: {'met' if met else 'MISSED'})"


def describe(case: Case, figures: Figures) -> str:
    line = f"{case.series}, {case.ranks} ranks, n = {case.run.n}: {figures['seconds']:.4g} s"
    line += f", {figures['efficiency']}%"
    if case.target:
        line += verdict(f"{case.target}%", figures["efficiency"] >= case.target)
    if "model" in figures:
        error = 100 * (figures["model"] / (figures["seconds"] - figures["planning"]) - 1)
        line += f"; {figures['schedule']}; model {error:+.0f}%" + verdict("30%", abs(error) <= 30)
    if "staged" in figures and case.run.nccl:
        line += f"; {figures['staged']} bytes staged" + verdict("0", figures["staged"] == 0)
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for 'SERIES, RANKS'")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each case")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    for case in cases():
        if re.search(arguments.only, f"{case.series}, {case.ranks}"):
            figures = measure(program, case)
            print(json.dumps(figures) if arguments.json else describe(case, figures), flush=True)


if __name__ == "__main__":
    main()
