"""modelrace explain"""

from modelrace.cli import flags, output


def explain(
    run: str | None = None,
    /,
    *,
    engine: str,
    model: str | None = None,
    pool: str | None = None,
    race: int | None = None,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Find the module or operator where an export goes wrong. For int8, rank the layers.

    Parameters
    ----------
    run
        A run's id, or its start or end. By default, the latest run.
    engine
        The contestant, as in openvino or onnxruntime-int8.
    model
        Which model, if the run has several.
    pool
        Which pool's race, if the run has several.
    race
        Which race, by its number, if that still leaves several.
    """
    from modelrace.api.results import explain_stored
    from modelrace.report.explanations import explanation_sheet
    from modelrace.report.terminal import print_sheets
    from modelrace.store.layout import Store

    result, blames = explain_stored(Store.at(store), run, engine, model, pool, race)
    output.print_json(blames) if json else print_sheets([explanation_sheet(result, blames)])
    return 0
