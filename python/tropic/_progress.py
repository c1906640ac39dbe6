"""The library's phases, as one count that only rises."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias


class Bar(Protocol):
    total: Any

    def update(self, n: int, /) -> object: ...


Progress: TypeAlias = Callable[[int, int], object] | Bar | None


class Reporter:
    """The library calls it for the pivots of a dense closure, if any, and then for `rows` rows."""

    def __init__(self, progress: Any, rows: int) -> None:
        if not callable(progress) and not hasattr(progress, "update"):
            raise TypeError("progress must be a function of (done, total), or a tqdm bar")
        self._progress, self._rows, self._pivots, self._done = progress, rows, 0, 0

    def __call__(self, of_pivots: bool, done: int, total: int) -> None:
        if of_pivots:
            self._pivots = total
        else:
            done = self._pivots + done * self._rows // max(total, 1)
        if done <= self._done:
            return
        if hasattr(self._progress, "update"):
            self._progress.total = self._pivots + self._rows
            self._progress.update(done - self._done)
        else:
            self._progress(done, self._pivots + self._rows)
        self._done = done

    def finish(self) -> None:
        self(False, 1, 1)


def reporter(progress: Progress, rows: int) -> Reporter | None:
    return None if progress is None else Reporter(progress, rows)
