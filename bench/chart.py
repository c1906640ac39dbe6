"""Draws the README's chart from the benchmark's JSON.

usage: python bench/chart.py bench/results/cpu.json bench/results/cuda.json > docs/rates.svg
"""

import argparse
import json
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, MARGIN = 720, 230, 420, 22, 16
OURS, PEER, INK = "#0f766e", "#a1a1aa", "#18181b"

Case = dict[str, Any]


class Bar(NamedTuple):
    label: str
    value: float
    colour: str


class Panel(NamedTuple):
    title: str
    bars: list[Bar]


def read_cases(path: Path) -> dict[str, Case]:
    return {case["case"]: case for case in json.loads(path.read_text())}


def peer_bars(case: Case, labels: dict[str, str]) -> list[Bar]:
    """A peer that was not installed has a note in place of a figure, or nothing."""
    return [
        Bar(label, case[name]["value"], PEER)
        for name, label in labels.items()
        if isinstance(case.get(name), dict)
    ]


def cpu_panel(cases: dict[str, Case]) -> Panel:
    machine = cases["machine"]
    case = next(cases[name] for name in cases if name.startswith("f32") and name.endswith("peers"))
    size = case["case"].split()[2].split("x")[0]
    peers = {
        "OpenBLAS": "OpenBLAS SGEMM, for scale",
        "plain loop": "Vectorised triple loop",
        "GraphBLAS": "GraphBLAS",
    }
    return Panel(
        f"{machine['threads']['value']} {machine['isa'].upper()} cores, f32, n = {size}: "
        "billions of updates a second",
        [Bar("Tropic", case["tropic"]["value"], OURS), *peer_bars(case, peers)],
    )


def cuda_panel(cases: dict[str, Case]) -> Panel:
    labels = {
        "i16": "Tropic i16",
        "i32": "Tropic i32",
        "f32 min-plus": "Tropic f32",
        "f32 witness": "Tropic f32, with witnesses",
        "f64": "Tropic f64",
    }
    ours = [Bar(label, cases[name]["rate"]["value"], OURS) for name, label in labels.items()]
    return Panel(
        f"{cases['GPU']['name']}, n = 8192: trillions of updates a second",
        ours + peer_bars(cases["f32 min-plus"], {"cuBLAS SGEMM": "cuBLAS SGEMM, for scale"}),
    )


def text(x: float, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 15}"{attributes}>{escape(words)}</text>'


def draw(panels: list[Panel]) -> str:
    shapes, y = [], MARGIN
    for panel in panels:
        shapes.append(text(MARGIN, y, panel.title, ' font-weight="bold"'))
        y += ROW_HEIGHT + 4
        scale = BAR_WIDTH / max(bar.value for bar in panel.bars)
        for bar in panel.bars:
            length = bar.value * scale
            shapes += [
                text(LABEL_WIDTH - 8, y, bar.label, ' text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y + 2}" width="{length:.1f}" '
                f'height="{ROW_HEIGHT - 5}" fill="{bar.colour}"/>',
                text(LABEL_WIDTH + length + 6, y, f"{bar.value:.3g}"),
            ]
            y += ROW_HEIGHT
        y += MARGIN
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpu", type=Path, help="from tropic-bench cpu --json")
    parser.add_argument("cuda", type=Path, help="from tropic-bench cuda --json")
    arguments = parser.parse_args()
    print(draw([cpu_panel(read_cases(arguments.cpu)), cuda_panel(read_cases(arguments.cuda))]))


if __name__ == "__main__":
    main()
