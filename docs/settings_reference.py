"""Print docs/settings.md from the settings' classes. `make docs` runs it; a test checks it."""

import ast
import inspect
import json
import re
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pbdmt.study import objectives, specs
from pbdmt.study.base import Settings
from pbdmt.study.settings import Run, Study

INTRODUCTION = """# Settings

Every key of `--config` and of a study file. [studies.md](studies.md) has examples.
`make docs` generates this page from the code."""
ROOTS: list[type[Settings]] = [
    Run,
    Study,
    *get_args(get_args(objectives.Objective)[0]),
    specs.Transfer,
]


def descriptions(settings: type[Settings]) -> dict[str, str]:
    """The string under each field."""
    classes = [c for c in reversed(settings.__mro__) if issubclass(c, Settings)]
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for definition in ast.parse("".join(map(inspect.getsource, classes))).body
        if isinstance(definition, ast.ClassDef)
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def nested(annotation: Any) -> list[type[Settings]]:
    if inspect.isclass(annotation) and issubclass(annotation, Settings):
        return [annotation]
    return [found for argument in get_args(annotation) for found in nested(argument)]


def title(settings: type[Settings]) -> str:
    return re.sub("(?<=.)([A-Z])", r" \1", settings.__name__.removesuffix("Settings")).capitalize()


def section(settings: type[Settings]) -> str:
    lines = [f"## {title(settings)}", "", inspect.getdoc(settings) or "", ""]
    lines += ["| key | default | meaning |", "| --- | --- | --- |"]
    for name, field in settings.model_fields.items():
        meaning = [descriptions(settings).get(name, "")]
        if (
            get_origin(field.annotation) is Literal
            and len(choices := get_args(field.annotation)) > 1
        ):
            meaning.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
        meaning += [
            f"See [{t}](#{t.lower().replace(' ', '-')})."
            for t in map(title, nested(field.annotation))
        ]
        if field.is_required():
            default = "required"
        elif isinstance(field.default, Settings) or field.default in (None, "", {}):
            default = ""
        else:
            default = f"`{json.dumps(field.default).strip(chr(34))}`"
        lines.append(f"| `{field.alias or name}` | {default} | {' '.join(meaning).strip()} |")
    return "\n".join(lines)


def with_nested(settings: type[Settings]) -> list[type[Settings]]:
    inner = (
        found for field in settings.model_fields.values() for found in nested(field.annotation)
    )
    return [settings, *(deeper for found in inner for deeper in with_nested(found))]


if __name__ == "__main__":
    every = dict.fromkeys(settings for root in ROOTS for settings in with_nested(root))
    print(INTRODUCTION, *map(section, every), sep="\n\n")
