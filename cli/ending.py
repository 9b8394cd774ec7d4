"""How a command ends: with an exit code, and with two lines instead of a traceback."""

import io
import os
import sys
from collections.abc import Callable

from ..config.errors import WikimemError, as_wikimem_error
from .output import say, say_error


def exit_code_of(command: Callable[[], object]) -> int:
    """Run a command, report its failure if there is one, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        command()
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    except KeyboardInterrupt:
        say("\nAborted!")
    except BrokenPipeError:
        for descriptor in (1, 2):  # Or the flush at the exit would fail in the same way.
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    except (OSError, WikimemError) as error:
        failure = as_wikimem_error(error)
        say_error(failure.problem, failure.fix)
        return failure.exit_code
    except Exception as error:
        if os.environ.get("WIKIMEM_DEBUG"):
            raise
        say_error(
            f"wikimem met a fault of its own ({type(error).__name__}).",
            "Run it again with WIKIMEM_DEBUG=1, and report what it prints.",
        )
    else:
        return 0
    return 1
