"""The manual names every setting, command and route."""

import re
from pathlib import Path

import typer.main

from app.cli.main import cli
from app.settings import Settings

MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[1] / "docs").glob("*.md"))


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"RATECRAFT_{name.upper()}" not in MANUAL] == []


def test_every_command_and_option_is_documented():
    commands = typer.main.get_command(cli).commands
    options = [option.opts[0] for command in commands.values() for option in command.params if option.opts[0][0] == "-"]
    assert [word for word in [*(f"ratecraft {name}" for name in commands), *options] if word not in MANUAL] == []


def test_every_route_is_documented(client):
    last_words = {re.sub(r"/\{\w+\}", "", path).rsplit("/", 1)[1] for path in client.app.openapi()["paths"]}
    assert sorted(word for word in last_words if not re.search(rf"[`/]{word}[`/? ]", MANUAL)) == []
