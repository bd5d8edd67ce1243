"""Where PyTorch works, and how it uses several cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def single_threads() -> Iterator[ThreadPoolExecutor]:
    """A pool in which each task has one core. PyTorch's own threads would add in an order that depends on the cores."""
    import joblib
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(joblib.cpu_count() if device() == "cpu" else 1) as pool:
            yield pool
    finally:
        torch.set_num_threads(before)
