"""The unit that is timed for a concurrent contestant: requests, several in flight at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from modelrace.runner.timing import time_calls

# Long enough for starting the threads, and for the last requests running alone, to count little.
REQUESTS_IN_A_LANE = 4
_SHORTEST_S = 0.01


class Burst:
    """Each lane is a thread that sends its next request as soon as it has an answer."""

    def __init__(self, lanes: Sequence[Callable[[], Any]]) -> None:
        self._lanes = lanes
        self._threads = ThreadPoolExecutor(len(lanes))
        self.request_ms: list[float] = []

    def __call__(self) -> None:
        timed = self._threads.map(
            lambda lane: time_calls(lane, REQUESTS_IN_A_LANE, _SHORTEST_S), self._lanes
        )
        self.request_ms += [ms for latencies_ms in timed for ms in latencies_ms]

    def share_out(self, requests: Sequence[Sequence[Callable[[], Any]]]) -> list[float]:
        """The latency of each request, which is given as its call on every lane."""
        waiting, latencies_ms = iter(range(len(requests))), [0.0] * len(requests)

        def serve(lane: int) -> None:
            for index in waiting:
                (latencies_ms[index],) = time_calls(requests[index][lane])

        list(self._threads.map(serve, range(len(self._lanes))))
        return latencies_ms

    def answers(self) -> list[Any]:
        """One from each lane, all asked for at once."""
        return list(self._threads.map(lambda lane: lane(), self._lanes))
