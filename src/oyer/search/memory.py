"""A rough forecast of a fit's peak memory, so that large data slows a search down and does not exhaust the machine."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from oyer.encoders.sets import FeatureSet, get_encoder
from oyer.processes import usable_cores
from oyer.search.data import TrainingData


def container_limits(system: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's control group and of those above it, in either version of cgroups."""
    with suppress(OSError):
        for line in (system / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if "memory" in controllers.split(",") or not controllers:
                root, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
                for folder in [Path(group.lstrip("/")), *Path(group.lstrip("/")).parents]:
                    with suppress(OSError, ValueError):
                        yield int((system / "sys/fs/cgroup" / root / folder / name).read_text())


def machine_bytes() -> int:
    return min([int(psutil.virtual_memory().total), *container_limits()])


def fit_bytes(data: TrainingData, family: str, feature_set: FeatureSet) -> int:
    style = data.plugins.family(family).style
    return sum(get_encoder(part.encoder).fit_bytes(part, data.rows, data.vectors, style) for part in feature_set.parts)


def too_large(data: TrainingData, family: str, feature_set: FeatureSet) -> str | None:
    needed, memory = fit_bytes(data, family, feature_set), machine_bytes()
    if needed <= memory:
        return None
    return f"a fit would need about {needed / 1e9:.3g} GB of memory, and this machine has {memory / 1e9:.3g}"


def affordable_workers(data: TrainingData, pairs: Iterable[tuple[str, FeatureSet]]) -> int:
    """As many as there are cores, or as the largest fit leaves room for."""
    largest = max([1, *(fit_bytes(data, family, feature_set) for family, feature_set in pairs)])
    return max(1, min(usable_cores(), machine_bytes() // largest))
