"""The command line: arguments in, text or JSON out."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from hypernorm.cli.arguments import parser
from hypernorm.cli.output import show_error
from hypernorm.errors import ContractError, HyperNormError, UsageError

# Polars' allocator, made to use freed memory again on any thread, and soon to give back the rest.
# Left alone, it adds half as much again to a run's peak.
_ALLOCATOR = (
    "narenas:1,lg_extent_max_active_fit:20,oversize_threshold:0,tcache_max:4096,"
    "dirty_decay_ms:1000,muzzy_decay_ms:0,background_thread:false,cache_oblivious:false"
)
# The same for glibc, which holds the blocks of bytes: M_ARENA_MAX, M_MMAP_THRESHOLD and
# M_TRIM_THRESHOLD.
_MALLOC_OPTIONS = {-8: 1, -3: 24 << 20, -1: 64 << 20}


def command() -> NoReturn:
    """The `hypernorm` program. What it sets belongs to a whole process, so `main` leaves it be."""
    # A parent that has imported Polars passes on Polars' own settings.
    os.environ["_RJEM_MALLOC_CONF"] = _ALLOCATOR
    if sys.platform == "linux":
        _tune_malloc()
    # Importing makes many objects and no garbage.
    gc.set_threshold(500_000)
    status = main()
    atexit._run_exitfuncs()
    sys.stderr.flush()
    # Everything is written and closed. Taking the libraries apart would only take time.
    os._exit(status)


def _tune_malloc() -> None:
    import ctypes

    with suppress(AttributeError):
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0: done. 1: a delivery was held or failed, or a check did. 2: a bad contract or call."""
    arguments = parser().parse_args(argv)
    # Each command's module loads only when it is called.
    module, function = arguments.handler.split(":")
    try:
        status: int = getattr(import_module(f"hypernorm.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except HyperNormError as error:
        show_error(error, as_json=getattr(arguments, "json", False))
        return 2 if isinstance(error, ContractError | UsageError) else 1
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("Stopped. Nothing is half published: run it again to go on.", file=sys.stderr)
        return 130
    return status
