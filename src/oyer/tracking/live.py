"""Trials on their way to MLflow while the search runs. The search never waits for them.

Whatever does not arrive, because the server is slow or absent, is logged from the search's record afterwards.
"""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from oyer.search.records import StudyResult, TrialRecord
from oyer.tracking.header import Header

if TYPE_CHECKING:
    from oyer.search.study import Study
    from oyer.tracking.ownership import Owner

_running: list["LiveMirror"] = []


class LiveMirror:
    """`describe` is called in the background, where MLflow is imported too."""

    def __init__(self, home: Path, describe: Callable[[], tuple[Header, "Owner"]]) -> None:
        self._sent = Counter[str]()
        self._waiting: SimpleQueue[tuple[StudyResult, TrialRecord] | None] = SimpleQueue()
        self._is_wanted = True
        self._thread = threading.Thread(target=self._log, args=(home, describe), daemon=True)
        self._thread.start()
        _running.append(self)

    def __call__(self, studies: list["Study"]) -> None:
        for study in studies:
            for trial in study.trials[self._sent[study.key] :]:
                self._waiting.put((study.record(), trial))
                self._sent[study.key] += 1

    def _log(self, home: Path, describe: Callable[[], tuple[Header, "Owner"]]) -> None:
        from oyer.tracking.mirror import Mirror
        from oyer.tracking.store import open_store

        with suppress(Exception), open_store(home) as store:
            with store.lock:
                mirror = Mirror(store, *describe())
            while (found := self._waiting.get()) and self._is_wanted:
                with store.lock:
                    mirror.log_trial(*found)

    def close(self) -> None:
        """No more trials will come."""
        self._waiting.put(None)


def stop_live_mirrors() -> None:
    """Wait for the trial that each is logging, so that no other writer logs it again."""
    while _running:
        mirror = _running.pop()
        mirror._is_wanted = False
        mirror.close()
        mirror._thread.join()
