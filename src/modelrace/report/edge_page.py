"""Projections and devices with their charts: as parts of a page, or as a file of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from modelrace.edge.hardware import Device
from modelrace.edge.request import Projected
from modelrace.errors import BadInput
from modelrace.report import edge, edge_charts, vega
from modelrace.report.edge_charts import Chart
from modelrace.report.summary import Sheet
from modelrace.report.templates import Figure, filled


@dataclass(frozen=True)
class Part:
    sheet: Sheet
    figures: list[Figure]


def edge_parts(projected: Projected | None, devices: Sequence[Device]) -> list[Part]:
    return [
        Part(sheet, [Figure(each.title, vega.drawn(each.spec), each.caption) for each in charts])
        for sheet, charts in _charted(projected, devices)
    ]


def as_file(projected: Projected | None, devices: Sequence[Device], form: str) -> bytes:
    if form == "html":
        parts = edge_parts(projected, devices)
        page = filled("frame.html", title=parts[0].sheet.title, edge=parts)
        return page.encode("utf-8", "replace")
    if not (groups := [(s.title, charts) for s, charts in _charted(projected, devices) if charts]):
        raise BadInput("Nothing is known of these devices that a chart could show.")
    return edge_charts.as_picture(groups, form)


def _charted(
    projected: Projected | None, devices: Sequence[Device]
) -> Iterator[tuple[Sheet, list[Chart]]]:
    if projected:
        for sheet, rows in zip(edge.sheets(projected), projected.tables, strict=True):
            yield sheet, list(edge_charts.of_projections(rows, projected.question))
    yield edge.device_sheet(devices), list(edge_charts.of_devices(devices))
