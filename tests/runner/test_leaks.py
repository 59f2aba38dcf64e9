from pathlib import Path

import pytest

from modelrace.history.baselines import History
from modelrace.history.pruning import prune
from modelrace.report.verdict import verdict
from modelrace.runner import logs
from modelrace.runner.leaks import leak_per_call
from modelrace.store.layout import Store
from support import OWN


@pytest.mark.parametrize(
    ("megabytes", "leak"),
    [
        ([100, 110, 120, 130], 100_000),
        ([100, 150, 150, 150], None),
        ([100, 100, 150, 150], None),
        ([100, 140, 150, 152], None),
        ([100, 100.1, 100.2, 100.3], None),
        ([100, 110], None),
    ],
)
def test_only_steady_growth_is_a_leak(megabytes, leak):
    assert leak_per_call([(100 * n, size * 10**6) for n, size in enumerate(megabytes)]) == leak


def test_a_model_that_prints_and_leaks_gets_a_short_log_and_a_warning(race, store):
    row = race(f"{OWN}:Careless", input_shape="1,2", engines="eager", runs=1200)["eager"]
    assert row["leak_bytes_per_call"] == pytest.approx(100_000, rel=0.2)
    assert "eager leaks about" in verdict([row])
    log = Path(row["log_uri"])
    assert log.stat().st_size <= logs.MOST_BYTES
    assert {len(line) for line in log.read_text().splitlines() if "debug" in line} == {10_200}
    assert "lines are left out" in log.read_text()

    log.write_bytes(b"first\n" + b"debug\n" * 10**6 + b"last\n")  # as an earlier release left it
    assert [each["kind"] for each in prune(History(Store.at(store)), 30, False)] == ["logs"]
    lines = log.read_text().splitlines()
    assert (lines[0], lines[-1], len(lines) < 400_000) == ("first", "last", True)
