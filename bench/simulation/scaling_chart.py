"""Draws the scaling chart from `./dev simulate --json` and `tropic-bench summa --large --json`.

usage: scaling_chart.py bench/results/simulation.jsonl bench/results/summa.json > docs/scaling.svg
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 860, 400, 60, 500, 50, 350
INK, GRID = "#18181b", "#e4e4e7"
COLOURS = {"product": "#0f766e", "closure": "#b45309"}
SIMULATED = {
    "weak": ("weak scaling, NCCL", "none"),
    "strong": ("n = 262,144, NCCL", "7 4"),
    "small, host transport": ("n = 65,536, host", "2 3"),
}


class Series(NamedTuple):
    operation: str
    label: str
    points: list[tuple[int, float]]  # ranks, percent
    dashes: str | None = None  # None if it is measured: such points stand alone


def read_simulated(path: Path) -> Iterator[Series]:
    runs = [json.loads(line) for line in path.read_text().splitlines()]
    for operation in COLOURS:
        for name, (label, dashes) in SIMULATED.items():
            chosen = [run for run in runs if run["series"] == f"{operation}, {name}"]
            points = sorted((run["ranks"], run["efficiency"]) for run in chosen)
            yield Series(operation, label, points, dashes)


def read_measured(path: Path) -> Iterator[Series]:
    product, closure = json.loads(path.read_text())
    ranks = int(product["case"].split()[-2])
    ideal = product["one process"]["value"]
    for operation, case, alone in (
        ("product", product, "one process"),
        ("closure", closure, "one rank"),
    ):
        times = {1: case[alone]["value"], ranks: case["time"]["value"]}
        points = [(count, 100 * ideal / seconds) for count, seconds in times.items()]
        yield Series(operation, "ranks that share one GPU", points)


def x_of(ranks: int) -> float:
    return LEFT + 15 + (RIGHT - LEFT - 30) * math.log2(ranks) / 10


def y_of(percent: float) -> float:
    return BOTTOM - (BOTTOM - TOP) * percent / 100


def text(x: float, y: float, words: object, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{words}</text>'


def line(places: list[tuple[float, float]], colour: str, dashes: str = "none") -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
    return (
        f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}"/>'
    )


def marks(series: Series, places: list[tuple[float, float]]) -> Iterator[str]:
    """Measured points are full squares, and simulated ones hollow circles."""
    colour = COLOURS[series.operation]
    for x, y in places:
        if series.dashes is None:
            yield f'<rect x="{x - 4:.1f}" y="{y - 4:.1f}" width="8" height="8" fill="{colour}"/>'
        else:
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="#fff" stroke="{colour}"/>'


def axes() -> Iterator[str]:
    yield text(LEFT, 22, "Share of the GPUs' product rate, f32")
    for percent in range(0, 101, 20):
        yield line([(LEFT, y_of(percent)), (RIGHT, y_of(percent))], GRID)
        yield text(LEFT - 8, y_of(percent), f"{percent}%", "end")
    for ranks in (4**power for power in range(6)):
        yield text(x_of(ranks), BOTTOM + 14, f"{ranks:,}", "middle")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 34, "Ranks", "middle")


def plot(series: Series, row: int) -> Iterator[str]:
    places = [(x_of(ranks), y_of(percent)) for ranks, percent in series.points]
    x, y = RIGHT + 35.0, TOP + 24.0 * row
    if series.dashes:
        for stretch in places, [(x - 18, y), (x + 18, y)]:
            yield line(stretch, COLOURS[series.operation], series.dashes)
    yield from marks(series, [*places, (x, y)])
    kind = "Simulated" if series.dashes else "Measured"
    yield text(x + 26, y, f"{kind} {series.operation}: {series.label}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulated", type=Path)
    parser.add_argument("measured", type=Path, help="with --only 'gpu, (device|closure)'")
    arguments = parser.parse_args()
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}" stroke-width="1.5">'
    )
    print('<rect width="100%" height="100%" fill="#fff"/>', *axes(), sep="\n")
    everything = [*read_measured(arguments.measured), *read_simulated(arguments.simulated)]
    for row, series in enumerate(everything):
        print(*plot(series, row), sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
