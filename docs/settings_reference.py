"""Print docs/settings.md from the settings' classes. `make docs` runs it; a test checks it."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from pbdmt.experiments.discovery import Study
from pbdmt.study import objectives
from pbdmt.study.base import Settings
from pbdmt.study.settings.study import Run
from pbdmt.study.specs.models import Transfer

INTRODUCTION = """# Settings

Every key of `--config` and of a study file. [studies.md](studies.md) has examples.
`make docs` generates this page from the code."""

COMMON_KEYS: dict[type[Settings], str] = {
    Run: "study budget",
    Study: """extends corpora tables seeds models vocabulary.size
        translator.network.layers translator.network.width translator.network.dropout
        translator.training.steps translator.training.batch_tokens
        translator.training.learning_rate language_model distillation.layer distillation.weight
        decoding.beam decoding.length_penalty metrics""",
}


@cache
def attribute_docstrings(settings: type[Settings]) -> dict[str, str]:
    """Read the string under each field that the class itself defines."""
    (definition,) = ast.parse(inspect.getsource(settings)).body
    assert isinstance(definition, ast.ClassDef)
    docstrings = {}
    for field, following in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr):
            text = ast.literal_eval(following.value)
            docstrings[ast.unparse(field.target)] = " ".join(text.split())
    return docstrings


def description(settings: type[Settings], name: str) -> str:
    """Find a field's description, which may be in a class that this one inherits from."""
    declared = settings.model_fields[name].description  # a table's comes from its declaration
    if declared:
        return declared
    for ancestor in settings.__mro__:
        if issubclass(ancestor, Settings) and name in attribute_docstrings(ancestor):
            return attribute_docstrings(ancestor)[name]
    return ""


def settings_in(annotation: Any) -> Iterator[type[Settings]]:
    """Find the settings classes in a type such as `dict[str, Corpus | None]`."""
    if inspect.isclass(annotation) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from settings_in(argument)


def with_nested(settings: type[Settings]) -> Iterator[type[Settings]]:
    """Yield a class, and then all that its fields lead to."""
    yield settings
    for field in settings.model_fields.values():
        for nested in settings_in(field.annotation):
            yield from with_nested(nested)


def title(settings: type[Settings]) -> str:
    """Turn a name such as `LanguageModelSettings` into "Language model"."""
    name = settings.__name__.removesuffix("Settings")
    return re.sub("(?<=.)([A-Z])", r" \1", name).capitalize()


def default_cell(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, Settings) or field.default in (None, "", {}):
        return ""
    text = json.dumps(field.default).strip('"')
    return f"`{text}`"


def meaning_cell(settings: type[Settings], name: str) -> str:
    annotation = settings.model_fields[name].annotation
    sentences = [description(settings, name)]
    if get_origin(annotation) is Literal and len(get_args(annotation)) > 1:
        choices = ", ".join(f"`{choice}`" for choice in get_args(annotation))
        sentences.append(f"One of {choices}.")
    for nested in settings_in(annotation):
        anchor = title(nested).lower().replace(" ", "-")
        sentences.append(f"See [{title(nested)}](#{anchor}).")
    return " ".join(sentences).strip()


def section(settings: type[Settings]) -> str:
    lines = [f"## {title(settings)}", "", inspect.getdoc(settings) or "", ""]
    lines += ["| key | default | meaning |", "| --- | --- | --- |"]
    for name, field in settings.model_fields.items():
        key = field.alias or name
        lines.append(f"| `{key}` | {default_cell(field)} | {meaning_cell(settings, name)} |")
    return "\n".join(lines)


def common_keys() -> str:
    lines = [
        "## The common keys",
        "",
        "The first two are for `--config`, and the rest for a study.",
    ]
    lines += ["", "| key | default | meaning |", "| --- | --- | --- |"]
    for root, keys in COMMON_KEYS.items():
        for key in keys.split():
            *parents, name = key.split(".")
            settings = root
            for parent in parents:
                (settings,) = settings_in(settings.model_fields[parent].annotation)
            default = default_cell(settings.model_fields[name])
            lines.append(f"| `{key}` | {default} | {meaning_cell(settings, name)} |")
    return "\n".join(lines)


def main() -> None:
    # No field of a study leads to objectives or to `Transfer`, which are given under `models`.
    roots: list[type[Settings]] = [Run, Study, *objectives.KINDS, Transfer]
    classes = dict.fromkeys(settings for root in roots for settings in with_nested(root))
    print(INTRODUCTION, common_keys(), *map(section, classes), sep="\n\n")


if __name__ == "__main__":
    main()
