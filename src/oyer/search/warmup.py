"""Starts the workers' parent process early, so that its imports overlap the coordinator's own."""

import multiprocessing.forkserver


def warm_up() -> None:
    multiprocessing.forkserver.set_forkserver_preload(["oyer.search.executor"])
    multiprocessing.forkserver.ensure_running()
