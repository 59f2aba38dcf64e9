import os
import signal
import threading
import time
from pathlib import Path

import psutil
import pytest

from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from modelrace.runner.side_by_side import side_by_side


def test_so_many_run_at_once_and_results_keep_their_order():
    pair, busy, most = threading.Barrier(2, timeout=60), set(), []

    def work(number):
        busy.add(number)
        pair.wait()
        most.append(len(busy))
        pair.wait()
        busy.remove(number)
        return -number

    assert side_by_side(work, range(6), 2) == [0, -1, -2, -3, -4, -5]
    assert set(most) == {2}


@pytest.mark.parametrize("ending", [KeyboardInterrupt, LookupError])
def test_ctrl_c_or_an_error_ends_the_others_children_and_their_waits_for_the_host(ending):
    pids, ready = [], threading.Barrier(3, timeout=120)

    def sleep():
        with Child(Runtime(()), Path(os.devnull), 3600) as child:
            pids.append(child.pid)
            ready.wait()
            child.call(time.sleep, 3600)

    def wait_for_the_host():
        ready.wait()
        with lock.working():
            pids.append("it worked beside a race")

    def end():
        ready.wait()
        if ending is LookupError:
            raise LookupError
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with lock.timing(), pytest.raises(ending):
            side_by_side(lambda job: job(), [sleep, wait_for_the_host, end], 3)
    finally:
        signal.signal(signal.SIGINT, usual)
    (pid,) = pids
    assert not psutil.pid_exists(pid)
