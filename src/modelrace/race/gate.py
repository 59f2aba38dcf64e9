"""Whether a contestant in a lower precision, which differs from eager, is still good enough."""

import math
from dataclasses import replace

from scipy.special import stdtrit

from modelrace.spec.scores import PERPLEXITY, GateResult, PairedSums, Score, Trial

_Z = 1.96
_DIVERGENCE_LEEWAY, _LEAST_DIVERGENCE = 3, 0.01
_KEPT = {
    "score": "keeps {:.2%} of that",
    "word accuracy": "keeps {:.2%} of its word accuracy",
    "agreement": "agrees with eager on {:.2%}",
    "cosine": "has a mean cosine to eager's features of {:.2%}",
    "neighbours": "finds {:.2%} of eager's nearest neighbours",
}


def on_score(score: Score, eager: Score, limit: float) -> GateResult | None:
    """The share of eager's score that it keeps. None where eager has no score to keep."""
    if eager.is_error_rate:
        return _on_error_rate(score, eager, limit)
    if not eager.value or not math.isfinite(eager.value):
        return None
    if score.value is None or not math.isfinite(score.value):
        return GateResult("score", 0.0, None, None, limit)
    change = (score.value - eager.value) / abs(eager.value)
    # Not knowing which way is better, any change counts as a loss.
    share = 1 + (score.direction * change if score.direction else -abs(change))
    if score.change:
        low, high = sorted(1 + score.direction * end / abs(eager.value) for end in score.change)
    elif (margin := _margin(score.pairs or _paired(score, eager))) is not None:
        low, high = share - margin, share + margin
    else:
        return GateResult("score", share, None, None, limit)
    if score.coarse:  # as `_margin` allows for one change each way
        least = _Z * math.sqrt(2) * (score.step or 1 / score.samples) / abs(eager.value)
        low, high = min(low, share - least), max(high, share + least)
    return GateResult("score", share, low, high if score.direction else min(1.0, high), limit)


def _on_error_rate(score: Score, eager: Score, limit: float) -> GateResult | None:
    """Judged by what is right, as top-1 is: 1% of the errors would be less than one word."""
    own, eagers = (
        replace(
            each,
            value=None if each.value is None else 1 - each.value,
            change=each.change and (-each.change[1], -each.change[0]),
            direction=1,
            is_error_rate=False,
        )
        for each in (score, eager)
    )
    if not (eagers.value and eagers.value > 0 and (gated := on_score(own, eagers, limit))):
        return None
    return replace(gated, measure="word accuracy", one_error=(eager.step or 0) / eagers.value)


def on_perplexity(score: Score, limit: float) -> GateResult:
    """The multiple of eager's perplexity, which may be `limit` at most."""
    if score.value is None or not score.eager_value:
        return GateResult(PERPLEXITY, math.inf, None, None, limit)
    low, high = (
        (1 + end / score.eager_value for end in score.change) if score.change else (None,) * 2
    )
    return GateResult(PERPLEXITY, score.value / score.eager_value, low, high, limit)


def most_divergence(limit: float) -> float:
    """Perplexity rises by about e to the KL divergence. Where it rises far less, the text hides
    the damage: a model that only grows less sure gains on text that it predicts badly."""
    return max(_LEAST_DIVERGENCE, _DIVERGENCE_LEEWAY * math.log(limit))


def on_likeness(score: Score, by_cosine: bool, limit: float) -> GateResult:
    """Where there is no score. Vectors must pass by their cosine and by their neighbours."""
    measures = {"cosine" if by_cosine else "agreement": score.agreement}
    measures |= {} if score.overlap is None else {"neighbours": score.overlap}
    worst = min(measures, key=measures.__getitem__)
    return replace(on_agreement(measures[worst], score.samples, limit), measure=worst)


def on_agreement(agreement: float, samples: int, limit: float) -> GateResult:
    """With Wilson's interval."""
    shrink = 1 + _Z**2 / samples
    centre = (agreement + _Z**2 / (2 * samples)) / shrink
    variance = max(0.0, agreement * (1 - agreement)) / samples + _Z**2 / (4 * samples**2)
    margin = _Z * math.sqrt(variance) / shrink
    return GateResult(
        "agreement", agreement, max(0.0, centre - margin), min(1.0, centre + margin), limit
    )


def shortfall(gated: GateResult, score: Score | None = None, eager: Score | None = None) -> str:
    """Why it is under the gate, with both scores."""
    if gated.measure == PERPLEXITY:
        return (
            f"its perplexity is {gated.value:.4g} times eager's, over the gate of {gated.limit:g}"
        )
    scores = ""
    if score and eager and eager.value is not None:
        form = ".2%" if eager.accuracy is not None or eager.is_error_rate else ".5g"
        own = "nothing" if score.value is None else format(score.value, form)
        scores = f"it scores {own} against eager's {eager.value:{form}}, and "
    kept = _KEPT[gated.measure].format(max(0.0, gated.value))
    return f"{scores or 'it '}{kept}, under the gate of {gated.limit * 100:g}%"


def does_well(trial: Trial, least_share: float, least_agreement: float) -> bool:
    """On its calibration data. Without labels it must clear the gate by half of what is left."""
    if trial.kept is not None:
        return trial.kept >= least_share
    if trial.right is None or not trial.eager_right:
        return trial.agreement >= (1 + least_agreement) / 2
    return trial.right >= least_share * trial.eager_right and trial.agreement >= least_agreement


def generates_well(trial: Trial, limit: float) -> bool:
    """A trial is short, so it must clear the gate by a fifth of what that allows."""
    assert trial.score and trial.eager_score and trial.kl_divergence is not None
    is_near = trial.kl_divergence <= most_divergence(limit)
    return is_near and trial.score / trial.eager_score <= limit - (limit - 1) / 5


def describe_trial(trial: Trial) -> str:
    if trial.score and trial.eager_score and trial.kl_divergence is not None:
        ratio = trial.score / trial.eager_score
        return f"has {ratio:.4g} times eager's perplexity, at a KL of {trial.kl_divergence:.2g}"
    if trial.kept is not None:
        own = "nothing" if trial.score is None else f"{trial.score:.5g}"
        return f"scores {own} against eager's {trial.eager_score:.5g}"
    right = f"gets {trial.right} right against eager's {trial.eager_right}, and "
    return f"{right if trial.eager_right else ''}agrees with eager on {trial.agreement:.1%}"


def _paired(score: Score, eager: Score) -> PairedSums:
    """For a metric that is no mean over samples, the scores of equal parts of the data."""
    parts = zip(score.parts, eager.parts, strict=False)
    return sum(
        (PairedSums.of(*pair) for pair in parts if all(map(math.isfinite, pair))), PairedSums()
    )


def _margin(pairs: PairedSums) -> float | None:
    """Half the 95% interval of the ratio of the two means, by the delta method."""
    if pairs.count < 2 or not pairs.eager:
        return None
    if pairs.binary:
        # One change each way, or a few samples that happen to agree would prove anything.
        pairs = pairs + PairedSums.of(1, 0) + PairedSums.of(0, 1)
    ratio = pairs.own / pairs.eager
    squares = pairs.own_squared - 2 * ratio * pairs.product + ratio**2 * pairs.eager_squared
    error = math.sqrt(max(0.0, squares) * pairs.count / (pairs.count - 1)) / abs(pairs.eager)
    margin = float(stdtrit(pairs.count - 1, 0.975)) * error
    return margin if math.isfinite(margin) else None
