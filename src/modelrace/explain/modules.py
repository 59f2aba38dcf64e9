"""Finding the first module, and the operator in it, that is wrong when exported on its own."""

import bisect
import copy
import functools
import traceback

import torch
from torch import nn

from modelrace.explain.bench import Bench, flat_call, own_error
from modelrace.explain.calls import ModuleCall
from modelrace.explain.operators import Recording
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.probing.leeway import Perturbed
from modelrace.parity.channels import Shares
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Blame, Explanation
from modelrace.spec.parity import Parity

_METHOD = "Each module was exported alone and given eager's inputs to it."
_MOST_FOLLOWED = 3
# A fault can be faint at a block's output, and grow in the layers after it.
_BEYOND_ROUNDING = 1e-5


def blame_modules(whole: ModuleCall, bench: Bench, tolerance: float) -> Explanation:
    search = _Search(bench, tolerance)
    wrong = search.wrong_inside(whole)
    if not wrong and (own := search.measure(whole)):
        wrong = [search.operator_in(whole, own)] if own.problem else []
        search.right += [] if wrong else [own]
    worst: dict[str, Blame] = {}
    for blame in (*wrong, *sorted(search.right, key=lambda blame: -blame.own_error)):
        worst.setdefault(blame.module, blame)
    return Explanation(_METHOD, list(worst.values()))


class _Search:
    def __init__(self, bench: Bench, tolerance: float) -> None:
        self._bench, self._tolerance = bench, tolerance
        self.right: list[Blame] = []

    def wrong_inside(self, outer: ModuleCall) -> list[Blame]:
        """The innermost modules that are wrong, in the order in which they run."""
        wrong: list[Blame] = []
        measured = [(call, self.measure(call)) for call in outer.inner_calls() if call.inputs]
        for call, own in measured:
            if own is None or (own.problem and len(wrong) < _MOST_FOLLOWED):
                inner = self.wrong_inside(call)
                wrong += inner or ([self.operator_in(call, own)] if own else [])
            else:
                (wrong if own.problem else self.right).append(own)
        faint = [(call, own) for call, own in measured if own and own.own_error > _BEYOND_ROUNDING]
        if faint and not wrong:
            call, own = max(faint, key=lambda pair: pair[1].own_error)
            if call.named_inside() and (wrong := self.wrong_inside(call)):
                self.right.remove(own)
        return wrong

    def measure(self, call: ModuleCall) -> Blame | None:
        """None for one that can't be exported alone."""
        if (parity := self._parity(call, call.inputs)) is None:
            return None
        error, kind = own_error(parity, self._tolerance), type(call.module).__name__
        return Blame(call.name, kind, call.source, error, problem=parity.problem)

    def operator_in(self, call: ModuleCall, own: Blame) -> Blame:
        """The operator after which the rest of the module is right, given eager's values.

        There is none where the module itself takes another path while it is exported.
        """
        try:
            recording = Recording(call)
        except Exception:
            traceback.print_exc()
            return own

        @functools.cache
        def problem_from(start: int) -> str | None:
            parity = self._parity(*recording.tail(start))
            return parity.problem if parity else None

        steps = recording.steps
        if not (steps and problem_from(0)):
            return own
        right_from = bisect.bisect(
            range(len(steps)), False, lo=1, key=lambda n: not problem_from(n)
        )
        return steps[right_from - 1].blame(own.own_error, own.problem)

    def _parity(self, model: nn.Module, inputs: Arrays) -> Parity | None:
        try:
            with torch.no_grad():
                expected = output_arrays(model(*as_tensors(inputs)))
            outputs = self._bench.answer(model, inputs)
        except Exception:
            traceback.print_exc()
            return None
        channels: list[Shares] = [{} for _ in expected]
        judge = functools.partial(compare, expected, outputs, self._tolerance, (), "")
        parity = judge(Rules(channels=channels))
        if not parity.problem:
            return parity
        perturbed = Perturbed(lambda: copy.deepcopy(model), flat_call(len(inputs)))
        leeway = [each.without_bound() for each in perturbed.leeway(inputs, expected) or ()]
        return judge(Rules(channels=channels, leeway=leeway))
