"""What `inspect` shows: a model's inputs, outputs and modules."""

from collections.abc import Sequence

from modelrace import units
from modelrace.report import summary, terminal
from modelrace.spec.inspection import Inspection
from modelrace.store.tables import Row


def module_rows(inspection: Inspection, top: int | None) -> list[Row]:
    """The whole model, then its modules in order, or the `top` slowest innermost ones."""
    shared: Row = {"model": inspection.name, "threads": inspection.threads}
    rows: list[Row] = [
        {
            **shared,
            **cost.row(),
            "latency_ms": inspection.latency_ms.get(cost.name),
            "share": inspection.share.get(cost.name),
        }
        for cost in inspection.modules
    ]
    whole, *modules = rows
    if top is not None:
        parents = {row["module"].rpartition(".")[0] for row in modules}
        innermost = (row for row in modules if row["module"] not in parents)
        modules = sorted(innermost, key=lambda row: -(row["latency_ms"] or 0))[:top]
    whole["weight_dtype"] = inspection.weight_dtype
    whole["inputs"] = [vars(spec) for spec in inspection.behaviour.inputs]
    whole["outputs"] = [vars(spec) for spec in inspection.behaviour.outputs]
    return [whole, *modules]


def print_inspection(inspection: Inspection, rows: Sequence[Row]) -> None:
    out, whole = terminal.console(), rows[0]
    label = summary.WEIGHTS_WARNINGS.get(inspection.weights, "")
    threads = units.plural(inspection.threads, "thread")
    out.print(f"{inspection.name}{label} on eager, {threads}", style="bold", soft_wrap=True)
    dtype = f"; {inspection.weight_dtype} weights" if inspection.weight_dtype else ""
    out.print(summary.describe_cost(whole) + dtype, soft_wrap=True)
    out.print()
    tensors = terminal.table(["", "name", "shape", "type"])
    for side, specs in ("in", inspection.behaviour.inputs), ("out", inspection.behaviour.outputs):
        for spec in specs:
            tensors.add_row(side, spec.name, units.shape(spec.shape), spec.dtype)
    out.print(tensors)
    out.print()
    grid = terminal.table(["module", "kind"], ["parameters", "MACs", "latency ms", "share"])
    for row in rows:
        grid.add_row(
            row["module"] or "(whole model)",
            row["kind"],
            f"{row['params']:,}",
            _macs(row),
            units.figure(row["latency_ms"]),
            units.NOT_MEASURED if row["share"] is None else f"{row['share']:.0%}",
        )
    out.print(grid)


def _macs(row: Row) -> str:
    if row["macs"] is not None:
        return f"{row['macs']:,}"
    if row["counted_macs"] is None:
        return "not seen running"
    return f"at least {row['counted_macs']:,}" if row["counted_macs"] else "not counted"
