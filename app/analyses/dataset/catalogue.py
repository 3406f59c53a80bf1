"""Every analysis of a dataset. Each line gives a page, a REST route and the downloads."""

from app.analyses.analysis import Analysis
from app.analyses.dataset.association import ASSOCIATION
from app.analyses.dataset.components import COMPONENTS
from app.analyses.dataset.mix import MIX
from app.analyses.dataset.one_way import ONE_WAY
from app.analyses.dataset.preview import PREVIEW
from app.analyses.dataset.quality import QUALITY
from app.analyses.dataset.subject import Book
from app.analyses.dataset.two_way import TWO_WAY

DATASET_ANALYSES: list[Analysis[Book]] = [
    PREVIEW,
]
EXPLORATIONS: list[Analysis[Book]] = [
    ONE_WAY,
    TWO_WAY,
    MIX,
    ASSOCIATION,
    COMPONENTS,
    QUALITY,
]
