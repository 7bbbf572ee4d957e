"""Notices a name or version that would silently cut a contract off from what it has published."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from hypernorm.contract.load import load_contract
from hypernorm.errors import ContractError, UsageError
from hypernorm.places import place_at
from hypernorm.sources.files import find_files
from hypernorm.sources.pulls import shown_url
from hypernorm.store.dataset import Dataset
from hypernorm.workflows.workspace import Workspace


def check_table_name(workspace: Workspace, *, may_start_one: bool) -> None:
    """Contracts may share a store, so a new table is only refused if it seems to replace one."""
    version, versions = workspace.contract.version, workspace.versions()
    if versions and version not in versions and version < versions[-1]:
        raise UsageError(
            f"The store has version {versions[-1]}, but never had {version}. "
            f"A version only goes up: set `version: {versions[-1]}`, or higher."
        )
    if other := look_alike(workspace):
        names = _names_in(workspace.folder)
        # A contract that is in no file came from code, which may well have several.
        if not may_start_one or (workspace.contract.name in names and other not in names):
            raise UsageError(renaming_advice(workspace, other))


def look_alike(workspace: Workspace) -> str | None:
    """For a name that is new to the store: a table with its connectors and most of its fields."""
    contract = workspace.contract
    for name in () if workspace.versions() else place_at(workspace.store).names():
        other = replace(workspace, contract=contract.model_copy(update={"name": name}))
        try:
            versions = other.versions()
        except NotADirectoryError:
            continue
        if versions:
            dataset = other.stored_dataset(versions[-1])
            fields = [one.name for one in dataset.columns if not one.name.startswith("_")]
            shared = contract.canonical_fields.keys() & fields
            if 2 * len(shared) > len(fields) and contract.connectors.keys() & dataset.connectors:
                return name
    return None


def renaming_advice(workspace: Workspace, other: str) -> str:
    return (
        f'The store has nothing under the name "{workspace.contract.name}", but has these '
        f'connectors and fields under "{other}". A name defaults to that of the contract\'s file. '
        f"To go on with that table, set `name: {other}`. To start another, use another --store."
    )


def check_connector_names(workspace: Workspace, dataset: Dataset) -> None:
    for gone, name, source in renamed_connectors(workspace, dataset):
        # Two queries may share an address.
        is_remote = not isinstance(workspace.contract.connectors[name].source, str)
        other_feed = " If it is another feed, run once with both in the contract." * is_remote
        raise UsageError(
            f'The connector "{name}" would take {source}, whose rows are published under "{gone}", '
            f'and would be counted twice. Call it "{gone}" again; or set `version: '
            f'{dataset.version + 1}`, which leaves the rows of "{gone}" behind.{other_feed}'
        )


def renamed_connectors(workspace: Workspace, dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    """A connector that is gone, a new one, and a published source that the new one would take."""
    connectors = workspace.contract.connectors
    new = {name: one.source for name, one in connectors.items() if name not in dataset.connectors}
    for gone in (name for name in dataset.connectors if name not in connectors):
        published = {one.source for one in dataset.history(gone).live()}
        for name, source in new.items() if published else ():
            if isinstance(source, str):
                files = find_files(workspace.folder, source, workspace.store)
                again = published.intersection(file.name for file in files)
            else:
                again = {one for one in published if source and _is_at(one, shown_url(source.url))}
            if again:
                yield gone, name, min(again)


def _is_at(source: str, url: str) -> bool:
    """A pull is named by its address and cursor. A file matches a glob, or lies in a folder."""
    is_within = source.startswith((f"{url} ", f"{url.rstrip('/')}/"))
    return is_within or source == url or fnmatchcase(source, url)


def _names_in(folder: Path) -> set[str]:
    names = set()
    for path in folder.glob("*.y*ml"):
        with suppress(ContractError):
            names.add(load_contract(path).contract.name)
    return names
