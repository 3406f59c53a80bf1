"""The `ratecraft` command. Its imports are lazy, so that `--help` is instant."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from pydantic import ValidationError
lazy from rich.console import Console

from app import __version__
lazy from app.cli.administrator import administrator as run_administrator
lazy from app.cli.fit import fit as run_fit
lazy from app.cli.process import collect_seldom
lazy from app.cli.score import score as run_score
lazy from app.cli.serve import serve as run_serve
lazy from app.errors import RatecraftError, invalid_fields
lazy from app.render.terminal import as_text
lazy from app.settings import Settings
lazy from app.store import backups

cli = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

DataDir = Annotated[Path | None, typer.Option(help="The data folder.  [default: your user data folder]")]


def _file(help: str) -> Any:
    return typer.Argument(exists=True, dir_okay=False, help=help)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@cli.callback()
def ratecraft(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """An insurance GLM pricing workbench."""
    collect_seldom()


@cli.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="The port.  [default: 8000]")] = None,
    data_dir: DataDir = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Serve the pages and the REST API. Each option is also a RATECRAFT_* environment variable."""
    with _explained():
        run_serve(_settings(host=host, port=port, data_dir=data_dir, no_browser=no_browser or None))


@cli.command()
def fit(
    data: Annotated[Path, _file("The policy file.")],
    spec: Annotated[Path, _file("The model's spec, as JSON.")],
    analysis: Annotated[
        list[str] | None, typer.Option(help="An analysis to print; repeat for more.  [default: relativities, deviance]")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON, with unrounded numbers.")] = False,
    save: Annotated[Path | None, typer.Option(dir_okay=False, help="Save the model here, for `score`.")] = None,
) -> None:
    """Fit a model and print its tables, with no server."""
    with _explained():
        run_fit(data, spec, analysis or ["relativities", "deviance"], as_json=json, save=save)


@cli.command()
def score(
    model: Annotated[str, typer.Argument(help="A model's or a plan's JSON file, or its id in the data folder.")],
    data: Annotated[Path, _file("The rows to rate.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="A CSV or Parquet file.  [default: print CSV]")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Write a file's rows, each with its rate or an error."""
    with _explained():
        run_score(model, data, output, _settings(data_dir=data_dir))


@cli.command()
def backup(
    archive: Annotated[Path, typer.Argument(dir_okay=False, help="The ZIP file to make.")], data_dir: DataDir = None
) -> None:
    """Save the whole workspace as one file. The server may be running."""
    with _explained():
        settings = _settings(data_dir=data_dir)
        backups.back_up(settings, archive)
    typer.echo(f"Saved the workspace in {settings.data_dir} as {archive}.")


@cli.command()
def restore(archive: Annotated[Path, _file("A file made by `backup`.")], data_dir: DataDir = None) -> None:
    """Make a workspace from a backup, in an empty data folder and an empty database."""
    with _explained():
        settings = _settings(data_dir=data_dir)
        backups.restore(settings, archive)
    typer.echo(f"Restored {archive} into {settings.data_dir}.")


@cli.command()
def administrator(name: Annotated[str, typer.Argument(help="The account's name.")], data_dir: DataDir = None) -> None:
    """Make an account an administrator, creating it if need be, and print a new password for it."""
    with _explained():
        run_administrator(name, _settings(data_dir=data_dir))


def _settings(**options: Any) -> Any:
    return Settings(**{name: value for name, value in options.items() if value is not None})


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (RatecraftError, ValidationError, OSError) as error:
        message = invalid_fields(error) if isinstance(error, ValidationError) else error
        Console(file=sys.stderr).print(as_text(f"Error: {message}", "red"), soft_wrap=True)
        raise typer.Exit(1) from None
