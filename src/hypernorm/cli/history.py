"""Commands about how rows came to be, and about changing that: explain, diff, test and replay."""

from argparse import Namespace

from hypernorm.cli.opening import pairs_of, project_of
from hypernorm.cli.output import show
from hypernorm.cli.progress import progress_line
from hypernorm.errors import UsageError
from hypernorm.project import Project
from hypernorm.report.lineage import lineage_lines
from hypernorm.report.proofs import diff_lines, tests_lines
from hypernorm.report.replays import replay_lines


def explain(arguments: Namespace) -> int:
    project = project_of(arguments)
    if arguments.key:
        from hypernorm.report.resolution import explanation_lines

        resolved = project.explain_resolved(pairs_of(arguments.key), arguments.field)
        rows = {(one.delivery, one.row) for field in resolved.fields for one in field.candidates}
        sources = [
            project.explain(delivery, row, arguments.field)
            for delivery, row in sorted(rows)[:20]
            if arguments.field
        ]
        lines = [
            *explanation_lines(resolved),
            *(line for one in sources for line in ("", *lineage_lines(one))),
        ]
        show(arguments, {**vars(resolved), "sources": sources}, lambda: lines)
        return 0
    if bool(arguments.where) == (arguments.row is not None):
        raise UsageError("Name a row by DELIVERY and ROW, by --where FIELD=VALUE, or by --key.")
    place = (
        project.find_row(pairs_of(arguments.where))
        if arguments.where
        else (arguments.delivery, arguments.row)
    )
    explanation = project.explain(place[0], place[1], arguments.field)
    show(arguments, explanation, lambda: lineage_lines(explanation))
    return 0


def diff(arguments: Namespace) -> int:
    project = Project(arguments.new, arguments.store) if arguments.new else project_of(arguments)
    report = project.diff(arguments.old)
    show(arguments, report, lambda: diff_lines(report))
    return int(report.reaches(arguments.fail_on))


def test(arguments: Namespace) -> int:
    report = project_of(arguments).test(arguments.connector)
    show(arguments, report, lambda: tests_lines(report))
    misses = arguments.strict and not all(mutant.caught for mutant in report.mutants)
    return 1 if misses or not report.ok else 0


def replay(arguments: Namespace) -> int:
    project = project_of(arguments)
    with progress_line() as progress:
        if arguments.undo:
            report = project.undo_replay(arguments.connector, progress=progress)
        else:
            names = ("apply", "new_rates", "force", "scheduler")
            options = {name: getattr(arguments, name) for name in names}
            report = project.replay(arguments.connector, progress=progress, **options)
    show(arguments, report, lambda: replay_lines(report))
    return 0 if report.ok else 1
