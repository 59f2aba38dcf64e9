"""modelrace up, deploy and worker"""

import contextlib
import os
import signal
from typing import Annotated, Any

from cyclopts import Parameter, validators

from modelrace.cli import flags, output
from modelrace.progress import progress
from modelrace.runner.telemetry import NO_TELEMETRY
from modelrace.spec import trust

_AllowPickle = Annotated[
    bool, Parameter(help="Let checkpoints run code as they load on this host.")
]
_RemoteCode = Annotated[
    bool, Parameter(help="Let Hugging Face models run their code on this host.")
]


def up(
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 4200,
    allow_pickle: _AllowPickle = False,
    trust_remote_code: _RemoteCode = False,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Start a Prefect server and workers on this machine, until Ctrl-C.

    Parameters
    ----------
    port
        The server's port on 127.0.0.1 (4200). 0 takes a free one.
    """
    os.environ.update(NO_TELEMETRY)
    from modelrace.fleet.up import up
    from modelrace.store.layout import Store

    def announce(row: dict[str, Any]) -> None:
        if json:
            output.print_json([row])
        else:
            print(f"Prefect's UI is at {row['ui']}, and its password is in {row['auth_file']}")
            print(
                f"Workers: {', '.join(row['pools'])}. Store: {row['store']}. Ctrl-C stops it all."
            )
        print(end="", flush=True)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        up(Store.at(store), port, trust.Trust(allow_pickle, trust_remote_code), announce)
    return 0


def deploy(
    *,
    suite: str | None = None,
    cron: str | None = None,
    timezone: str | None = None,
    allow_pickle: _AllowPickle = False,
    trust_remote_code: _RemoteCode = False,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Register the pools, deployments and automations on a Prefect server.

    Parameters
    ----------
    suite
        Also schedule this suite, as the deployment nightly/NAME, after the file's name.
    cron
        When it runs (0 2 * * *).
    timezone
        The time zone of --cron, as in Europe/Paris (UTC).
    """
    os.environ.update(NO_TELEMETRY)
    from modelrace.fleet.deploy import deploy
    from modelrace.report.terminal import print_rows

    with trust.granted(allow_pickle, trust_remote_code):
        rows = deploy(store, suite, cron, timezone)
    (output.print_json if json else print_rows)(rows)
    return 0


def worker(
    *,
    pool: str,
    allow_pickle: _AllowPickle = False,
    trust_remote_code: _RemoteCode = False,
    store: flags.Store = None,
) -> int:
    """Check this host, and then take a pool's runs, until Ctrl-C.

    Parameters
    ----------
    pool
        coordinator, cpu, gpu, intel, or a name of your own.
    """
    from modelrace.suite import pools

    pools.check_name(pool)
    os.environ.update(NO_TELEMETRY, PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="INFO")
    from modelrace.fleet.worker import work

    progress.handlers = []  # Prefect's own log, with its times, has the same lines
    work(pool, store, trust.Trust(allow_pickle, trust_remote_code))
    return 0
