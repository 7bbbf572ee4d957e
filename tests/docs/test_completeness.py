"""Every public name is in the manual."""

import ast
import inspect
import re
from argparse import _SubParsersAction
from pathlib import Path

import pytest

import hypernorm
from hypernorm import errors
from hypernorm.cli.arguments import parser

# Which argument of these calls is a code.
CODE_AT = {"Finding": 0, "DeliveryError": 0, "error": 0, "fault": 1}


def words_in_code(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def table_rows(page, first_cell):
    lines = (line for line in page.prose.splitlines() if line.startswith("|"))
    return "\n".join(line for line in lines if re.search(first_cell, line.split("|")[1]))


def options_of(command):
    return {option for action in command._actions for option in action.option_strings}


def commands_of(parent, prefix=""):
    for action in parent._actions:
        for name, command in (
            action.choices.items() if isinstance(action, _SubParsersAction) else ()
        ):
            yield prefix + name, command
            yield from commands_of(command, f"{name} ")


@pytest.fixture(scope="module")
def source():
    files = Path(hypernorm.__file__).parent.rglob("*.py")
    return [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]


@pytest.fixture(scope="module")
def literals(source):
    return {n.value for n in source if isinstance(n, ast.Constant) and isinstance(n.value, str)}


def test_commands_and_their_options(pages):
    page, root = pages["docs/cli.md"], parser()
    assert options_of(root) - words_in_code(page.prose) == {"-h"}
    shared = {"-h", "--help", "-c", "--contract", "--store", "--json"}
    for name, command in commands_of(root):
        row = table_rows(page, rf"`{name}( [^a-z]*)?`")
        assert row, name
        documented = {word for word in words_in_code(row) if word.startswith("--")}
        assert documented == options_of(command) - shared, name


def test_environment_variables(pages, literals):
    names = {text for text in literals if re.fullmatch(r"HYPERNORM_[A-Z_]+", text)}
    assert names
    assert names - words_in_code(pages["docs/cli.md"].prose) == set()


def test_contract_keys(pages):
    schema = hypernorm.json_schema()
    sections = schema["$defs"]
    reference = words_in_code(pages["docs/contract.md"].prose)
    for section in (schema, sections["CanonicalField"], sections["Connector"]):
        assert set(section["properties"]) - reference == set()
    anywhere = words_in_code("\n".join(page.prose for page in pages.values()))
    keys = [(name, key) for name, one in sections.items() for key in one.get("properties", ())]
    missing = [f"{name}.{key}" for name, key in keys if key not in anywhere]
    assert not missing, ", ".join(missing)


def test_python_names(pages):
    page = pages["docs/python.md"]
    assert {*hypernorm.__all__, *errors.__all__} - words_in_code(page.prose) == set()
    for owner in (hypernorm.Project, hypernorm):
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and (owner is not hypernorm or name in owner.__all__):
                parameters = set(inspect.signature(function).parameters) - {"self", "progress"}
                documented = words_in_code(table_rows(page, rf"`{name}\("))
                assert {name, *parameters} - documented == set()


def test_codes(pages, source, literals):
    documented = words_in_code(
        " ".join(re.findall(r"^\|[^|]*", pages["docs/reasons.md"].prose, re.M))
    )
    raised = set()
    for call in (node for node in source if isinstance(node, ast.Call)):
        at = CODE_AT.get(ast.unparse(call.func).rpartition(".")[2], len(call.args))
        codes = (one.value for one in call.args[at : at + 1] if isinstance(one, ast.Constant))
        raised |= {code for code in codes if code.isidentifier()}
    assert {"bad_number", "missing_column", "resent_file"} <= raised
    assert raised - documented == set()
    assert documented - literals == set()
