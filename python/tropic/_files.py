"""Graph files, by the command's readers."""

import os
import re
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _checks, _native
from ._checks import Semiring
from ._graphs import Zeros, check_zeros

# A name in the header, or a number from 1.
Column: TypeAlias = str | int

_TYPES = {"float32": "f32", "float64": "f64", "int16": "i16", "int32": "i32", "int64": "i64"}
_TYPES["bool"] = "bool"


_FLAGS = (
    (r"--(zeros|format) (edge|none|mtx|gr|edges|npy|metis|tntp|matrix)\b", r"\1='\2'"),
    (r"--weight (\d+)\b", r"weight=\1"),
    (r"--weight (?!alone\b|and\b)(\w+)", r"weight='\1'"),
    (r"--decimal comma", "decimal=','"),
    (r"--decimal point", "decimal='.'"),
    (r"--delimiter space", "delimiter=' '"),
    (r"--delimiter tab", r"delimiter='\\t'"),
    (r"--columns (\w+(?:,\w+)+)", r"columns=(\1)"),
    (r"--skip-rows (\d+)\b", r"skip_rows=\1"),
    (r"--(undirected|unweighted)\b", r"\1=True"),
    (r"--type\b", "dtype"),
    (r"--skip-rows\b", "skip_rows"),
    (r"--(along|columns|decimal|delimiter|format|weight|zeros)\b", r"\1"),
)


def _in_python_terms(message: str) -> str:
    """The readers name each option by the command's flag."""
    for flag, argument in _FLAGS:
        message = re.sub(flag, argument, message)
    return message


def _character(name: str, text: str | None) -> int:
    if text is not None and (len(text) != 1 or not text.isascii()):
        raise ValueError(f"{name} is {text!r}, not one ASCII character")
    return 0 if text is None else ord(text)


def _column(column: Column | None) -> tuple[int, str | None]:
    if column is None or isinstance(column, str):
        return 0, column
    if column < 1:
        raise ValueError(f"a column is {column}, but they count from 1")
    return column, None


def _read_aside(*arguments: Any) -> Any:
    """The reader cannot be stopped, so it has a thread of its own, and Ctrl-C ends the wait."""
    outcome: Future[Any] = Future()

    def read() -> None:
        try:
            outcome.set_result(_native.read_graph(*arguments))
        except Exception as error:
            error.args = tuple(_in_python_terms(x) if type(x) is str else x for x in error.args)
            outcome.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    return outcome.result()


def read_graph(
    path: str | bytes | os.PathLike[Any],
    *,
    format: str = "auto",
    semiring: Semiring = "min-plus",
    dtype: DTypeLike | None = None,
    undirected: bool = False,
    unweighted: bool = False,
    columns: Sequence[Column] | None = None,
    weight: Column | None = None,
    along: Sequence[Column] = (),
    skip_rows: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    zeros: Zeros = None,
) -> tuple[Any, list[str]]:
    """A scipy CSR array, in which a stored 0 is an edge, and the file's name for each vertex.

    The options are the flags of `tropic apsp`. The array has two more attributes, which its copies
    lack. `zones` lists the vertices that paths may not cross, and shortest_paths and Solver honour
    it. `along` is a dict with the values of each of those columns, for Solver.table.
    """
    from scipy.sparse import csr_array

    check_zeros(zeros)
    chosen: list[Column | None] = [None, None] if columns is None else [*columns]
    if isinstance(columns, str) or len(chosen) not in (2, 3):
        raise ValueError(f"columns is {columns!r}, not (from, to) or (from, to, weight)")
    if len(chosen) == 3 and weight is not None:
        raise ValueError("columns and weight both name the weight's column")
    along = [along] if isinstance(along, str | int) else along
    name = None if dtype is None else _checks.check_dtype("a weight", np.dtype(dtype), semiring)
    os.stat(path)  # raises Python's own error for a file that is missing
    kind, *lists, names, notes = _read_aside(
        *(os.fsencode(path), semiring, format, _TYPES.get(name or "", name)),
        *(undirected, unweighted, skip_rows is not None, skip_rows or 0),
        *(_character("delimiter", delimiter), _character("decimal", decimal)),
        [None, "edge", "none"].index(zeros),
        *map(_column, [*chosen, weight][:3]),
        tuple(map(str, along)),
    )
    for note in notes:
        warnings.warn(_in_python_terms(note), stacklevel=2)
    stored = next(name for name, short in _TYPES.items() if short == kind)
    kinds = ("int32", "int32", stored, "float64", "int32")
    starts, ends, weights, values, zones = map(np.frombuffer, lists, kinds)
    n = len(names)
    offsets = np.searchsorted(starts, np.arange(n + 1, dtype=np.int32))
    narrow = offsets.astype(np.int32) if len(ends) < 2**31 else offsets
    graph = csr_array((weights, ends, narrow), shape=(n, n))
    graph.zones = zones
    graph.along = dict(zip(along, values.reshape(len(along), len(ends)), strict=True))
    return graph, names
