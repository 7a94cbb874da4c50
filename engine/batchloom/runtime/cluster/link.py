"""A manager's connection to the scheduler, kept up by a thread of its own, so that the manager never waits for it."""

import asyncio
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from queue import SimpleQueue
from types import NoneType
from typing import Any, NamedTuple

from distributed import Client, KilledWorker

from batchloom.problems import BatchloomError
from batchloom.runtime.cluster import nodes
from batchloom.runtime.cluster.configuration import Cluster
from batchloom.runtime.cluster.tickets import ADVERT, Member, Ticket, batchloom_force, batchloom_task

_LOOK_SECONDS = 0.5
_SILENT_SECONDS = 10
"""Dask's workers report at least every five."""
_CLOSING_SECONDS = 2


class Sight(NamedTuple):
    members: tuple[Member, ...] = ()
    trouble: str = ""
    """Why the scheduler cannot be asked."""


class Link:
    def __init__(self, cluster: Cluster, wake: Callable[[], None]) -> None:
        self.sight: Sight | None = None
        """None until the first attempt to connect has ended."""
        self.answers: SimpleQueue[tuple[Ticket, str | None]] = SimpleQueue()
        self._cluster = cluster
        self._wake = wake
        self._client: Client | None = None
        self._calls: set[asyncio.Task[None]] = set()
        self._spent: list[object] = []
        """Futures to release together: Dask holds a message back for 10 ms after the one before."""
        self._heard: dict[str, tuple[float, float]] = {}
        self._is_up = threading.Event()
        self._thread = threading.Thread(target=lambda: nodes.run_loop(self._keep_up()), daemon=True)

    def open(self) -> None:
        nodes.silence_dask()
        self._thread.start()
        self._is_up.wait()

    def close(self) -> None:
        if self._is_up.is_set():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join(3 * _CLOSING_SECONDS)

    def offer(self, ticket: Ticket, member: Member) -> None:
        """An answer follows, when the task has ended or was not taken."""

        async def call() -> None:
            answer = await self._submit(member, batchloom_task, ticket)
            self.answers.put((ticket, answer))
            self._wake()

        self._loop.call_soon_threadsafe(self._start, call)

    def force(self, hierarchy: str, cycle: int) -> None:
        async def call() -> None:
            members = self.sight.members if self.sight else ()
            await asyncio.gather(*(self._submit(member, batchloom_force, hierarchy, cycle) for member in members))

        self._loop.call_soon_threadsafe(self._start, call)

    def _start(self, call: Callable[[], Any]) -> None:
        self._calls.add(task := asyncio.create_task(call()))
        task.add_done_callback(self._calls.discard)

    async def _submit(self, member: Member, function: Callable[..., Any], *arguments: object) -> str | None:
        client: Any = self._client
        if client is None or client.status != "running":
            return None
        # A key of its own each time, or Dask would answer with an earlier result.
        key = f"{function.__name__}-{uuid.uuid4().hex}"
        try:
            future = client.submit(function, member.name, *arguments, key=key, workers=[member.address], retries=0)
            await future.exception()
            self._spent.append(future)
            # Fetching a result is a round trip through the scheduler, and the usual one is told by its type.
            answer: str | None = None if future.type is NoneType else await future
        except (KilledWorker, CancelledError, OSError):  # the trace knows what became of it
            return None
        except Exception as error:
            return f"Dask cannot deliver it: {type(error).__name__}: {error}"
        return answer

    async def _keep_up(self) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        self._is_up.set()
        connecting = asyncio.create_task(self._stay_connected())
        await self._closing.wait()
        # Dask and asyncio both leave a socket open when they are cancelled at the end of its handshake.
        await asyncio.wait([connecting], timeout=_CLOSING_SECONDS)
        connecting.cancel()
        await asyncio.wait([connecting])

    async def _stay_connected(self) -> None:
        while not self._closing.is_set():
            client: Any = None
            try:
                async with asyncio.timeout(nodes.CONNECT_SECONDS):
                    await nodes.knock(self._cluster)
                    self._client = await (client := nodes.new_client(self._cluster))
                while client.status == "running" and not self._closing.is_set():
                    async with asyncio.timeout(nodes.CONNECT_SECONDS):
                        self._see(Sight(self._members(await client.scheduler.identity(n_workers=-1))))
                    self._spent.clear()
                    await self._rest()
            except Exception as error:
                self._see(Sight(trouble=nodes.cause_of(error)))
            finally:
                self._client = None
                self._spent.clear()
                if client is not None:
                    with suppress(Exception):
                        await client.close(timeout=_CLOSING_SECONDS)
            await self._rest()

    async def _rest(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), _LOOK_SECONDS)

    def _members(self, identity: dict[str, Any]) -> tuple[Member, ...]:
        """Without those that have fallen silent, which the scheduler gives up only much later."""
        now, heard, members = time.monotonic(), {}, []
        for address, worker in identity["workers"].items():
            stamp, since = self._heard.get(address, (None, now))
            heard[address] = (worker["last_seen"], since if stamp == worker["last_seen"] else now)
            if (advert := worker["metrics"].get(ADVERT)) and now - heard[address][1] < _SILENT_SECONDS:
                members.append(Member(address, advert["name"], tuple(advert["pools"]), advert["slots"], advert["busy"]))
        self._heard = heard
        return tuple(sorted(members, key=lambda member: member.name))

    def _see(self, sight: Sight) -> None:
        if sight != self.sight:
            self.sight = sight
            self._wake()


def look(cluster: Cluster) -> tuple[Member, ...]:
    """The workers that are connected now."""
    has_seen = threading.Event()
    with closing(Link(cluster, has_seen.set)) as link:
        link.open()
        has_seen.wait()
        sight = link.sight or Sight()
    if sight.trouble:
        raise BatchloomError("cluster-away", f"The scheduler at {cluster.address} cannot be reached: {sight.trouble}.")
    return sight.members
