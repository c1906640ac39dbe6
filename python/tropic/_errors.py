"""The exception for each of the library's statuses."""


class CudaError(RuntimeError):
    """CUDA failed, or there is no CUDA back end, driver or GPU."""


class ImprovingCycleError(ArithmeticError):
    """A cycle improves for ever, as a negative one does in min-plus. `vertex` lies on it."""

    def __init__(self, message: str, vertex: int = -1) -> None:
        super().__init__(message)
        self.vertex = vertex


class DeadlockError(ValueError):
    """A cycle of a timed event graph holds no token. `vertex` lies on it."""

    def __init__(self, message: str, vertex: int = -1) -> None:
        super().__init__(message)
        self.vertex = vertex


# The numbers are those of tropic_status.
_IMPROVING_CYCLE = 4
_DEADLOCK = 15
_EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: TypeError,
    3: MemoryError,
    5: OverflowError,
    7: ValueError,
    8: OSError,
    **dict.fromkeys(range(9, 14), CudaError),
}


def error_for(status: int, message: bytes, cycle_vertex: int) -> Exception:
    text = message.decode(errors="replace")
    if text.startswith("tropic_"):  # the C call's name means nothing to a Python caller
        text = text.partition(": ")[2]
    if status == _IMPROVING_CYCLE:
        return ImprovingCycleError(text, cycle_vertex)
    if status == _DEADLOCK:
        return DeadlockError(text, cycle_vertex)
    return _EXCEPTIONS.get(status, RuntimeError)(text)
