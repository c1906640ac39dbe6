"""GCC's OpenMP runtime waits for ever for threads that a fork has left behind, whichever library
started them. So a forked child computes on one thread."""

import os
from contextlib import suppress
from pathlib import Path

_FORKED_WITHOUT_EXEC = 0x40  # among Linux's flags of a process


def _inherited_openmp() -> bool:
    """For a child that imports Tropic only after its fork. It must run before _native loads."""
    with suppress(OSError):
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        if flags & _FORKED_WITHOUT_EXEC:
            return b"/libgomp" in Path("/proc/self/maps").read_bytes()
    return False


count = 0
"""The forks between the first process and this one."""


def _note_fork() -> None:
    from . import _native

    global count
    count += 1
    _native.use_one_thread()


if _inherited_openmp():
    _note_fork()
os.register_at_fork(after_in_child=_note_fork)
