"""Each kind of record is declared as the schema has it."""

import pytest

from agidb._store.kinds import KINDS


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_kinds_row_has_the_columns_of_its_table_and_its_shadow(db, kind):
    with db._context.read() as snapshot:
        for table in (kind.table, f"forgotten_{kind.table}"):
            columns = snapshot.column("SELECT name FROM pragma_table_info(?) ORDER BY cid", table)
            assert columns == ["record", *kind.columns]
