import pandas as pd

from app.data.preparation.step import Stage
from app.data.roles import Roles


def dates(*days):
    return pd.to_datetime(list(days))


def stage_of(roles=None, **columns):
    frame = pd.DataFrame(columns)
    return Stage(frame.astype(dict.fromkeys(frame.select_dtypes("number"), float)), Roles(**roles or {}))


def run(step, stage, other=None):
    return step.apply(stage, lambda id: other)


def values(column):
    return [None if pd.isna(value) else value for value in column]
