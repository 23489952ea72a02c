"""From the options to the table. The readers and their libraries load only if there is one."""

from bco_gym.errors import InputError
from bco_gym.tables.options import TableOptions
from bco_gym.tables.table import Table


def read_table(options: TableOptions) -> Table | None:
    options.check_table_options()
    if options.data is None:
        return None
    from bco_gym.tables import formats, frames, reading

    path = options.path
    try:
        sheet = formats.from_file(path, options) if path else frames.from_object(options.data)
        return reading.Reading(sheet, options).table()
    except InputError as error:
        raise InputError(f"{path or 'The table'}: {error}") from None
