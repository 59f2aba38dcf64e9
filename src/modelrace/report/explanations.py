"""Where a contestant goes wrong, as a table."""

from collections.abc import Sequence

from modelrace.report.cells import Cells
from modelrace.report.summary import Sheet
from modelrace.spec.blame import UNMEASURABLE
from modelrace.spec.settings import LOW_BIT
from modelrace.store.tables import Row

_TOP = 20


def explanation_sheet(result: Row, blames: Sequence[Row]) -> Sheet:
    """`blames` are the contestant's rows of the explanations table."""
    cells = [
        [
            *(row["module"] or "(the model)", row["kind"], row["operator"] or ""),
            *(row["source"] or "", _error(row["own_error"])),
        ]
        for row in blames[:_TOP]
    ]
    table = Cells(["module", "type", "operator", "source"], ["own error"], cells)
    before = ", before its repair" if result["remedy"] else ""
    title = f"{result['contestant']} on {result['model']}{before}: {_finding(result, blames)}"
    notes = [
        f"{row['module'] or 'The model'}: {row['problem']}" for row in blames if row["problem"]
    ]
    return Sheet(
        title, table, [*notes[:1], *(f"{r['method']} On {r['input']}." for r in blames[:1])]
    )


def _error(value: float) -> str:
    return "inf" if value >= UNMEASURABLE else f"{value:.1e}" if value else "0"


def _finding(result: Row, blames: Sequence[Row]) -> str:
    if blames and result["precision"] in LOW_BIT:
        return f"{blames[0]['module'] or 'the model'} adds the most error"
    if not (blames and blames[0]["problem"]):
        return "no part is wrong on its own"
    first = blames[0]
    where = first["module"] or "the model's own forward"
    return f"{first['operator']} in {where} is wrong" if first["operator"] else f"{where} is wrong"
