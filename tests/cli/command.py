"""Runs the built command in the current directory."""

import json
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TROPIC_TEST_BUILD", REPOSITORY / "build")).resolve()
DATA = Path(os.environ.get("TROPIC_TEST_DATA", REPOSITORY.parent / "shared" / "data")).resolve()
MPIEXEC = os.environ.get("TROPIC_TEST_MPIEXEC", "mpiexec")
DEVICE = os.environ.get("TROPIC_TEST_DEVICE", "cpu")
SWEEP = "TROPIC_TEST_SWEEP" in os.environ  # also the slow combinations
TROPIC = BUILD / "bin" / "tropic"
FAULTY = BUILD / "tests" / "bin" / "tropic-faulty"

METHODS = ("dense", "elimination", "tree", "dijkstra")
WITH_CORE = ("--method", "elimination")
BOTH_OUTPUTS = ("-o", "d.npy", "--pred", "p.npy")
CHECKPOINT = ("--checkpoint", "saved")
ONE_STEP = (*CHECKPOINT, "--time-limit", 0)

# Open MPI spends 0.2 s of every start on looking for networks, unless told not to.
os.environ.setdefault("OMPI_MCA_pml", "ob1")


def command_line(*arguments, ranks=1, fault=None):
    """`fault` is a value for TROPIC_FAULT: see faults.c."""
    words = [str(word) for word in arguments]
    if words[:1] in (["apsp"], ["gemm"]):
        words[1:1] = ["--device", DEVICE]
    program = ["env", f"TROPIC_FAULT={fault}", str(FAULTY)] if fault else [str(TROPIC)]
    return ([MPIEXEC, "-n", str(ranks)] if ranks > 1 else []) + program + words


def run(*arguments, ranks=1, fault=None, status=0, **settings):
    """Asserts the exit status, unless `status` is None."""
    settings.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        command_line(*arguments, ranks=ranks, fault=fault),
        stderr=settings.pop("stderr", subprocess.PIPE),
        text=True,
        errors="replace",
        timeout=300,
        **settings,
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def apsp(*arguments, **settings):
    return json.loads(run("apsp", *arguments, "--json", **settings).stdout)


def refusal(*arguments, status=2, **settings):
    """The one message of a run that must fail, and print no result."""
    done = run(*arguments, status=status, **settings)
    lines = [line for line in done.stderr.splitlines() if line.startswith("tropic: ")]
    errors = [line for line in lines if not line.startswith(("tropic: warn", "tropic: resum"))]
    assert len(errors) == 1, done.stderr
    assert "tropic_" not in errors[0]
    assert not done.stdout
    return errors[0]


def snapshot(folder="."):
    return {str(p): p.read_bytes() for p in sorted(Path(folder).rglob("*")) if p.is_file()}
