"""Every analysis of a dataset. Each line gives a page, a REST route and the downloads."""

from app.analyses.analysis import Analysis
from app.analyses.dataset.preview import PREVIEW
from app.analyses.dataset.subject import Book

DATASET_ANALYSES: list[Analysis[Book]] = [
    PREVIEW,
]
EXPLORATIONS: list[Analysis[Book]] = []
