"""The command line: arguments in, text or JSON out."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from hypernorm.cli.arguments import parser
from hypernorm.cli.output import show_error
from hypernorm.errors import ContractError, HyperNormError, UsageError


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
