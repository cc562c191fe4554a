"""Rendering a template into one HTML file."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gongdan.errors import OutputError
from gongdan.files import protect_inputs, written_aside
from gongdan.messages import Language, Message
from gongdan.report.masking import masked


def is_page(path: Path) -> bool:
    """Whether the path names an HTML file."""
    return path.suffix.lower() in (".html", ".htm")


def check_page(path: Path, *inputs: Path | None) -> None:
    """Refuse a path that is not an HTML file's, or that is one of the inputs."""
    protect_inputs(path, *inputs)
    if not is_page(path):
        raise OutputError("report.not_html", path=path)


def write_page(path: Path, template: str, language: Language, **context: object) -> None:
    """Templates call `say(code, **values)` for their own words, and `masked` on users' text."""
    check_page(path)
    environment = Environment(
        loader=PackageLoader("gongdan.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(masked=masked, percent=lambda share: f"{share:.1%}")
    environment.globals.update(
        language=language.value,
        say=lambda code, **values: Message(code, **values).say(language),
    )
    page = environment.get_template(template).render(context)
    with written_aside(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")
