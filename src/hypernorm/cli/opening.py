"""From the options that every command shares to a project."""

from argparse import Namespace

from hypernorm.project import Project


def project_of(arguments: Namespace) -> Project:
    return Project(arguments.contract or "hypernorm.yaml", arguments.store)
