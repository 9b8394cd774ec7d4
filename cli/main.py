"""The entry point. It imports next to nothing, since a host may run `wikimem hook` before every prompt."""

import atexit
import gc
import os
import sys


def main() -> None:
    # Searching the imported modules for garbage, while they load and again at the exit, is a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # With click and rich installed, httpx would import its own command line: two fifths of its import time.
    sys.modules.setdefault("httpx._main", None)  # pyright: ignore[reportArgumentType]
    # httpcore would import its SOCKS client. On Linux, only the environment can name such a proxy.
    if sys.platform == "linux" and not any("socks" in value.lower() for value in os.environ.values()):
        sys.modules.setdefault("socksio", None)  # pyright: ignore[reportArgumentType]
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv) and sys.stdin and not sys.stdin.isatty():
        from ..agent import hooks

        sys.exit(hooks.run(sys.argv[2:]))
    from .ending import exit_code_of
    from .frequent import without_options

    if command := without_options(sys.argv[1:]):
        sys.exit(exit_code_of(command))
    from .app import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
