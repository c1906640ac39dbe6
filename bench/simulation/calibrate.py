"""Checks the simulator's settings against real runs over a throttled link: `./dev calibrate`.

The hosts of tests/cluster/slurm.sh multiply over TCP, on links that `tc tbf` slows both ways. The
simulation gets the links' nominal speed and the real run's rate of computing, and nothing fitted.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulate import Cluster, Figures, Run, simulate, verdict

RIG = Path(__file__).resolve().parents[2] / "tests" / "cluster" / "slurm.sh"
HOSTS = ("n1", "n2", "n3")
LINK_BITS = 300e6
BANDWIDTH = LINK_BITS / 8 * 1448 / 1514  # TCP's share of an Ethernet frame
LATENCY = 1e-4
THROTTLE = ("root", "tbf", "rate", f"{LINK_BITS:.0f}bit", "burst", "256kb", "latency", "200ms")


def on_head(folder: Path, *words: object) -> str:
    environment = {"PATH": os.defpath, "OMPI_MCA_mpi_yield_when_idle": "1"}
    line = [str(word) for word in (RIG, "on", folder, *words)]
    return subprocess.check_output(line, cwd=folder, env=environment, text=True, timeout=600)


@contextmanager
def throttled_hosts() -> Iterator[Path]:
    with (
        tempfile.TemporaryDirectory() as name,
        subprocess.Popen([RIG, "up", name], stdin=subprocess.PIPE) as head,
    ):
        folder = Path(name)
        while head.poll() is None and not (folder / "rig" / "ready").exists():
            time.sleep(0.2)
        slow_down = ("tc", "qdisc", "add", "dev")
        on_head(folder, "srun", "--quiet", f"--nodes={len(HOSTS)}", *slow_down, "eth0", *THROTTLE)
        for host in HOSTS:
            on_head(folder, *slow_down, host, *THROTTLE)
        yield folder


def run_real(folder: Path, hosts: int, case: str) -> Figures:
    launch = ("srun", "--quiet", "--mpi=pmix", f"--nodes={hosts}")
    report = on_head(folder, *launch, folder / "bench", "summa", "--json", "--only", f"^{case}$")
    figures: Figures = json.loads(report)[0]
    return figures


def compare(label: str, real: float, other: str, seconds: float) -> None:
    error = 100 * (seconds / real - 1)
    line = f"{label}: real {real:.3g} s, {other} {seconds:.3g} s, {error:+.0f}%"
    print(line + verdict("30%", abs(error) <= 30), flush=True)


def calibrate(folder: Path, simulation: Path, hosts: int) -> None:
    real = run_real(folder, hosts, "this link")
    n = int(real["case"].split()[2].split("x")[0])
    rates = {"transfers alone": 1e18, "time": n**3 / hosts / real["compute"]["value"]}
    for figure, rate in rates.items():
        cluster = Cluster(hosts, 1, BANDWIDTH, LATENCY, rate)
        seconds = simulate(simulation, cluster, Run(False, n, nccl=False))["seconds"]
        compare(f"{real['case']}, {figure}", real[figure]["value"], "simulated", seconds)
    real = run_real(folder, hosts, "model")
    compare(real["case"], real["time"]["value"], "cost model", real["probed model"]["value"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulation", type=Path)
    parser.add_argument("bench", type=Path)
    arguments = parser.parse_args()
    with throttled_hosts() as folder:
        shutil.copy(arguments.bench, folder / "bench")  # the hosts see no checkout in /tmp
        for hosts in (2, 3):
            calibrate(folder, arguments.simulation.resolve(), hosts)


if __name__ == "__main__":
    main()
