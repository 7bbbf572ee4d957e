"""The `resolve` command."""

from argparse import Namespace

from hypernorm.cli.opening import project_of
from hypernorm.cli.output import show
from hypernorm.report.resolution import resolve_lines


def resolve(arguments: Namespace) -> int:
    report = project_of(arguments).resolve()
    show(arguments, report, lambda: resolve_lines(report))
    return 0
