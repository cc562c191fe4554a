"""Help pages and usage errors in the user's language. Typer words its own in English only."""

import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import partial
from typing import Any

import typer

from gongdan.cli.output import one_line, say
from gongdan.messages import Message

_UsageError: Any = typer.BadParameter.__base__  # Typer does not export it
_INTERRUPTED = 130
_WIDEST, _WIDEST_TERM = 100, 30
_TYPES = {
    **dict.fromkeys(("<str>", "TEXT"), "cli_usage.text"),
    **dict.fromkeys(("<int>", "<int range>", "INTEGER", "INTEGER RANGE"), "cli_usage.integer"),
    **dict.fromkeys(("<float>", "<float range>", "FLOAT", "FLOAT RANGE"), "cli_usage.number"),
    **dict.fromkeys(("<path>", "PATH"), "cli_usage.path"),
}
# Most of Typer's errors carry nothing but their sentence. One that is not listed stays as it is.
_SENTENCES = {
    r"Missing argument (?P<name>'[^']*')": "cli_usage.missing_argument",
    r"Missing option (?P<name>'[^']*'(?: / '[^']*')*)": "cli_usage.missing_option",
    r"Missing command": "cli_usage.missing_command",
    r"No such option:? (?P<name>\S+) \(Possible \S+ (?P<similar>.*)\)": "cli_usage.no_option_but",
    r"No such option:? (?P<name>\S+)": "cli_usage.no_option",
    r"No such command (?P<name>.*)\. Did you mean (?P<similar>.*)\?": "cli_usage.no_command_but",
    r"No such command (?P<name>.*)\.": "cli_usage.no_command",
    r"Got unexpected extra argument\S* \((?P<given>.*)\)": "cli_usage.extra",
    r"Option (?P<name>\S+) requires": "cli_usage.needs_value",
    r"Option (?P<name>\S+) does not take": "cli_usage.takes_no_value",
    r"Invalid value for (?P<name>[^:]*): (?P<cause>.*)": "cli_usage.invalid",
    r".* a valid integer": "cli_usage.not_integer",
    r".* a valid (?:number|float)": "cli_usage.not_number",
    r".* greater than or equal to (?P<limit>\S+)": "cli_usage.too_small",
    r".* less than or equal to (?P<limit>\S+)": "cli_usage.too_large",
    r".* not in the range (?P<limits>\S+)\.": "cli_usage.out_of_range",
    r".* is not one of (?P<choices>.*)\.": "cli_usage.not_a_choice",
}


def run(app: typer.Typer, arguments: Sequence[str] | None) -> int:
    """Parse the arguments and run their command. Returns the exit status."""
    program = typer.main.get_command(app)
    _take_over_help(program)
    try:
        # On Windows, ? and * in a query would otherwise be expanded as file patterns.
        status = program.main(
            arguments, prog_name="gongdan", standalone_mode=False, windows_expand_args=False
        )
    except _UsageError as error:
        if type(error).__name__ == "NoArgsIsHelpError":
            print(error.format_message())
        else:
            print("\n".join(_refusal(error)), file=sys.stderr)
        return error.exit_code
    except typer.Abort:
        print(say("cli_usage.aborted"), file=sys.stderr)
        return 1
    if status == _INTERRUPTED:  # Typer turns Ctrl+C into this
        raise KeyboardInterrupt
    return status if isinstance(status, int) else 0


def _take_over_help(command: Any) -> None:
    command.get_help = partial(_help_page, command)
    for child in getattr(command, "commands", {}).values():
        _take_over_help(child)


def _refusal(error: Any) -> Iterator[str]:
    if context := error.ctx:
        yield _usage_line(context.command, context)
        yield say("cli_usage.try_help", command=context.command_path)
    yield say("cli.error", cause=_as_message(one_line(error.format_message())))


def _as_message(sentence: str) -> Message:
    for pattern, code in _SENTENCES.items():
        if found := re.match(pattern, sentence):
            values = found.groupdict().items()
            return Message(code, **{n: _as_message(v) if n == "cause" else v for n, v in values})
    return Message("cli_usage.other", text=sentence)


def _usage_line(command: Any, context: Any) -> str:
    words = [context.command_path, say("cli_usage.options_slot")]
    for argument in _parameters(command, "argument"):
        name = _argument_name(argument)
        words.append(name if argument.required else f"[{name}]")
    if hasattr(command, "commands"):
        words.append(say("cli_usage.command_slot"))
    return say("cli_usage.usage", line=" ".join(words))


def _help_page(command: Any, context: Any) -> str:
    width = max(50, min(shutil.get_terminal_size().columns, _WIDEST)) - 1
    children = getattr(command, "commands", {}).items()
    sections = {
        "cli_usage.arguments": [
            (_argument_name(argument), _explanation(argument))
            for argument in _parameters(command, "argument")
        ],
        "cli_usage.options": [
            *((_option_name(o, context), _explanation(o)) for o in _parameters(command, "option")),
            (", ".join(context.help_option_names), say("cli_usage.help")),
        ],
        "cli_usage.commands": [
            (name, (child.short_help or child.help or "").split("\n\n")[0])
            for name, child in children
            if not child.hidden
        ],
    }
    lines = [_usage_line(command, context)]
    for paragraph in (command.help or "").split("\n\n"):
        lines += ["", *_wrapped(paragraph, width)]
    for title, rows in sections.items():
        lines += ["", say(title), *_two_columns(rows, width)] if rows else []
    return "\n".join(lines)


def _parameters(command: Any, kind: str) -> list[Any]:
    return [each for each in command.params if each.param_type_name == kind and not each.hidden]


def _argument_name(argument: Any) -> str:
    return (argument.metavar or argument.name.upper()).strip("[]")


def _option_name(option: Any, context: Any) -> str:
    names = " / ".join(", ".join(form) for form in (option.opts, option.secondary_opts) if form)
    if option.is_flag:
        return names
    value = option.metavar or re.sub(r"^(?:-\S+ )+", "", option.get_help_record(context)[0])
    return f"{names} {say(_TYPES[value]) if value in _TYPES and not option.metavar else value}"


def _explanation(parameter: Any) -> str:
    parts = [parameter.help or ""]
    default = parameter.show_default
    if default is True:
        default = (
            parameter.default.value if isinstance(parameter.default, Enum) else parameter.default
        )
    if parameter.required:
        parts.append(say("cli_usage.required"))
    elif not (default is None or default is False or default == ""):
        parts.append(say("cli_usage.default", value=default))
    return " ".join(parts)


def _two_columns(rows: Sequence[tuple[str, str]], width: int) -> Iterator[str]:
    indent = 4 + min(max(_columns(term) for term, _ in rows), _WIDEST_TERM)
    for term, explanation in rows:
        start = f"  {term}  "
        if _columns(start) > indent:
            yield start.rstrip()
            start = ""
        for line in _wrapped(explanation, width - indent):
            yield (start + " " * (indent - _columns(start)) + line).rstrip()
            start = ""


def _wrapped(text: str, width: int) -> Iterator[str]:
    """Like textwrap, which does not know that a Chinese character takes two columns."""
    line = ""
    for piece in re.findall(
        r" ?(?:\[[^\]]{1,12}\]|[!-~]+|\S)[，。；：、）？]*", " ".join(text.split())
    ):
        if line and _columns(line + piece) > width:
            yield line
            line = ""
        line = (line + piece).lstrip()
    yield line


def _columns(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)
