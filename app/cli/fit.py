import json
from pathlib import Path

from pydantic_core import to_jsonable_python
from rich.console import Console

from app.analyses.analysis import find
from app.analyses.model.catalogue import MODEL_ANALYSES
from app.data.preparation.scoring import ScoringSteps
from app.render.terminal import print_notices, print_result
from app.services.analyses import analyse
from app.services.model_files import fit_file, model_as_json


def fit(data: Path, spec: Path, names: list[str], *, as_json: bool, save: Path | None) -> None:
    analyses = [find(MODEL_ANALYSES, name) for name in names]
    subject, notices = fit_file(data, spec)
    model = subject.model
    notices += model.notices
    if save:
        save.write_text(model_as_json(model, ScoringSteps()), encoding="utf-8")
    results = {analysis.name: analyse(subject, analysis, analysis.options()) for analysis in analyses}
    if as_json:
        print(
            json.dumps(
                to_jsonable_python({"spec": model.spec, "fit": model.fit, "notices": notices, **results}), indent=2
            )
        )
        return
    console = Console()
    print_notices(console, notices)
    for analysis in analyses:
        print_result(console, analysis.title, results[analysis.name])
