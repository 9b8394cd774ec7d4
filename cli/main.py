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
        sys.exit(_hook(sys.argv[2:]))
    from .ending import exit_code_of
    from .frequent import without_options

    if command := without_options(sys.argv[1:]):
        sys.exit(exit_code_of(command))
    from .app import run

    sys.exit(run(sys.argv[1:]))


def _hook(arguments: list[str]) -> int:
    options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
    if sys.platform != "win32" and not options.get("--part", "1/1").startswith("1/"):
        # A host starts the hooks for all parts at once. The first does the work, and this one only waits for it.
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.nice(10)
        except OSError:
            pass
    code: int | None = None

    @atexit.register  # Before the hook registers anything, so that this runs last.
    def leave() -> None:  # pyright: ignore[reportUnusedFunction]
        """End without freeing every module, for which the host would wait. A crash keeps its own exit code."""
        if code is not None:
            print(end="", flush=True)
            os._exit(code)

    from ..agent import hooks

    code = hooks.run(arguments)
    return code


if __name__ == "__main__":
    main()
