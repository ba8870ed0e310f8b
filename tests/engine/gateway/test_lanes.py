import asyncio
import threading

import pytest

from toolpath.gateway.service import Lane, Overloaded


def test_a_full_lane_refuses_at_once_and_frees_its_places():
    async def crowd():
        lane, gate = Lane("calls", threads=3, places=3, places_each=2), threading.Event()
        jobs = [lane.submit("ada", gate.wait), lane.submit("ada", gate.wait)]
        try:
            with pytest.raises(Overloaded, match="This caller has its limit of 2"):
                lane.submit("ada", gate.wait)
            jobs.append(lane.submit("bob", gate.wait))
            with pytest.raises(Overloaded, match="The server has its limit of 3"):
                lane.submit("eve", gate.wait)
        finally:
            gate.set()
        await asyncio.gather(*jobs)
        return await lane.submit("ada", lambda: "again")

    assert asyncio.run(crowd()) == "again"
