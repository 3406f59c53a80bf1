"""A plan as one query in standard SQL."""

from collections.abc import Mapping, Sequence
from datetime import date

from app.data.columns import MISSING, ColumnType, level_key
from app.glm.observations import Offset
from app.glm.terms.bands import Bands
from app.glm.terms.factor import Factor
from app.rating.derived import derivations, groupings, ungrouped
from app.rating.levels import Value, bounds_of, has_missing_band, values_by_level
from app.rating.plan import RatingPlan
from app.rating.tables import RateTable

MEDIA_TYPE = "application/sql; charset=utf-8"
# A closed top keeps out NaN, and SQLite's text among numbers, both of which sort above every number.
_TOP: dict[str, Value] = {"number": 1e308, "date": date.max}


def plan_as_sql(name: str, plan: RatingPlan) -> str:
    tariff, pricing = plan.tariff, plan.tariff.pricing
    types, inputs = plan.preparation.types | tariff.column_types, ungrouped(tariff.needed_columns, plan.preparation)
    # Each group is worked out under a name of its own, which no column of the table can hide.
    names, source, grouping = {column: column for column in types}, "policies", ""
    for number, (column, groups) in enumerate(groupings(plan.preparation).items(), 1):
        tests = _conditions(groups, types[groups.column], names[groups.column])
        results = list(map(_literal, groups.levels))
        if groups.other:
            (is_missing,) = _conditions(
                groups.model_copy(update={"members": [[MISSING]]}), types[groups.column], names[groups.column]
            )
            tests, results = [*tests, f"NOT ({is_missing})"], [*results, _literal(groups.other)]
        names[column] = f"ratecraft_group_{number}"
        grouping += f"""grouped_{number} AS (
SELECT policies.*,
{_comment(column)}
{_case(tests, results, "NULL")} AS {names[column]}
FROM {source}
), """
        source = f"grouped_{number} AS policies"
    columns, costs = ["policies.*"], []
    for peril in tariff.perils:
        factors = [(table.name, _relativity(table, types, names)) for table in peril.tables]
        factors += [(offset.column, _offset(offset)) for offset in peril.offsets]
        terms = [_literal(peril.base_rate), f"(1 + {_literal(peril.large_loss_loading)})"]
        for title, expression in factors:
            terms.append(f"ratecraft_factor_{len(columns)}")
            columns.append(f"{_comment(f'{peril.name}: {title}')}\n{_double(expression)} AS {terms[-1]}")
        costs.append(" * ".join(terms))
    cost = "\n      + ".join(costs)
    minimum, step = _literal(pricing.minimum_premium), _literal(pricing.rounding)
    rate = f"CASE WHEN ratecraft_premium < {minimum} THEN {minimum} ELSE ratecraft_premium END"
    if pricing.rounding:
        rate = f"FLOOR({rate} / {step} + 0.5E0 + 1E-9) * {step}"
    notes = [
        f"{name}. ratecraft_rate is the {plan.rate_name} for one unit of exposure, or NULL if there is none.",
        "It reads a table or view named policies, with these columns:",
        *(f"  {column} ({types[column]})" for column in inputs),
        *derivations(inputs, plan.preparation),
        *[f"It does not hold renewals within {plan.limits.in_words}."] * plan.limits.are_set,
    ]
    selected = ",\n".join(columns)
    return (
        "\n".join(map(_comment, notes))
        + f"""
WITH {grouping}factors AS (
SELECT {selected}
FROM {source}
), premiums AS (
  SELECT factors.*,
    (({cost})
      * {_literal(pricing.trend)} + {_literal(pricing.fixed_expense)})
      / (1 - {_literal(pricing.variable_expense)} - {_literal(pricing.profit)}) AS ratecraft_premium
  FROM factors
)
SELECT premiums.*, {rate} AS ratecraft_rate
FROM premiums;
"""
    )


def _comment(text: str) -> str:
    return "-- " + "".join(letter if letter.isprintable() else " " for letter in text)


def _column(name: str) -> str:
    # Unless it is qualified, SQLite takes a quoted name that it does not know for a string.
    return 'policies."' + name.replace('"', '""') + '"'


def _literal(value: Value) -> str:
    if isinstance(value, str | date):
        return "'" + str(value).replace("'", "''") + "'"
    # An exponent makes it floating point. Exact decimals would overflow in a long product.
    return text if "E" in (text := repr(float(value)).upper()) else f"{text}E0"


def _double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _offset(offset: Offset) -> str:
    column = _column(offset.column)
    if offset.scale == "link":
        return f"CASE WHEN {column} BETWEEN -700 AND 700 THEN EXP({column}) END"
    return f"CASE WHEN {column} > 0 AND {column} < {_literal(_TOP['number'])} THEN {column} END"


def _case(conditions: Sequence[str], results: Sequence[str], otherwise: str, margin: str = "") -> str:
    lines = (f"{margin}  WHEN {test} THEN {result}\n" for test, result in zip(conditions, results, strict=True))
    return f"CASE\n{''.join(lines)}{margin}  ELSE {otherwise} END"


def _relativity(table: RateTable, types: Mapping[str, ColumnType], names: Mapping[str, str]) -> str:
    otherwise = _literal(table.fallback) if table.fallback else "NULL"
    down, *across = (_conditions(axis, types[axis.column], names[axis.column]) for axis in table.axes)
    results = list(map(_literal, table.relativities))
    if across:
        width = len(across[0])
        results = [_case(across[0], results[at : at + width], otherwise, "  ") for at in range(0, len(results), width)]
    return _case(down, results, otherwise)


def _conditions(axis: Factor | Bands, kind: ColumnType, name: str) -> list[str]:
    """One for each level, to be tried in order."""
    column = _column(name)
    if isinstance(axis, Bands):
        tops = [*bounds_of(axis, kind), _TOP.get(kind, 1e308)]
        return [f"{column} < {_literal(top)}" for top in tops] + [f"{column} IS NULL"] * has_missing_band(axis)
    conditions = []
    for values in values_by_level(axis, kind):
        if kind == "text":
            key = f"COALESCE(NULLIF(LOWER(TRIM(CAST({column} AS VARCHAR(4000)))), ''), '{MISSING}')"
            tests = [f"{key} IN ({', '.join(each for value in values for each in _spellings(str(value)))})"]
        else:
            known = [_literal(value) for value in values if value != MISSING]
            tests = [f"{column} IN ({', '.join(known)})"] * bool(known) + [f"{column} IS NULL"] * (MISSING in values)
        conditions.append(" OR ".join(tests) if values else "1 = 0")
    return conditions


def _spellings(level: str) -> list[str]:
    if level.isascii():
        return [_literal(level.lower())]
    # Some databases lower only A to Z.
    forms = dict.fromkeys((level, level.lower(), level.upper(), level.title(), level.casefold()))
    return [f"LOWER({_literal(form)})" for form in forms if level_key(form) == level_key(level)]
