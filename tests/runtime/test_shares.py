import asyncio
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolcast.runtime.support.shares import Shares


def take_all(shares, owner):
    taken = 0
    while shares.take(owner):
        taken += 1
    return taken


def test_each_caller_gets_half_of_what_the_others_leave():
    shares = Shares(16)
    assert [take_all(shares, owner) for owner in "abcdef"] == [8, 4, 2, 1, 1, 0]
    assert take_all(Shares(16), None) == 16


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(1, 9), st.booleans())))
def test_nothing_is_lent_twice_or_lost(steps):
    shares, held = Shares(20), []
    for owner, amount, gives_back in steps:
        if gives_back and held:
            shares.give_back(*held.pop(0))
        elif shares.take(owner, amount):
            held.append((owner, amount))
        assert shares.free == 20 - sum(amount for _, amount in held) >= 0


def test_those_who_wait_take_turns_by_caller():
    shares, order = Shares(1), []

    async def use(owner):
        assert await shares.wait_async(owner, 20)
        order.append(owner)
        await asyncio.sleep(0)
        shares.give_back(owner)

    async def main():
        await asyncio.gather(*map(use, "aaaaabb"))

    asyncio.run(main())
    assert "".join(order) == "aababaa"


@pytest.mark.parametrize("is_granted_meanwhile", [False, True])
def test_a_wait_that_is_given_up_holds_nothing(is_granted_meanwhile):
    shares = Shares(1)

    async def main():
        shares.take("a")
        assert not await shares.wait_async("b", 0.01)
        waiting = asyncio.create_task(shares.wait_async("b", 20))
        await asyncio.sleep(0)
        waiting.cancel()
        if not is_granted_meanwhile:
            await asyncio.wait([waiting])
        shares.give_back("a")
        await asyncio.wait([waiting])

    asyncio.run(main())
    assert shares.free == 1


def test_a_thread_waits_until_there_is_room():
    shares = Shares(1)
    shares.take("a")
    assert not shares.wait("b", 0.01)
    threading.Timer(0.05, shares.give_back, ["a"]).start()
    assert shares.wait("b", 20)


def test_what_one_has_overdrawn_is_not_held_against_another():
    shares = Shares(100)
    shares.overdraw("greedy", 300)
    shares.overdraw("modest", 20)
    assert (shares.is_overdrawn("greedy"), shares.is_overdrawn("modest")) == (True, False)
