"""Failing early, --dry-run, help and progress."""

import os
import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import oracle
import pytest
from command import CHECKPOINT, REPOSITORY, TROPIC, apsp, command_line, refusal, run, snapshot


def hollow_npy(n, dtype):
    """A complete graph of weights 0 that takes no disk space."""
    np.lib.format.open_memmap("g.npy", "w+", dtype, (n, n))
    return "g.npy"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "command is missing"),
        ("solve", 'no command "solve"'),
        ("apsp", "one GRAPH"),
        ("apsp g.txt g.txt", "one GRAPH"),
        ("apsp absent.gr", "absent.gr"),
        ("apsp g.txt --colour", "no option --colour"),
        ("apsp g.txt -x", "no option -x"),
        ("apsp g.txt --witness w.npy", "no option --witness"),
        ("info -o x", "no option -o"),
        ("apsp g.txt --pred", "--pred needs a value"),
        ("apsp g.txt --semiring plus", "max-times"),
        ("apsp g.txt --type bool", "bool"),
        ("apsp g.txt --type u32 --semiring or-and", "gemm"),
        ("apsp g.txt --type i16", "40000"),
        ("apsp g.txt --block 0", "--block takes"),
        ("apsp g.txt --grid 2x", "--grid takes"),
        ("apsp g.txt --grid 2x2", "needs 4 ranks"),
        ("apsp g.txt --grid 2x2 --dry-run --ranks 6", "--ranks must match"),
        ("apsp g.txt --columns 0,1", "counted from 1"),
        ("apsp g.txt --columns 1,1", "different columns"),
        ("apsp g.txt --ranks 4", "--dry-run"),
        ("apsp g.txt --time-limit 5", "needs --checkpoint"),
        ("apsp g.txt --checkpoint c --time-limit 1h", "H:MM:SS"),
        ("apsp g.txt --checkpoint g.txt", "Not a directory"),
        ("apsp g.txt --sources a,z", 'no vertex named "z"'),
        ("apsp g.txt --sources ,", "names no vertex"),
        ("apsp g.txt --sources @absent", "cannot open absent"),
        ("apsp g.txt --targets a,z", '--targets: the graph has no vertex named "z"'),
        ("apsp g.txt --no-through z", '--no-through: the graph has no vertex named "z"'),
        ("apsp g.txt --no-through a --no-through b", "--no-through is given twice"),
        ("apsp absent.gr --targets @g.txt --per-source g.txt", "would replace the input"),
        ("apsp g.txt --targets a --pred p.npy", "--pred cannot go with --targets"),
        ("apsp g.txt --sources a --nearest --pred p.npy", "--pred cannot go with --nearest"),
        ("apsp g.txt --nearest", "--nearest needs --sources"),
        ("apsp g.txt --origins o.npy", "--origins needs --nearest"),
        ("apsp g.txt --cutoff 3 --semiring or-and --method tree", ": --cutoff is not for or-and"),
        ("apsp g.txt --o d.npy --p d.npy", "both named"),
        ("apsp g.txt --cutoff nan", "--cutoff takes a distance"),
        ("apsp g.txt --cutoff 5km", "--cutoff takes a distance"),
        ("apsp g.txt --method quick", "tree or dijkstra"),
        ("apsp g.txt --along 3", "COLUMN=FILE"),
        ("apsp g.txt" + " --along 3=t.npy" * 9, "up to 8 times"),
        ("apsp g.txt --along toll=t.npy", "toll"),
        ("apsp g.txt --along 3=d.npy --per-source d.npy", "both named"),
        ("apsp g.txt -o absent/d.npy", "cannot write absent/d.npy"),
        ("apsp g.txt -o .", "a directory"),
        ("apsp g.txt -o pipe", "not a regular file"),
        ("apsp g.txt -o ./g.txt", "would replace the input"),
        ("apsp g.txt -o d.npy --pred ./d.npy", "both named"),
        ("gemm g.txt g.txt", "needs -o"),
        ("generate ring 5", "grid or a random"),
        ("generate grid 99999x99999", "more than"),
    ],
)
def test_mistakes_are_named_and_harm_nothing(arguments, cause):
    Path("g.txt").write_text("a b 40000\n")
    os.mkfifo("pipe")
    before = snapshot()
    assert cause in refusal(*arguments.split())
    assert snapshot() == before


