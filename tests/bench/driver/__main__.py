"""Runs the chosen stages and reports."""

import signal
import subprocess
import sys

from . import settings as command_line
from .errors import BenchError
from .report import markdown
from .results import Results
from .stages import STAGES
from .tools import build


def main() -> int:
    settings = command_line.parse(list(STAGES))
    # As an exception, so that the broker and the contestant are stopped on the way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        results = Results(settings.results)
        build(settings)
        for stage in settings.stages:
            STAGES[stage](settings, results)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"scripts/bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"scripts/bench: stopped; finished runs are in {settings.results}", file=sys.stderr)
        return 1
    print(markdown(results.figures), end="")
    print(f"The results are in {settings.results}", file=sys.stderr)
    return 0


sys.exit(main())
