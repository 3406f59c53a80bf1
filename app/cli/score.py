import sys
from contextlib import closing, nullcontext, suppress
from pathlib import Path

from rich.console import Console

from app.errors import InvalidInput, NotFound, counted
from app.render.csv_file import frame_as_csv
from app.render.terminal import print_notices
from app.services.model_files import read_model
from app.services.models import model_rater
from app.services.plan_files import read_saved_plan
from app.services.plans import plan_rater, rater_of_plan
from app.services.scoring import Rater, rater_of, score_file
from app.services.workspace import Workspace
from app.settings import Settings


def score(model: str, data: Path, output: Path | None, settings: Settings) -> None:
    if output and output.exists() and output.samefile(data):
        raise InvalidInput("The output would overwrite the rows to rate.", "Choose another file.")
    scored = score_file(_rater(model, settings), data, settings)
    if output and output.suffix.lower() == ".parquet":
        scored.frame.to_parquet(output, index=False)
    else:
        with output.open("wb") if output else nullcontext(sys.stdout.buffer) as target:
            target.writelines(frame_as_csv(scored.frame))
    console = Console(file=sys.stderr)
    print_notices(console, scored.notices)
    rated = f"Rated {len(scored.frame) - scored.unrated:,} of {counted(len(scored.frame), 'row')}."
    console.print(
        rated + (" The error column says why the others have no rate." if scored.unrated else ""), soft_wrap=True
    )


def _rater(model: str, settings: Settings) -> Rater:
    if Path(model).is_file():
        saved = read_saved_plan(Path(model))
        return rater_of_plan(saved.plan) if saved else rater_of(*read_model(Path(model)))
    if not model.isalnum() or not settings.data_dir.is_dir():
        raise InvalidInput(f"There is no file '{model}'.", "Give a saved model or plan, or an id with its --data-dir.")
    with closing(Workspace(settings)) as workspace:
        for rater_by_id in (model_rater, plan_rater):
            with suppress(NotFound):
                return rater_by_id(workspace, model)
    raise NotFound(f"There is no model or plan '{model}' in {settings.data_dir}.", "Check the id and --data-dir.")
