import json

import pytest


@pytest.fixture
def snapshots(imported, samples):
    """Imports the stored pair, after `edit(before, after)`."""

    def run(edit=lambda before, after: None, status=0):
        pair = [json.loads((samples / f"{name}.json").read_text()) for name in ("before", "after")]
        edit(*pair)
        return imported({"2": json.dumps(pair[1]), "1": json.dumps(pair[0])}, status=status)

    return run


def rows_a_transaction(scenario):
    transactions = scenario["workload"]["transactions"]
    total = sum(transaction["weight"] for transaction in transactions)
    rows = {}
    for transaction in transactions:
        for operation in transaction["operations"]:
            key = operation["kind"], operation.get("table")
            rows[key] = rows.get(key, 0) + operation.get("rows", 1) * transaction["weight"] / total
    return rows


def test_the_transactions_of_the_scripts_are_recovered(snapshots):
    workload = snapshots().scenario["workload"]
    browse, buy, ship = workload["transactions"]
    assert [t["weight"] for t in (browse, buy, ship)] == pytest.approx([50, 30, 20], abs=2)
    (scan,) = browse["operations"]
    assert (scan["kind"], scan["index"], scan["rows"]) == (
        "range_scan",
        "orders_customer_id_idx",
        3,
    )
    _, lookup, update, insert = buy["operations"]
    assert lookup["keys"]["distribution"] == "exponential"
    assert lookup["keys"]["parameter"] == pytest.approx(10, rel=0.35)
    assert update["same_key"]
    assert (insert["table"], insert["rows"]) == ("events", 4)
    scan, update = ship["operations"]
    assert scan["rows"] == pytest.approx(200, rel=0.05)
    assert update["changes_index"] == "orders_status_idx"
    assert "keys" not in update
    assert workload["clients"] == 4
    assert "rate" not in workload


def test_tables_have_their_size_and_index_order(snapshots):
    orders, customers, events = snapshots().scenario["dataset"]["tables"]
    assert (customers["rows"], customers["row_width"]) == (200_000, "144B")
    orders_of = [index.get("order", "sequential") for index in orders["indexes"]]
    assert orders_of == ["sequential", "random", "sequential"]
    assert (events["indexes"][0]["key_width"], events["indexes"][0]["order"]) == ("16B", "random")


def test_without_pg_stat_statements_the_rows_touched_are_the_same(snapshots):
    found = snapshots(lambda before, after: after.update(statements_info=None))
    assert "pg_stat_statements is not available" in found.messages
    wanted = rows_a_transaction(snapshots().scenario)
    rows = rows_a_transaction(found.scenario)
    for key in (key for key in wanted if key[1] is not None):
        assert rows[key] == pytest.approx(wanted[key], rel=0.1), key


def test_idle_clients_give_a_rate(snapshots):
    def connect_more(before, after):
        before["connections"] = after["connections"] = 50

    found = snapshots(connect_more)
    assert found.scenario["workload"]["rate"] == pytest.approx(found.observed["tps"], rel=0.001)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda _, after: after["database"].update(stats_reset="2030-01-01"), "were reset"),
        (lambda _, after: after["tables"][0].update(idx_scan=0), "were reset"),
        (lambda _, after: after.update(started=1), "restarted"),
        (lambda _, after: after["database"].update(datid="9"), "different databases"),
        (lambda before, after: after.update(before, time=after["time"]), "almost nothing ran"),
    ],
)
def test_a_pair_that_does_not_belong_together_is_refused(snapshots, edit, cause):
    assert cause in snapshots(edit, status=2).messages


def test_a_table_name_stays_text(snapshots):
    name = 'a"\n[host] # x'
    found = snapshots(lambda _, after: after["tables"][0].update(relname=name))
    assert name in [table["name"] for table in found.scenario["dataset"]["tables"]]
