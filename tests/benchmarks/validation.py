"""From raw arguments to a typed object, beside strict pydantic; and refusing a huge argument."""

import asyncio
import importlib
import sys
import timeit
from statistics import median

from pydantic import BaseModel, ConfigDict

from tests.benchmarks import workload
from tests.benchmarks.harness import table
from tests.benchmarks.peers.python import Category, Limit, Owner, Price, Query
from toolcast.runtime.calls.dispatch import Dispatcher
from toolcast.schema.values import dumps, loads


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)
    query: Query
    category: Category
    max_price: Price
    owner: Owner
    limit: Limit = 10
    verified: bool = False


def paired(first, second, number, rounds=21):
    times = [
        [timeit.timeit(job, number=number) / number for job in (first, second)]
        for _ in range(rounds)
    ]
    return median(a for a, _ in times), median(b for _, b in times), median(b / a for a, b in times)


def report(folder):
    sys.path.insert(0, str(folder))
    contract = importlib.import_module("bench13_contract.registry").CONTRACT
    parse, validate, arguments = contract.tools[0].parse, Strict.model_validate, workload.ARGUMENTS
    assert vars(parse(arguments)) == validate(arguments).model_dump()
    ours, theirs, ratio = paired(lambda: parse(arguments), lambda: validate(arguments), 20_000)
    rows = [
        [
            "Six arguments",
            f"{ours * 1e6:.2f} µs",
            f"strict pydantic: {theirs * 1e6:.2f} µs ({ratio:.2f}x)",
        ]
    ]
    dispatcher = Dispatcher(contract, None)
    for name, huge in (("string", "x" * 4_000_000), ("array", [{}] * 1_300_000)):
        data = dumps({**arguments, "query": huge})

        def refuse(sent=loads(data)):  # noqa: B008
            reply = asyncio.run(dispatcher.call("bench_search_0", sent, dispatcher.local))
            assert reply.error == "INVALID_ARGUMENT"

        ours, theirs, ratio = paired(refuse, lambda data=data: loads(data), 1, rounds=5)
        rows.append(
            [
                f"Refusing a 4 MB {name}",
                f"{ours * 1e3:.0f} ms",
                f"parsing it: {theirs * 1e3:.0f} ms ({ratio:.2f}x)",
            ]
        )
    return table(["Validation", "toolcast", "Beside"], rows)
