"""Jobs on two replicas that are killed, stopped and cut off. `make soak` runs it at length."""

import contextlib
import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.jobs.plant import Plant
from tests.support.postgres import through
from tests.support.specs import eventually

KILLS = int(os.environ.get("SOAK_KILLS", "20"))
# A read, a transactional write, and writes that no rollback undoes, with a key and without.
KINDS = [("report", False), ("book", True), ("ship", True), ("ship", False)]
LIMITS = {"KEPT_JOBS": 10**6, "JOB_DEATHS": 10**6}  # so that every result can be read at the end


class Callers:
    """Each starts a job on any replica, and follows it on any."""

    def __init__(self, replicas):
        self._replicas, self.stopping = replicas, threading.Event()
        self.ends, self.jobs = {}, {}
        self.given_at_once = set()
        """A call that still waits gets its result even while the store cannot take it."""

    def ask(self, chance, tool, token, **arguments):
        """None if it is to be asked again."""
        try:
            answer = chance.choice(self._replicas).work(tool, token, **arguments)
        except (httpx2.TransportError, RuntimeError):  # the replica is gone, or its client closed
            return None
        return None if answer.get("retryable") and "job_id" not in answer else answer

    def keep_calling(self, token):
        chance = random.Random(token)
        for number in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
            tool, has_key = chance.choice(KINDS)
            label = f"{tool}-{token}-{number}"
            arguments = {"label": label, "seconds": chance.uniform(0, 1)}
            arguments |= {"idempotency_key": label} if has_key else {}
            may_retry = has_key or tool == "report"
            while not (end := self._one_try(chance, tool, token, arguments)) and may_retry:
                time.sleep(0.05)
            self.ends[label] = end

    def _one_try(self, chance, tool, token, arguments):
        answer = self.ask(chance, tool, token, **arguments)
        if not (answer and (job_id := answer.get("job_id"))):
            return answer

        def look(who):
            return eventually(lambda: self.ask(chance, "get_job", who, job_id=job_id), 90)

        assert look(f"not-{token}")["error"] == "NOT_FOUND"
        if answer.get("status") == "done":
            self.given_at_once.add(arguments["label"])
        while answer.get("status") == "working":
            answer = look(token)
        self.jobs[arguments["label"]] = token, job_id
        return None if answer.get("retryable") else answer


@pytest.mark.slow
@pytest.mark.timeout(240 + 4 * KILLS)
def test_no_result_is_lost_and_no_write_runs_twice(works, cluster, bouncer, tmp_path):
    plant, chance = (
        Plant(works, through(cluster.new_database(), bouncer), tmp_path),
        random.Random(32),
    )
    with contextlib.closing(plant), ThreadPoolExecutor(8) as pool:
        replicas = [plant.replica(**LIMITS) for _ in range(2)]
        callers = Callers(replicas)
        expiring = replicas[0].work("short_lived")
        calling = [pool.submit(callers.keep_calling, f"c{n}") for n in range(8)]
        try:
            for fault in range(KILLS):
                time.sleep(chance.uniform(0.3, 1.5))
                if fault % 250 == 10:
                    cluster.stop()
                    cluster.start()
                with replicas[which := chance.randrange(2)] as replica:
                    (replica.process.terminate if fault % 4 == 3 else replica.process.kill)()
                    replica.process.wait(40)
                    assert "Traceback" not in replica.stderr
                replicas[which] = plant.replica(**LIMITS)
        finally:
            callers.stopping.set()
        for each in calling:
            each.result()
        check(plant, replicas[0], callers)
        assert not plant.rows("SELECT 1 FROM toolcast_jobs WHERE tool = 'works_short_lived'")
        assert replicas[0].look(expiring)["error"] == "NOT_FOUND"


def check(plant, replica, callers):
    log, outcomes = Counter(plant.log), Counter()
    for label, end in callers.ends.items():
        tool = label.partition("-")[0]
        outcome = end and (end.get("error") or end["status"])
        outcomes[tool, outcome] += 1
        if tool == "ship":
            assert log[f"began {label}"] <= 1 and outcome in ("done", "OUTCOME_UNKNOWN", None)
        else:
            assert outcome == "done", end
        if outcome == "done":
            token, job_id = callers.jobs[label]
            assert (end["result"]["label"], end["result"]["caller"]) == (label, token)
            assert log[f"ended {label}"]
            is_stored = label not in callers.given_at_once
            later = replica.look({"job_id": job_id}, 0 if is_stored else 20, token)
            may_be_unknown = tool == "ship" and not is_stored
            assert later == end or (may_be_unknown and later["error"] == "OUTCOME_UNKNOWN")
    booked = [(label,) for label in callers.ends if label.startswith("book")]
    assert sorted(plant.rows("SELECT label FROM works_rows")) == sorted(booked)
    again = sum(count > 1 for line, count in log.items() if line.startswith("began"))
    assert again, "no fault met a job"
    print(f"\n{len(callers.ends)} jobs, of which {again} ran again: {dict(outcomes)}")