def test_one_rank_reports_a_malformed_file():
    Path("g.gr").write_text("p sp 3 2\na 1 2 5\na 2 x 1\n")
    assert re.search(r"g\.gr\D+3\b", refusal("apsp", "g.gr", ranks=4))
    assert "--colour" in refusal("apsp", "g.gr", "--colour", ranks=3)


def test_header_sizes_that_wrap():
    banner = "%%MatrixMarket matrix coordinate real general\n"
    Path("g.mtx").write_text(banner + "8589934592 2147483648 1\n1 1 1\n")
    assert "g.mtx" in refusal("apsp", "g.mtx")


def test_cuda_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    graph, _ = oracle.save_graph("sparse", 20)
    assert "--device cuda: " in refusal("apsp", graph, "--device", "cuda")
    assert apsp(graph, "--device", "auto")["device"] == "cpu"


def test_a_job_too_large_for_memory_names_enough_ranks():
    graph = hollow_npy(2_000_000, np.int16)
    message = refusal("apsp", graph)
    assert "not enough memory" in message
    ranks = int(re.search(r"fit on (\d+) ranks", message)[1])
    assert not apsp(graph, "--dry-run", "--ranks", ranks // 2)["fits"]
    assert apsp(graph, "--dry-run", "--ranks", ranks * 2)["fits"]


def test_a_process_limit_counts_and_a_narrower_type_is_offered():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))

    if run("info", preexec_fn=limit, status=None).returncode != 0:
        pytest.skip("this build cannot start under a memory limit, as with a sanitizer")
    if "ulimit -d" not in run("info", preexec_fn=limit).stdout:
        pytest.skip("less than 6 GiB are free")
    message = refusal("apsp", hollow_npy(32768, np.float64), preexec_fn=limit)
    assert "ulimit -d" in message
    assert "--type f32" in message


def test_dry_run_plans_and_writes_nothing():
    graph = hollow_npy(200_000, np.float32)
    arguments = [graph, "-o", "d.npy", *CHECKPOINT, "--dry-run", "--ranks", 16]
    plan = apsp(*arguments, "--device", "cuda")
    assert (plan["grid"], plan["device"]) == ([4, 4], "cuda")
    assert plan["output_bytes"] == 128 + 4 * 200_000**2
    assert 1e10 < plan["gpu_bytes_per_rank"] < 1.25e10
    assert plan["estimated_seconds"] > 1
    text = run("apsp", *arguments).stdout
    assert re.search(r"4x4 grid.*GiB for each rank.*149\.0 GiB.*roughly", text, re.DOTALL)
    assert os.listdir() == [graph]


def test_dry_run_never_promises_no_time():
    text = run("apsp", hollow_npy(4, np.float32), "--dry-run", "--device", "cuda").stdout
    assert "under 0.01 s" in text


@pytest.mark.parametrize("command", ["apsp", "path", "gemm", "generate", "info"])
def test_help_has_examples_and_the_manual_has_its_options(command):
    text = run(command, "--help").stdout
    assert f"tropic {command}" in text.split("Example")[1]
    assert command in run("--help").stdout
    manual = (REPOSITORY / "docs" / "command.md").read_text()
    assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


def test_a_terminal_gets_a_bar():
    graph, _ = oracle.save_graph("dense", 50)
    master, terminal = os.openpty()
    done = run("apsp", graph, "--block", 10, stderr=terminal)
    shown = os.read(master, 65536).decode()
    assert re.search(r"\r\[#+\.+\] 20%, 10 of 50 pivots, about .* left", shown)
    assert shown.endswith("\r\x1b[K")
    assert "%" not in done.stdout


def test_a_log_gets_timestamped_lines():
    text = run("generate", "grid", "20x20").stdout
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command_line("apsp", "/dev/stdin"), text=True, **pipes) as process:
        time.sleep(1.5)  # the first line is due after a second
        _, log = process.communicate(text)
    assert re.search(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S+ tropic: \d+%, .* left$", log, re.M)
    assert "\x1b" not in log


def test_a_failed_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        assert subprocess.run([TROPIC, "info"], stdout=full, stderr=full).returncode == 1
