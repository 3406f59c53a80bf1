"""Pricing one risk with a plan."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from app.data.columns import MISSING, label_of, natural_order
from app.glm.terms.factor import Factor
from app.rating.derived import groupings
from app.rating.typical import typical_risk
from app.services import plans
from app.services.scoring import Rater
from app.web.dependencies import Open
from app.web.pages.forms import Form, parse
from app.web.pages.plans import plan_frame
from app.web.pages.templating import fragment, page

router = APIRouter(prefix="/plans/{id}")


def _asked(rater: Rater) -> list[str]:
    """What a user knows of a risk: its postcode, say, and not the zone that a step makes of it."""
    return list(dict.fromkeys(raw for column in rater.needed for raw in rater.preparation.raw_columns(column)))


@router.get("/quote")
def quote_page(workspace: Open, id: str) -> Response:
    frame, rater = plan_frame(workspace, id, "quote"), plans.plan_rater(workspace, id)
    plan, risk = frame["record"].plan, typical_risk(frame["subject"])
    axes = [*groupings(plan.preparation).values(), *(axis for each in plan.tariff.tables() for axis in each.table.axes)]
    choices = {
        axis.column: sorted({member for level in axis.members for member in level} - {MISSING}, key=natural_order)
        for axis in axes
        if isinstance(axis, Factor)
    }
    shown = {column: "" if value == MISSING else label_of(value) for column, value in risk.items()}
    fields = [{"column": name, "value": shown.get(name, ""), "choices": choices.get(name)} for name in _asked(rater)]
    return page("plans/quote.html", **frame, fields=fields, rater=rater)


@router.post("/quote")
def quote(workspace: Open, id: str, form: Form) -> Response:
    needed = _asked(plans.plan_rater(workspace, id))
    typed: dict[int, str] = parse(dict[int, str], form.get("row", {}))
    [quoted] = plans.quote(
        workspace, id, [{column: typed.get(place) for place, column in enumerate(needed)}], explain=True
    )
    return HTMLResponse(fragment("plans/quoted.html", quoted=quoted, plan=plans.get_plan(workspace, id).plan))
