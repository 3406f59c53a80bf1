"""What changed between two specs, in words."""

from collections.abc import Iterator
from typing import Any

from app.data.columns import label_of
from app.errors import listed
from app.glm.families import FAMILIES
from app.glm.observations import Offset
from app.glm.spec import ModelSpec
from app.glm.terms.term import TermSpec

_WORDS = {"fit_on": "Rows fitted", "weights": "Prior weights", "link_name": "Link"}


def differences(old: ModelSpec, new: ModelSpec) -> list[str]:
    found = []
    for field in ("family", "link_name", *(name for name in ModelSpec.model_fields if name not in ("family", "link"))):
        before, after = getattr(old, field), getattr(new, field)
        if field == "family":
            before, after = FAMILIES[before].title, FAMILIES[after].title
        if before != after and field not in ("name", "terms", "dataset"):
            found.append(f"{_WORDS.get(field, field.capitalize())}: {_in_words(before)} → {_in_words(after)}")
    olds, news = ({term.title: term for term in spec.terms} for spec in (old, new))
    found += [f"Dropped {name}" for name in olds if name not in news]
    for name, term in news.items():
        found += _term_differences(olds[name], term) if name in olds else [f"Added {name} ({term.describe()})"]
    return found or ["Refitted" if list(olds) == list(news) else "Reordered the terms"]


def _term_differences(old: TermSpec, new: TermSpec) -> Iterator[str]:
    name = new.title
    if type(old) is not type(new):
        yield f"{name}: {old.describe()} → {new.describe()}"
        return
    for field, after in new:
        before = getattr(old, field)
        if before == after:
            continue
        if field == "groups":
            gone = [group for group in before if not any(set(before[group]) <= set(each) for each in after.values())]
            yield from (f"{name}: ungrouped {group}" for group in gone)
            yield from (
                f"{name}: grouped {listed(after[group], 8)}" for group in after if before.get(group) != after[group]
            )
        elif field == "fixed":
            yield from (f"{name}: freed {level}" for level in before if level not in after)
            yield from (
                f"{name}: fixed {level} at {label_of(after[level])}"
                for level in after
                if before.get(level) != after[level]
            )
        elif field in ("cuts", "knots") and None not in (before, after):
            yield f"{name}: {_moves(field[:-1], before, after)}"
        elif field == "fused":
            yield f"{name}: {'now' if after else 'no longer'} fused"
        elif field == "control":
            yield f"{name}: {'now' if after else 'no longer'} a control"
        else:
            unset = "automatic" if field in ("base", "cuts", "knots") else "none"
            yield f"{name}: {field} {_in_words(before, unset)} → {_in_words(after, unset)}"


def _moves(noun: str, before: tuple[float, ...], after: tuple[float, ...]) -> str:
    removed, added = (sorted(set(first) - set(second)) for first, second in ((before, after), (after, before)))
    if len(removed) == len(added) == 1:
        return f"moved the {noun} at {label_of(removed[0])} to {label_of(added[0])}"
    changes = (("removed", removed), ("added", added))
    return "; ".join(
        f"{verb} {noun}{'s' * (len(each) > 1)} at {_in_words(tuple(each))}" for verb, each in changes if each
    )


def _in_words(value: Any, nothing: str = "none") -> str:
    if isinstance(value, tuple):
        return listed(map(_in_words, value), 12) or nothing
    return nothing if value is None else value.column if isinstance(value, Offset) else label_of(value)
