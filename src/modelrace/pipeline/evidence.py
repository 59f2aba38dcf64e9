"""What a contestant's ok rests on, in words."""

from modelrace import units
from modelrace.spec.proof import Proof
from modelrace.spec.snapshot import Behaviour


def describe_evidence(proof: Proof, behaviour: Behaviour) -> str:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in proof.inputs.items())
    worst = f"{proof.worst_diff:.1e}" if proof.worst_diff else "0"
    parts = [
        f"compared with eager on {units.plural(sum(proof.inputs.values()), 'input')} ({kinds})",
        f"worst difference {worst} of the output's scale",
    ]
    if proof.unstable:
        parts.append(f"{proof.unstable} more don't count, since rounding changes eager's answer")
    if behaviour.left_out:
        parts.append(f"not checked: {' and '.join(behaviour.left_out)}")
    return "; ".join(parts)
