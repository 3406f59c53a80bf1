"""Models outside a workspace: fitted straight from a file, and saved as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError
from pydantic_core import to_json

from app.analyses.model.subject import ModelOnData
from app.data.dataset import Dataset
from app.data.preparation.scoring import ScoringSteps
from app.data.reading.files import read_file
from app.errors import InvalidInput, invalid_fields
from app.glm.fit import fit_model
from app.glm.fitted import FittedModel
from app.glm.spec import ModelSpec
from app.result import Notice

FORMAT = "ratecraft-model"
FORMAT_VERSION = 1


def fit_file(data: Path, spec_file: Path) -> tuple[ModelOnData, list[Notice]]:
    """The model, and the notices from reading its data."""
    try:
        spec = ModelSpec.model_validate(_read_json(spec_file))
    except ValidationError as error:
        raise invalid_fields(error) from None
    reading = read_file(data)
    dataset = Dataset.of(reading.compact)
    return ModelOnData(fit_model(dataset, spec), dataset), reading.notices


def model_as_json(model: FittedModel, preparation: ScoringSteps) -> str:
    content = {**model.model_dump(mode="json"), "covariance": model.covariance.tolist()}
    return to_json(
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            **content,
            "preparation": preparation.model_dump(mode="json"),
        }
    ).decode()


def read_model(file: Path) -> tuple[FittedModel, ScoringSteps]:
    content = _read_json(file)
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InvalidInput(f"{file.name} is not a saved model.", "Save one with `ratecraft fit --save`.")
    if content.pop("format_version", None) != FORMAT_VERSION:
        raise InvalidInput(f"{file.name} was saved by a newer release.", "Upgrade Ratecraft.")
    try:
        preparation = ScoringSteps.model_validate(content.pop("preparation", None))
        return FittedModel.model_validate({**content, "covariance": np.array(content.get("covariance"))}), preparation
    except ValidationError as error:
        raise invalid_fields(error) from None


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInput(f"{file.name} is not JSON: {error}.", "Correct it and try again.") from None
