"""An expression's text as a tree of bounded size. Python's parser reads it, and nothing ever runs it as Python."""

import ast
import re
from dataclasses import dataclass

from app.errors import InvalidInput

MOST_CHARACTERS, MOST_DEPTH = 2000, 60
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(`[^`]+`)|(#)""")


@dataclass(frozen=True)
class Expression:
    text: str
    masked: str
    """The text with each `quoted name` as an identifier of the same length, so that places agree."""
    tree: ast.expr

    def _span(self, node: ast.expr) -> tuple[int, int]:
        encoded = self.masked.encode()
        return len(encoded[: node.col_offset].decode()), len(encoded[: node.end_col_offset].decode())

    def source(self, node: ast.expr) -> str:
        return self.text[slice(*self._span(node))]

    def name(self, node: ast.Name) -> str:
        return self.source(node).strip("`")

    def columns(self) -> tuple[str, ...]:
        nodes = list(ast.walk(self.tree))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        return tuple(dict.fromkeys(self.name(n) for n in nodes if isinstance(n, ast.Name) and n not in called))

    def refusal(self, node: ast.expr, cause: str, remedy: str) -> InvalidInput:
        place = f"At character {self._span(node)[0] + 1}, “{self.source(node)[:60]}”"
        return InvalidInput(f"{place}: {cause}", remedy, field="expression")


def parse(text: str) -> Expression:
    too_big = InvalidInput(
        f"An expression may have {MOST_CHARACTERS:,} characters and {MOST_DEPTH} levels of nesting.",
        "Make it in several steps, or use a lookup table.",
        field="expression",
    )
    if len(text) > MOST_CHARACTERS:
        raise too_big
    text = re.sub(r"[\s\x00\ud800-\udfff]", " ", text).strip()
    # A # would start a comment, and quietly drop the rest.
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]) if found[1] else "?" if found[2] else found[0], text)
    try:
        tree = ast.parse(masked, mode="eval").body
    except SyntaxError as error:
        at = min(error.offset or len(text), len(text))
        raise InvalidInput(
            f"The expression cannot be read at character {at}, near “{text[max(at - 10, 0) : at + 10]}”.",
            "Close brackets and quotes, compare with ==, write a if test else b, and put `backticks` round a "
            "name with spaces.",
            field="expression",
        ) from None
    except RecursionError, MemoryError:
        raise too_big from None
    level: list[ast.AST] = [tree]
    for _ in range(MOST_DEPTH + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_big
    return Expression(text, masked, tree)
