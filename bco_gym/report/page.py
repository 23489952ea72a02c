"""From a command's template to its report.html."""

from pathlib import Path

import jinja2

from bco_gym.plumbing import files
from bco_gym.report import text
from bco_gym.runs.folder import Config


def write_page(module: str, folder: Path, **shown: object) -> None:
    """Fill the page.html that lies beside `module`."""
    loaders = (
        jinja2.PackageLoader(module.rpartition(".")[0], "."),
        jinja2.PackageLoader(__package__),
    )
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders), autoescape=True, undefined=jinja2.StrictUndefined
    )
    versions = files.stamp() | {"played_by": Config.of(folder).package_version}
    html = pages.get_template("page.html").render(text=text, **versions, **shown)
    files.write(folder / "report.html", html.encode())
