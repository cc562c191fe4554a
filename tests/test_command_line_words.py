"""Help and usage errors in Chinese."""

import errno
import os
import re
import subprocess
import sys

import pytest
import typer

from gongdan.cli.app import program


def command_paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from command_paths(child, (*path, name))


def test_every_command_has_a_help_page(run):
    for path in command_paths(typer.main.get_command(program())):
        outcome = run(*path, "--help")
        assert outcome.code == 0 and outcome.out.startswith(" ".join(["Usage: gongdan", *path]))


def test_help_is_chinese_on_a_gbk_console():
    variables = os.environ | {"GONGDAN_LANGUAGE": "zh", "PYTHONIOENCODING": "gbk", "COLUMNS": "60"}
    command = [sys.executable, "-m", "gongdan", "history", "--help"]
    page = subprocess.run(command, env=variables, capture_output=True, check=True).stdout
    assert max(map(len, page.splitlines())) < 60  # in GBK, a byte is a column
    text = page.decode("gbk")
    assert all(
        word in text for word in ("用法：", "参数：", "选项：", "[必填]", "[默认：20]", "-k 整数")
    )
    words = set(re.findall("[A-Za-z]{2,}", text))
    assert words == {"gongdan", "history", "BASE", "PostgreSQL", "json", "JSON", "help"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("history", "缺少参数 'BASE'"),
        ("corrections b", "缺少选项 '--output'"),
        ("history b --jsno", "没有 --jsno 这个选项。您要用的是不是 --json"),
        ("history b --zzzzzz", "没有 --zzzzzz 这个选项"),
        ("histroy", "您要用的是不是 'history'"),
        ("history b c", "多出了参数：c"),
        ("history b -k", "后面要跟一个值"),
        ("history b --json=1", "不能跟值"),
        ("history b -k x", "应为整数"),
        ("history b -k 0", "不能小于 1"),
        ("history b -k 1000000", "不能大于 100000"),
        ("classify m t -o o.csv --engine x", "只能是 'local', 'ray' 之一"),
    ],
)
def test_usage_errors(run, monkeypatch, arguments, said):
    monkeypatch.setenv("GONGDAN_LANGUAGE", "zh")
    outcome = run(*arguments.split())
    assert outcome.code == 2 and said in outcome.err


def test_the_systems_errors(run, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied", "b.db")

    monkeypatch.setenv("GONGDAN_LANGUAGE", "zh")
    monkeypatch.setattr("gongdan.store.database.backend_for", refuse)
    outcome = run("history", "b.db")
    assert (outcome.code, outcome.err) == (1, "错误：b.db：没有权限，或正被别的程序占用\n")
