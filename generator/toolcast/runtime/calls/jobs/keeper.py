"""Renews the leases of the jobs that run in this process, and gives them back as it ends."""

import asyncio
import contextvars
import threading
import time

from ...store.jobs import StoredJob
from ...support import limits
from ...support.errors import StoreUnavailableError
from ...support.log import log_incident
from ...support.workers import start_in_thread
from .run import Run

_LAST_WRITES_SECONDS = 5


class Keeper:
    def __init__(self) -> None:
        self.runs: set[Run] = set()
        self._lock = threading.Lock()
        self._is_awake = False

    def run_of(self, job: StoredJob) -> Run | None:
        """The run that holds this job, if that is in this process."""
        runs = self.runs.copy()
        return next((run for run in runs if run.job and run.job.runner == job.runner), None)

    def wake(self) -> None:
        """Call this after starting a run. A thread renews leases, as the loop may be held up."""
        with self._lock:
            if not self._is_awake:
                # The thread works for all callers, so it must not inherit this one's context.
                contextvars.Context().run(start_in_thread, self._keep)
                self._is_awake = True

    async def hand_over(self) -> None:
        """Let go of each job once another process could go on with it, or when time runs out."""
        last = time.monotonic() + limits.SHUTDOWN_SECONDS - _LAST_WRITES_SECONDS
        while self.runs and time.monotonic() < last + _LAST_WRITES_SECONDS / 2:
            for run in self.runs.copy():
                run.hand_over(even_if_in_doubt=time.monotonic() > last)
            await asyncio.sleep(0.02)

    def _keep(self) -> None:
        while True:
            time.sleep(limits.JOB_RENEW_SECONDS)
            with self._lock:
                if not (runs := self.runs.copy()):
                    self._is_awake = False
                    return
            try:
                _renew({run.job: run for run in runs if run.job and run.call})
            except StoreUnavailableError:
                pass  # while the store is down, nobody can take a job over either
            except Exception as error:
                log_incident("", error)


def _renew(runs: dict[StoredJob, Run]) -> None:
    if not runs:
        return
    table = next(iter(runs.values())).table
    for job in table.renew([(job, run.message) for job, run in runs.items()]):
        runs[job].on_lease_lost()
    for job, run in runs.items():
        if job.must_stop:
            run.cancel()
