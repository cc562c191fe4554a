"""Every message exists in every language, and only a terminal is told of options."""

import re
import string
import tomllib
from pathlib import Path

import pytest

import gongdan
from gongdan.errors import InputError
from gongdan.messages import Language, Message, catalogue

SOURCE = Path(gongdan.__file__).parent
TOPICS = sorted({file.stem for file in SOURCE.glob("messages/*/*.toml")})


def entries(language, topic):
    table = tomllib.loads((SOURCE / f"messages/{language}/{topic}.toml").read_text("utf-8"))
    return {f"terminal.{key}": text for key, text in table.pop("terminal", {}).items()} | table


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name is not None}


@pytest.mark.parametrize("topic", TOPICS)
def test_both_languages_have_every_message_with_the_same_values(topic):
    english, chinese = entries("en", topic), entries("zh", topic)
    assert {k: fields(t) for k, t in english.items()} == {k: fields(t) for k, t in chinese.items()}
    untranslated = [key for key, text in english.items() if chinese[key] == text]
    assert not [key for key in untranslated if re.search("[a-z]{3} [a-z]{3}", english[key])]


def test_every_code_in_the_source_is_in_the_catalogue():
    call = re.compile(r"""\b(?:say|Message|[A-Z]\w+Error)\(\s*"([a-z_]+\.[a-z0-9_]+)"[,)]""")
    files = [file for kind in ("py", "js", "html") for file in SOURCE.rglob(f"*.{kind}")]
    used = {code for file in files for code in call.findall(file.read_text("utf-8"))}
    assert len(used) > 30
    assert used <= catalogue(Language.CHINESE).keys()


@pytest.mark.parametrize("language", Language)
def test_only_the_command_line_names_options(language):
    naming = [code for code, text in catalogue(language).items() if re.search("--[a-z]", text)]
    assert not [code for code in naming if not code.startswith("cli")]


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"GONGDAN_LANGUAGE": "zh", "LC_ALL": "en_US.UTF-8"}, "zh"),
        ({"GONGDAN_LANGUAGE": "en", "LC_ALL": "zh_CN.GBK"}, "en"),
        ({"GONGDAN_LANGUAGE": "", "LC_ALL": "zh_CN.GBK"}, "zh"),
        ({"GONGDAN_LANGUAGE": "", "LC_ALL": "de_DE"}, "en"),
    ],
)
def test_an_error_speaks_the_users_language(monkeypatch, variables, language):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    said = str(InputError("files.is_folder", path="{out}"))
    assert said.startswith({"zh": "{out} 是文件夹", "en": "{out} is a folder"}[language])


def test_a_message_keeps_its_values_when_stored():
    message = Message("cli.error", cause=Message("files.is_folder", path=[Path("a"), "b"]))
    assert Message.from_dict(message.as_dict()).say(Language.CHINESE).startswith("错误：a、b 是")


def test_no_error_or_log_line_is_worded_in_the_source():
    own = "|".join(name for name in vars(gongdan.errors) if name.endswith("Error"))
    worded = re.compile(rf"""\b(?:{own}|log\.\w+)\(\s*f?"[^"]* |help=f?"\w""")
    assert not [file for file in SOURCE.rglob("*.py") if worded.search(file.read_text("utf-8"))]
