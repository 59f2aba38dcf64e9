"""The modelrace command: its subcommands, and how errors become exit codes."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from modelrace.cli import output
from modelrace.cli.choose import choose
from modelrace.cli.doctor import doctor
from modelrace.cli.explain import explain
from modelrace.cli.fleet import deploy, up, worker
from modelrace.cli.history import accept, compare, history, prune
from modelrace.cli.inspect import inspect
from modelrace.cli.project import project
from modelrace.cli.report import report
from modelrace.cli.run import run
from modelrace.cli.ship import ship
from modelrace.cli.train import train
from modelrace.errors import BadInput, ModelraceError, one_line

app = App(
    name="modelrace",
    help="Export a PyTorch model to each runtime, prove the exports right, and race them.",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
_COMMANDS = (run, train, inspect, report, explain, ship, project, compare, accept, history, prune)
for command in (*_COMMANDS, choose, doctor, up, deploy, worker):
    app.command(command)


_interrupted = threading.Event()


def _run_command(arguments: Sequence[str]) -> int:
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except Exception:
        # Ctrl-C inside Prefect's own bookkeeping comes out as some other error.
        if _interrupted.is_set():
            raise KeyboardInterrupt from None
        raise


def execute(arguments: Sequence[str]) -> int:
    try:
        code = _run_command(arguments)
        sys.stdout.flush()
    except (CycloptsError, ModelraceError) as error:
        output.note(f"error: {error}")
        return 2 if isinstance(error, CycloptsError | BadInput) else 1
    except KeyboardInterrupt:
        resume = " Run the same command to resume from there." * (arguments[:1] == ["train"])
        output.note(f"Interrupted. Races and epochs that had finished are stored.{resume}")
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:  # the host's trouble, such as a full folder for temporary files
        output.note(f"error: {one_line(error)}")
        return 1
    return code


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def main() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    output.set_up_screen()
    code = execute(sys.argv[1:])
    gc.freeze()  # or exiting would walk all that Prefect has imported, several times
    sys.exit(code)
