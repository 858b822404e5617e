"""The table that most tests start from, in SQL and as a scenario describes it."""

from side_by_side import Table

ROWS = 50_000
SHUFFLED = "row_number() over (order by random())"


def key_of(table):
    return {"name": f"{table}_pkey", "key_width": "4B"}


def items(name="items", *, rows=ROWS, k="0", index=None, sql="", fillfactor=100, **described):
    """Rows (id, k, pad) of 100 bytes, 61 to a page, with a primary key.

    `k` is an expression in `id`. `index` describes a B-tree `NAME_k` on it, and `sql` runs last.
    """
    statements = f"""
        create table {name} (id serial, k int, pad text default repeat('x', 91))
            with (fillfactor = {fillfactor});
        insert into {name} (id, k) select id, {k} from generate_series(1, {rows}) id order by id;
        select setval('{name}_id_seq', {rows});
        alter table {name} add primary key (id);"""
    indexes = [key_of(name)]
    if index is not None:
        statements += f"create index {name}_k on {name} (k);"
        indexes.append({"name": f"{name}_k", "key_width": "4B", "order": "random", **index})
    table = {"name": name, "rows": rows, "row_width": "100B", "fillfactor": fillfactor}
    return Table(statements + sql, table | {"indexes": indexes} | described)
