"""No parameter is accepted and then dropped."""

import json
import re
from pathlib import Path

import pytest
import tomllib

import pgwhatif as pg

EFFECTS = tomllib.loads((Path(__file__).parents[1] / "data/parameter_effects.toml").read_text())


def figures(result):
    document = result.to_dict()
    del document["scenario"], document["warnings"]
    return document


def witness_of(key):
    key = re.sub(r"\[\d+]", "[]", key)
    for prefix, same in EFFECTS["shared"]:
        key = key.replace(prefix, same)
    return key


def test_every_parameter_has_a_case(pgwhatif):
    parameters = json.loads(pgwhatif("list", "parameters", "--json").stdout)
    changed = {witness_of(key) for case in EFFECTS["cases"].values() for key in case["change"]}
    missing = {witness_of(each["name"]) for each in parameters} - changed
    assert missing == set(EFFECTS["exempt"])


@pytest.mark.slow
@pytest.mark.parametrize("case", EFFECTS["cases"].values(), ids=EFFECTS["cases"])
def test_each_change_changes_the_result(small, case):
    base = pg.load(small).replace(case["given"])
    changed = [base.replace({key: value}) for key, value in case["change"].items()]
    before, *after = map(figures, pg.simulate_all([base, *changed], progress=False))
    assert [key for key, each in zip(case["change"], after, strict=True) if each == before] == []
