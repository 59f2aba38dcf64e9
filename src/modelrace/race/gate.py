"""Whether a low-bit contestant, which is expected to differ from eager, is still good enough."""

from modelrace.race.records import Score

_LEAST_SHARE_OF_ACCURACY = 0.99
# Lower, since a model that has lost no accuracy still changes its mind on the close cases.
_LEAST_AGREEMENT = 0.9


def shortfall(score: Score, eager: Score) -> str | None:
    if score.accuracy is not None and eager.accuracy is not None:
        if score.accuracy >= _LEAST_SHARE_OF_ACCURACY * eager.accuracy:
            return None
        return (
            f"it scores {score.accuracy:.2%} against eager's {eager.accuracy:.2%}, and must keep "
            f"{_LEAST_SHARE_OF_ACCURACY:.0%} of that"
        )
    if score.agreement >= _LEAST_AGREEMENT:
        return None
    return f"it agrees with eager on {score.agreement:.2%}, and must on {_LEAST_AGREEMENT:.0%}"
