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
    assert (lookup["kind"], lookup["table"]) == ("lookup", "customers")
    assert update["same_key"]
    assert (insert["table"], insert["rows"]) == ("events", 4)
    scan, update = ship["operations"]
    assert scan["rows"] == pytest.approx(200, rel=0.05)
    assert update["changes_index"] == "orders_status_idx"
    assert "keys" not in update
    assert workload["clients"] == 4
    assert "rate" not in workload


def test_heat_is_that_of_the_scripts(snapshots):
    found = snapshots().scenario
    orders, customers, _ = found["dataset"]["tables"]
    assert "heat" not in orders
    # The script draws exponentially with parameter 10: reads per page at the peak.
    peak = customers["heat"][0]
    assert peak["reads"] / peak["pages"] == pytest.approx(10 * 0.787, rel=0.35)
    assert found["origins"]["dataset.tables[1].heat"].startswith("fitted")
    assert found["origins"]["dataset.tables[0].indexes[1].order"].startswith("assumed")


def test_one_name_in_two_schemas_is_counted_once(snapshots):
    def split_customers(*pair):
        for snapshot in pair:
            (table,) = (each for each in snapshot["tables"] if each["relname"] == "customers")
            for part in (table, *table["indexes"]):
                counters = [key for key in part if key.startswith(("idx_", "heap_", "n_tup_"))]
                part.update({key: part[key] / 2 for key in counters})
            snapshot["tables"].append(table | {"relid": "1", "schemaname": "other"})

    whole = rows_a_transaction(snapshots().scenario)["update", "customers"]
    rows = rows_a_transaction(snapshots(split_customers).scenario)
    for name in ("customers", "other.customers"):
        assert rows["update", name] == pytest.approx(whole / 2, rel=0.1)


def test_small_tables_are_merged_and_not_dropped(snapshots):
    def add_tables(*pair):
        idle = {"schemaname": "public", "bytes": 819_200, "n_live_tup": 5000}
        for snapshot in pair:
            snapshot["tables"] += [
                idle | {"relid": f"9{n}", "relname": f"t{n}"} for n in range(500)
            ]

    def rows(found):
        return sum(table["rows"] for table in found.scenario["dataset"]["tables"])

    found = snapshots(add_tables)
    assert rows(found) == rows(snapshots()) + 500 * 5000
    assert len(found.scenario["dataset"]["tables"]) == 61
    assert "443 least used tables are merged" in found.messages


def test_the_busiest_role_has_its_own_settings(snapshots):
    def add_roles(_, after):
        after["connections_by_role"] = {"10": 1, "20": 3}
        after["role_settings"] = [
            {"role": "20", "this_database": False, "settings": {"work_mem": "64MB"}},
            {"role": "0", "this_database": True, "settings": {"work_mem": "8MB"}},
            {"role": "10", "this_database": True, "settings": {"work_mem": "1GB"}},
        ]

    found = snapshots(add_roles)
    assert found.scenario["postgres"]["work_mem"] in ("64MB", "64MiB")
    assert 'its own "work_mem"' in found.messages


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
