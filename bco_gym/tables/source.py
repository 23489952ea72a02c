"""From the options to the table. The readers and their libraries load only if there is one."""

from bco_gym.errors import InputError
from bco_gym.tables.options import TableOptions
from bco_gym.tables.table import Table


def read_table(options: TableOptions) -> Table | None:
    options.check_table_options()
    if options.data is None:
        return None
    from bco_gym.tables import reading

    try:
        return reading.Reading.of(options).table()
    except InputError as error:
        raise InputError(f"{options.path or 'The table'}: {error}") from None
