import pytest

from modelrace import units
from modelrace.report.details import details
from modelrace.report.terminal import print_results
from modelrace.report.verdict import assurance, shortfalls, verdict
from support import row

GATED = {"gate": "not proven", "gate_measure": "score", "gate_limit": 0.99}
GATED |= {"gate_value": 0.993, "gate_low": 0.97, "gate_high": 1.016}
WARNED = {"precision": "fp32", "warning": "NaN on zeros"}
SUBNORMAL = {"subnormal_weights": 9, "subnormal_slowdown": 50}


def finisher(engine, rank, speedup, tied=False, **columns):
    interval = {"speedup_low": speedup * 0.9, "speedup_high": speedup * 1.1}
    return row(
        engine, rank=rank, speedup=speedup, tied_with_best=tied or rank == 1, **interval, **columns
    )


@pytest.mark.parametrize(
    ("race", "line"),
    [
        (
            [finisher("a", 1, 2), finisher("eager", 2, 1)],
            "Verdict: ship a, 2.00x as fast as eager (1.80 to 2.20).",
        ),
        (
            [finisher("a", 1, 2), finisher("b", 2, 1.9, True), finisher("eager", 3, 1)],
            "Verdict: a and b tie for fastest; a is 2.00x as fast as eager (1.80 to 2.20).",
        ),
        (
            [finisher("a", 1, 1.02), finisher("eager", 2, 1, True)],
            "Verdict: stay on eager; a only ties with it.",
        ),
        (
            [
                finisher("a", 1, 13.48) | {"speedup_low": 0.19, "speedup_high": 966},
                finisher("eager", 2, 1, True),
            ],
            "Verdict: inconclusive; a is 13.48x as fast as eager (0.19 to 966.00), which is too "
            "uncertain to choose between a and eager. Race again on a quiet host, or for longer, "
            "with --budget or --runs.",
        ),
        (
            [
                finisher("a", 1, 10) | {"speedup_high": 14},
                finisher("b", 2, 9.9, True),
                finisher("eager", 3, 1),
            ],
            "Verdict: a and b tie for fastest; a is 10.00x as fast as eager (9.00 to 14.00).",
        ),
        (
            [finisher("eager", 1, 1), finisher("a", 2, 0.5)],
            "Verdict: stay on eager; every export is slower.",
        ),
        (
            [finisher("eager", 1, 1, noisy=True), row("a", "mismatch")],
            "Provisional verdict (noisy host): stay on eager; no export is ok.",
        ),
        (
            [row("a", precision="int4"), finisher("eager", 1, 1)],
            "Verdict: stay on eager; no export qualifies. Not checked for accuracy, so not "
            "considered: a.",
        ),
        (
            [finisher("a", 1, 2, control_id="eager[a]"), finisher("eager", 2, 1), row("eager[a]")],
            "Verdict: ship a, 2.00x as fast as eager[a] (1.80 to 2.20).",
        ),
        (
            [finisher("a", 1, 3, **GATED), finisher("eager", 2, 1)],
            "Verdict: ship a, 3.00x as fast as eager (2.70 to 3.30). a keeps 99.30% (97.0% to "
            "101.6%) of eager's score: the gate of 99% is passed, but not proven.",
        ),
        (
            [finisher("a", 1, 0.5, objective="size", artifact_bytes=2000), finisher("eager", 2, 1)],
            "Verdict: ship a, the smallest at 2.00 kB; it is 0.50x as fast as eager (0.45 to "
            "0.55).",
        ),
        (
            [finisher("a", 1, 2), row("eager", unranked="too slow")],
            "Verdict: ship a, 2.00x as fast as eager (1.80 to 2.20).",
        ),
        (
            [finisher("a", 1, 2, **WARNED), finisher("b", 2, 1.9, True), finisher("eager", 3, 1)],
            "Verdict: a and b tie for fastest; b is 1.90x as fast as eager (1.71 to 2.09). "
            "Warning: a is wrong on an input unlike your real ones: NaN on zeros.",
        ),
        (
            [finisher("a", 1, 2, **WARNED), finisher("b", 2, 1.5), finisher("eager", 3, 1)],
            "Verdict: ship a, 2.00x as fast as eager (1.80 to 2.20). "
            "Warning: a is wrong on an input unlike your real ones: NaN on zeros.",
        ),
        (
            [finisher("a", 1, 60, **SUBNORMAL), finisher("eager", 2, 1, **SUBNORMAL)],
            "Verdict: ship a, 60.00x as fast as eager (54.00 to 66.00). The speed-ups owe much to "
            "the model's 9 subnormal weights: eager takes 50.00x as long as with those set to "
            "zero.",
        ),
        ([row("a", unranked="large"), row("eager")], "Verdict: nothing meets the limits."),
        ([row("eager", "failed")], "No verdict: no contestant finished."),
        (
            [row("a", rank=1), row("eager", "failed")],
            "No verdict: eager didn't finish, so there is nothing to measure against.",
        ),
    ],
)
def test_the_verdict(race, line):
    assert verdict(race) == line


@pytest.mark.parametrize(
    ("rows", "named", "fails"),
    [
        ([row("a"), row("b", "unsupported")], [], False),
        ([row("a"), row("b", "unsupported")], ["b"], True),
        ([row("a"), row("a", "skipped")], ["a"], False),
        ([row("a"), row("b", "mismatch")], [], True),
        ([row("a"), row("b", "failed")], [], True),
        ([row("a", "unsupported")], [], True),
        ([row("a"), row("a", "unsupported", model="other")], [], True),
        ([], ["eager"], False),
        ([row("a", contestant="a+x-bf16"), row("a", "skipped", contestant="a+y")], ["a+x"], False),
        ([row("a", contestant="a+x"), row("a", "skipped", contestant="a+y")], ["a+y"], True),
        ([row("a", contestant="a:own.xml"), row("a", "unsupported")], ["a"], True),
    ],
)
def test_what_makes_a_run_exit_with_1(rows, named, fails):
    assert bool(shortfalls([row("eager"), *rows], named)) == fails


def test_users_text_stays_text(capsys):
    reason = "index [/red] :smile: out of range"
    print_results(
        [row("eager", "failed", model="[bold]m", reason=reason, precision="fp32", threads=1)]
    )
    out = capsys.readouterr().out
    assert reason in out
    assert "[bold]m" in out


def test_figures_keep_three_digits():
    values = [0.07412, 18.46, 1234.5, 0, None]
    assert list(map(units.figure, values)) == ["0.0741", "18.5", "1234", "0", "-"]
    assert list(map(units.size, [999, 46_800_000, 2 * 10**9])) == ["999 B", "46.8 MB", "2.00 GB"]


@pytest.mark.parametrize(("speedup", "explained"), [(1.21, True), (0.98, False)])
def test_a_speed_up_that_the_medians_dont_bear_out_is_explained(speedup, explained):
    export = row("openvino", latency_p50_ms=0.590, speedup=speedup, latency_change_pct=-1.0)
    line = details(export, [row("eager", latency_p50_ms=0.572), export])
    assert ("the two p50s alone give 0.97x" in line) == explained


def test_only_fp32_without_a_warning_is_called_right():
    rows = [row("eager"), row("a", precision="fp32"), row("b", **WARNED), row("c", "mismatch")]
    rows += [row("d", precision="int8", agreement=0.95), row("e", precision="int8")]
    assert assurance(rows) == [
        "Wrong answers: c.",
        "Right answers, within the tolerance of eager's: a.",
        "Not eager's answers, but within the limits for a lower precision: d.",
    ]
