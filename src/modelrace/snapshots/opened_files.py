"""Finding the user's files that a model needs, by watching which ones it opens."""

import contextlib
import dataclasses
import functools
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.loading import with_task
from modelrace.kinds.resolve import resolve
from modelrace.runner.protocol import scratch
from modelrace.spec.cases import Case
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode, is_installed


def files_opened(case: Case) -> tuple[set[Path], set[Path], bool]:
    """As it is built, fed and run.

    Gives all of them, those that the user's own code read, and whether any was named from the
    working folder.
    """
    seen: set[tuple[str, bool, bool]] = set()
    written: set[str] = set()

    @functools.cache
    def is_users(name: str) -> bool:
        path, others = Path(name), (sys.prefix, sys.base_prefix)
        elsewhere = is_installed(path, case) or any(map(path.is_relative_to, others))
        return path.is_absolute() and not elsewhere

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not isinstance(given := arguments[0], str | os.PathLike):
            return
        name = os.path.abspath(given)  # noqa: PTH100
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.add(name)  # a log, say, which would change the store's copy
        elif is_users(name):
            callers = (
                frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())
            )
            seen.add((name, any(map(is_users, callers)), not Path(given).is_absolute()))

    sys.addaudithook(note)
    if case.metric and (metric := callable_in(case.metric)):
        UserCode(case).load(*metric)
    training = (case.recipe.data, case.recipe.eval_data) if case.recipe else ()
    for data in dict.fromkeys([case.data, *filter(None, training)]):
        # Before training, the model may not fit its data yet.
        with contextlib.suppress(*([BadInput] if training else [])):
            resolved = resolve(dataclasses.replace(case, data=data), scratch())
            resolved.kind.observe(resolved, scratch())
    if case.calibration:
        kind = kinds.for_data(with_task(case, code := UserCode(case)))
        next(kind.open_dataset(case.calibration, code).samples(), None)
    read = [
        (Path(name), own, relative) for name, own, relative in list(seen) if name not in written
    ]
    read = [each for each in read if each[0].is_file() and not each[0].is_relative_to(scratch())]
    own = {path for path, by_user, _ in read if by_user}
    return {each[0] for each in read}, own, any(each[2] for each in read)
