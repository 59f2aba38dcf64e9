"""What has gone wrong in the records that steps pass to one another."""

from modelrace.pipeline.benchmark import Raced
from modelrace.pipeline.orders import DispatchedOrder
from modelrace.pipeline.records import Entry, Prepared


def faults(value: object) -> dict[str, str]:
    """The reason, by the name of each contestant, model or pool that failed or is wrong."""
    match value:
        case Entry(status="failed" | "mismatch"):
            return {value.name: str(value.reason)}
        case {"status": "failed" | "mismatch", "contestant": name, "reason": reason}:
            return {name: reason}
        case Prepared(status="failed") if reason := value.failure or value.calibration_failure:
            return {str(value.case): reason}
        case DispatchedOrder(status="failed"):
            return {value.pool: value.reason}
        case Raced():
            return faults(value.entries)
        case list():
            return {name: why for part in value for name, why in faults(part).items()}
    return {}
