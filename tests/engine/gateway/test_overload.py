import asyncio
import threading

import pytest

from toolpath.gateway.service import Overloaded, WorkerPool


def test_a_full_pool_refuses_at_once_and_frees_its_places():
    async def crowd():
        pool, gate = WorkerPool("calls", threads=3, max_jobs=3, max_jobs_each=2), threading.Event()
        jobs = [pool.submit("ada", gate.wait), pool.submit("ada", gate.wait)]
        try:
            with pytest.raises(Overloaded, match="This caller is at its limit of 2"):
                pool.submit("ada", gate.wait)
            jobs.append(pool.submit("bob", gate.wait))
            with pytest.raises(Overloaded, match="The server is at its limit of 3"):
                pool.submit("eve", gate.wait)
        finally:
            gate.set()
        await asyncio.gather(*jobs)
        return await pool.submit("ada", lambda: "again")

    assert asyncio.run(crowd()) == "again"
