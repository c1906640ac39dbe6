"""Follows docs/skims.md, and checks what it shows against Dijkstra."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from command import REPOSITORY, TROPIC
from network import dijkstra, sums_of_best_paths

DOCS = REPOSITORY / "docs"


def test_the_page_shows_what_its_commands_give(capsys):
    shutil.copytree(REPOSITORY / "examples" / "town", ".", dirs_exist_ok=True)
    environment = {**os.environ, "PATH": f"{TROPIC.parent}:{os.environ['PATH']}"}
    variables = {}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "skims.md").read_text(), re.DOTALL)
    for language, text in blocks:
        if language == "sh":
            subprocess.run(["sh", "-ec", text], check=True, env=environment)
        elif language == "python":
            exec(text, variables)
        else:
            assert capsys.readouterr().out == text
    assert Path("isochrone.svg").read_text() == (DOCS / "isochrone.svg").read_text()

    links = np.loadtxt("town_net.tntp", comments=("<", "~"), usecols=range(5))
    columns = np.full((109, 109, 2), np.inf)
    columns[tuple(links[:, :2].T.astype(int) - 1)] = np.round(100 * links[:, 3:])
    for zone in range(5):
        times = columns[..., 1].copy()
        times[[other for other in range(5) if other != zone]] = np.inf
        best = dijkstra(times, zone)
        np.testing.assert_allclose(100 * variables["minutes"][zone], best[:5])
        possible = sums_of_best_paths(times, columns, zone, best)
        for target, km in enumerate(variables["km"][zone]):
            assert (round(100 * km), best[target]) in possible[target]
        if zone == 0:
            assert np.array_equal(variables["reached"], best <= 600)
