"""What a generator's figures on windows of text mean for its status."""

import dataclasses

from modelrace.pipeline.records import Entry, Run
from modelrace.race import gate
from modelrace.spec.scores import Score

_WINDOWS = "windows of text"
_OWN_TEXT = "checked on modelrace's built-in text; to check it on yours, give --data"
_WORTH_TIMING = 1.5
"""Up to this multiple of eager's perplexity, one that misses the gate is still timed."""


def judged_on_text(run: Run, entry: Entry, score: Score) -> Entry:
    snapshot, verified = entry.prepared.snapshot, entry.verified
    assert snapshot and verified
    is_exact = entry.setting.precision == "fp32"
    proof = dataclasses.replace(
        verified.proof,
        inputs={**verified.proof.inputs, _WINDOWS: score.samples},
        worst_diff=max(verified.proof.worst_diff, score.parity.max_rel_diff),
        remarks=verified.proof.remarks + (() if is_exact or snapshot.scored else (_OWN_TEXT,)),
    )
    verified = dataclasses.replace(verified, proof=proof)
    entry = dataclasses.replace(entry, score=score, verified=verified)
    if entry.ok and (problem := score.unscored or (is_exact and score.parity.problem)):
        return entry.stopped("mismatch", problem)
    if is_exact or score.unscored:
        return entry
    return (
        _at_the_gate(run, entry, score) if snapshot.is_trained else _by_agreement(run, entry, score)
    )


def _at_the_gate(run: Run, entry: Entry, score: Score) -> Entry:
    limit, nats = run.suite.most_perplexity, score.kl_divergence or 0.0
    gated, was_ok = gate.on_perplexity(score, limit), entry.ok
    if score.agreement < run.suite.least_top_token_agreement:
        return _by_agreement(run, entry, score)
    entry = entry.at_gate(gated)
    if entry.ok and nats > gate.most_divergence(limit):
        return dataclasses.replace(entry, gated=None).stopped(
            "mismatch",
            f"its perplexity is {gated.value:.4g} times eager's, but that hides a KL divergence of "
            f"{nats:.2g}, and the gate of {limit:g} allows {gate.most_divergence(limit):.2g}",
        )
    is_sound = gated.value <= _WORTH_TIMING and nats <= gate.most_divergence(gated.value)
    return dataclasses.replace(entry, near_miss=was_ok and not entry.ok and is_sound)


def _by_agreement(run: Run, entry: Entry, score: Score) -> Entry:
    return entry.at_gate(gate.on_agreement(score.agreement, score.tokens, run.suite.min_agreement))
