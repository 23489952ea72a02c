"""From a command's template to its report.html."""

from pathlib import Path

import jinja2

from bco_gym.plumbing import files
from bco_gym.report import text
from bco_gym.runs.folder import Config


def write_page(module: str, path: str, **shown: object) -> None:
    """Fill the page.html that lies beside `module`."""
    folders = (
        jinja2.PackageLoader(module.rpartition(".")[0], "."),
        jinja2.PackageLoader(__package__),
    )
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    versions = files.stamp() | {"played_by": Config.of(Path(path).parent).package_version}
    html = pages.get_template("page.html").render(text=text, **versions, **shown)
    files.write(Path(path), html.encode())
