from pathlib import Path

import pytest

from bco_gym.tables import TableOptions, read_table


@pytest.fixture
def read():
    """Reads text, bytes or a table in memory. No file's name tells its format."""

    def reader(content, target="y", **options):
        if isinstance(content, str | bytes):
            Path("table").write_bytes(content.encode() if isinstance(content, str) else content)
            content = "table"
        return read_table(TableOptions(data=content, target=target, **options))

    return reader
