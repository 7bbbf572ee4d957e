import pytest


@pytest.fixture(scope="session")
def convert(project_for):
    """Each text's value in the field `v`, or its reason codes joined by +."""

    def converted(field, texts, top=(), others=(), **connector):
        others = dict(others)
        fields = {"v": field, **{name: spec for name, (spec, _) in others.items() if spec}}
        records = [
            {"v": text, **{name: values[at] for name, (_, values) in others.items()}}
            for at, text in enumerate(texts)
        ]
        result = project_for(fields, top, **connector).normalize(records)
        outcomes = {row["_row"]: row["v"] for row in result.accepted}
        for row in result.quarantined:
            outcomes[row["_row"]] = "+".join(reason["code"] for reason in row["reasons"])
        assert sorted(outcomes) == list(range(1, len(texts) + 1))
        return [outcomes[row] for row in sorted(outcomes)]

    return converted
