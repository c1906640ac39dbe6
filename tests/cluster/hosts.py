"""Runs commands and batch jobs on the cluster of slurm.sh."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from command import REPOSITORY, TROPIC
from rig import DELAYS, HERE, need, wait_for

COMMANDS = {"openmpi": TROPIC, "mpich": REPOSITORY / "build-mpich" / "bin" / "tropic"}
SMALL = ("--nodes=3", "--ntasks-per-node=1", "--cpus-per-task=1")
# A live job has many states, some as brief as SIGNALING.
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED"}

# What the jobs find as `tropic`. A test's hook.sh runs first, in each task.
WRAPPER = """#!/bin/sh
tropic={folder}/{mpi}/real
export LD_PRELOAD={folder}/delays.so TROPIC_TEST_DELAY=delay
[ ! -e hook.sh ] || . ./hook.sh
exec $tropic "$@"
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder

    def run(self, *words, mpi="openmpi", status=0, **variables):
        """On the head. Asserts the exit status, unless `status` is None."""
        if not (self.folder / mpi).exists():
            pytest.skip(f"no {COMMANDS[mpi]}: ./dev cluster builds it")
        # The caller may itself be a Slurm job, or have settings for one machine.
        environment = {
            "PATH": f"{self.folder / mpi}:{os.defpath}",
            "OMP_WAIT_POLICY": "passive",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            **variables,
        }
        line = [HERE / "slurm.sh", "on", self.folder, *map(str, words)]
        done = subprocess.run(line, env=environment, capture_output=True, text=True, timeout=600)
        assert status in (None, done.returncode), done.stderr
        return done

    def submit(self, *arguments, size=SMALL, sbatch=(), **settings):
        line = ["sbatch", "--parsable", "--output=log", *size, *sbatch]
        script = self.folder / "requeue.sbatch"
        return self.run(*line, script, *arguments, "--device", "cpu", **settings).stdout.strip()

    def ask(self, job, field):
        line = ["squeue", "--noheader", "--array", "--states=all", f"--Format={field}"]
        return self.run(*line, f"--jobs={job}").stdout.split()

    def is_over(self, job):
        return set(self.ask(job, "State")) <= ENDED

    def wait_until(self, job, condition):
        wait_for(lambda: condition() or self.is_over(job), log)
        assert condition(), log()

    def end_of(self, job):
        """Its state, exit status and number of requeues."""
        wait_for(lambda: self.is_over(job), log)
        state, status, requeues = self.ask(job, "State,exit_code,RestartCnt")
        return state, int(status) >> 8, int(requeues)

    def clear(self):
        self.run("scancel", "--user=root")
        wait_for(lambda: not self.run("squeue", "--noheader").stdout, log)


def log():
    return "".join(path.read_text() for path in sorted(Path().glob("log*")))


def install(folder):
    """The hosts see no checkout in /tmp, so they get copies."""
    shutil.copy(DELAYS, folder)
    shutil.copy(REPOSITORY / "docs" / "requeue.sbatch", folder)
    for mpi, command in COMMANDS.items():
        if command.exists():
            (folder / mpi).mkdir()
            shutil.copy(command, folder / mpi / "real")
            (folder / mpi / "tropic").write_text(WRAPPER.format(folder=folder, mpi=mpi))
            (folder / mpi / "tropic").chmod(0o755)


@contextlib.contextmanager
def started(folder):
    need("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter", "pgrep")
    trial = ["unshare", "--net", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
    if (
        os.geteuid() != 0
        or subprocess.run([*trial, "ip", "link", "add", "type", "veth"]).returncode
    ):
        pytest.skip("needs root, and the right to make namespaces and links")
    install(folder)
    with subprocess.Popen([HERE / "slurm.sh", "up", folder], stdin=subprocess.PIPE) as head:
        cluster = Cluster(folder)

        def is_up():
            assert head.poll() is None
            idle = ["sinfo", "--noheader", "--partition=batch", "--states=idle", "--format=%D"]
            return (folder / "rig/ready").exists() and cluster.run(
                *idle, status=None
            ).stdout == "3\n"

        wait_for(is_up, lambda: f"the hosts did not come up: see {folder}/rig", seconds=120)
        yield cluster
