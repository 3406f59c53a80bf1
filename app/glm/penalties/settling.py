"""What a penalised fit chose, as ordinary terms that can be refitted with standard errors."""

from typing import Any

import numpy as np

from app.data.columns import Floats
from app.errors import listed
from app.glm.fitted import FittedModel
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor

_TIE = 1e-10


def settled_terms(model: FittedModel) -> list[dict[str, Any]]:
    """Tied levels become groups, tied bands merge, and a term with no effect left goes. Credibility stays."""
    kept, needed = [], set[str]()
    for spec, (term, span) in reversed(list(zip(model.spec.terms, model.spans(), strict=True))):
        effects, fields = np.array(model.coefficients[span]), spec.model_dump()
        if not (np.abs(effects).max() > _TIE or term.control or term.name in needed):
            continue
        # An interaction's cells rest on its terms' levels, which must then stay as they are.
        if isinstance(term, Bands | Factor) and not (term.fixed or term.control or fields.get("credibility")):
            fields |= {"fused": False, "monotone": None}
            if term.name not in needed:
                fields |= {"base": None} | (_cuts(term, effects) if isinstance(term, Bands) else _groups(term, effects))
        needed.update(spec.builds_on)
        kept.append(fields)
    return kept[::-1]


def _cuts(term: Bands, effects: Floats) -> dict[str, Any]:
    return {"cuts": [cut for cut, step in zip(term.cuts, np.diff(effects), strict=False) if abs(step) > _TIE]}


def _groups(term: Factor, effects: Floats) -> dict[str, Any]:
    order = np.argsort(effects, kind="stable")
    groups = {}
    for tied in np.split(order, np.flatnonzero(np.diff(effects[order]) > _TIE) + 1):
        members = [member for level in sorted(tied) for member in term.members[level]]
        if len(members) > 1:
            groups[term.levels[tied[0]] if len(tied) == 1 else listed(members, 3)] = members
    return {"groups": groups}
