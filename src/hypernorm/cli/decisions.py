"""Commands that decide on one delivery."""

from argparse import Namespace

from hypernorm.cli.opening import project_of
from hypernorm.cli.output import show
from hypernorm.phrases import counted


def approve(arguments: Namespace) -> int:
    report = project_of(arguments).approve(arguments.delivery, arguments.reason, by=arguments.by)
    line = (
        f"Published {report.delivery} ({report.source}), with "
        f"{counted(report.rows_accepted, 'row')} accepted "
        f"and {report.rows_quarantined:,} quarantined."
    )
    show(arguments, report, lambda: [line])
    return 0


def reject(arguments: Namespace) -> int:
    name = project_of(arguments).reject(arguments.delivery, arguments.reason, by=arguments.by)
    show(arguments, {"delivery": name, "status": "rejected"}, lambda: [f"Rejected {name}."])
    return 0


def withdraw(arguments: Namespace) -> int:
    name = project_of(arguments).withdraw(arguments.delivery, arguments.reason, by=arguments.by)
    line = f"Withdrew {name}. To publish it again: hypernorm approve {name}"
    show(arguments, {"delivery": name, "status": "withdrawn"}, lambda: [line])
    return 0
