"""The base of all settings, with errors that name the key, and the types that they share."""

import operator
import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    JsonValue,
    NonNegativeInt,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, core_schema

from pbdmt.errors import PbdmtError, unknown

if TYPE_CHECKING:
    from pbdmt.study.specs.base import Spec

T = TypeVar("T")


class Ref(str):
    """An input of a spec. It holds that input's spec, and reads as its name.

    The name is only a label, for logs and for `models/`. The key is what identifies a spec. A
    name that a study writes has no spec until planning finds it.
    """

    spec: "Spec"

    def __new__(cls, name: str, spec: "Spec | None" = None) -> Self:
        ref = super().__new__(cls, name)
        if spec is not None:
            ref.spec = spec
        return ref

    @property
    def has_spec(self) -> bool:
        return hasattr(self, "spec")

    def spec_as(self, kind: type[T], what: str) -> T:
        """Return its spec, which must be of this kind. `what` names the kind in the error."""
        if not isinstance(self.spec, kind):
            raise PbdmtError(f"{self} is not a {what}.")
        return self.spec

    @cached_property
    def key(self) -> str:
        return self.spec.key()

    @cached_property
    def inputs(self) -> list["Ref"]:
        return inputs_in(self.spec)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        def validate(value: Any, as_text: Callable[[Any], str]) -> "Ref":
            return value if isinstance(value, cls) else cls(as_text(value))

        return core_schema.no_info_wrap_validator_function(validate, core_schema.str_schema())


def _first_problem(error: ValidationError) -> str:
    """One of pydantic's errors in plain words, after the key that it is about."""
    first = error.errors()[0]
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    elif first["type"] in ("model_type", "dict_type"):
        problem = f"expected lines of `key: value`, not {first['input'] or 'nothing'}."
    elif first["type"] == "missing":
        problem = "this key is required."
    else:
        problem = f"{first['msg']}, not {first['input']!r}."
    key = ".".join(str(part) for part in first["loc"])
    return f"{key}: {problem}" if key else problem


class Settings(BaseModel):
    """Frozen, validated values. Keys leave out defaults: see `first_defaults` to change one."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)
    unkeyed: ClassVar[tuple[str, ...]] = ()
    """Fields that change no output, and so stay out of keys."""
    first_defaults: ClassVar[Mapping[str, Any]] = {}
    """For each field whose default has changed, the first one, which keys go on leaving out."""

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in valid:
                    raise unknown("key", key, valid)
        return values

    @classmethod
    def parse(cls, values: Any) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise PbdmtError(_first_problem(error)) from None

    def with_changes(
        self, changes: "Mapping[str, Any] | Settings | None" = None, /, **fields: Any
    ) -> Self:
        """A copy in which `changes` are merged in key by key, and `fields` are replaced whole.

        `changes` may come from a user, and are validated. `fields` are trusted as they are.
        """
        copy = self
        if changes is not None:
            copy = self.parse(merged(self.model_dump(by_alias=True), dict(changes)))
        if not fields:
            return copy
        assert fields.keys() <= type(self).model_fields.keys(), f"no such field among {[*fields]}"
        return copy.model_copy(update=fields)


class Versioned(Settings):
    """The settings of a computation: a stage, an objective or a noise."""

    version: ClassVar[int] = 1
    """Raise it when a fix changes what is computed. All that uses it is then made again."""


def with_inputs(value: T, change: Callable[[Ref], Ref]) -> T:
    """Return a spec, or any part of one, with each input changed. What is unchanged is shared."""
    if isinstance(value, Ref):
        return cast(T, change(value))
    items: Mapping[Any, Any]
    if isinstance(value, tuple):
        items = dict(enumerate(value))
    elif isinstance(value, dict):
        items = value
    elif hasattr(value, "unkeyed"):  # any settings, and much faster to ask than `isinstance`
        items = vars(value)
    else:
        return value
    new = {name: with_inputs(item, change) for name, item in items.items()}
    if all(new[name] is item for name, item in items.items()):
        return value
    if isinstance(value, Settings):
        return value.model_copy(update=new)
    return cast(T, new if isinstance(value, dict) else tuple(new.values()))


def inputs_in(value: object) -> list[Ref]:
    """List the inputs that a spec, or any part of one, holds."""
    found: dict[Ref, Ref] = {}
    with_inputs(value, lambda ref: found.setdefault(ref, ref))
    return list(found)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, `null` removes a key, and anything else replaces."""
    result = dict(base)
    for key, value in changes.items():
        if value is None and key in result:
            del result[key]
        elif isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
    return result


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {expected}.")
        return text

    return AfterValidator(check)


LANGUAGE = r"[a-z]{2,3}(?:_[A-Za-z0-9]+){0,2}"
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"

Language = Annotated[str, _matching(LANGUAGE, "a lower-case language code such as en")]
Direction = Annotated[str, _matching(f"{LANGUAGE}-{LANGUAGE}", "a direction such as en-de")]
Name = Annotated[str, _matching(NAME, "a name of letters, digits, '_', '.' and '-'")]
Checksum = Annotated[str, _matching("[0-9a-f]{64}", "a SHA-256 in 64 lower-case hex digits")]
Share = Annotated[float, Field(ge=0, lt=1)]

one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
_without_repeats = AfterValidator(lambda values: tuple(dict.fromkeys(values)))

Names = Annotated[tuple[Name, ...], Field(min_length=1), one_or_many, _without_repeats]
Candidates = dict[str, Annotated[tuple[JsonValue, ...], Field(min_length=1)]]
Seeds = Annotated[tuple[NonNegativeInt, ...], Field(min_length=1), one_or_many, _without_repeats]


class Source(Settings):
    """Where a file is. With a checksum, only the content counts towards a key."""

    location: str
    sha256: Checksum | None = None


def sides(direction: str) -> tuple[str, str]:
    source, target = direction.split("-")
    return source, target


def reverse(direction: str) -> str:
    return "-".join(sides(direction)[::-1])


def slug(system: str) -> str:
    """A system's name as it appears in paths."""
    return re.sub(r"[\W_]+", "-", system.lower())


def _descendants(base: type[T]) -> list[type[T]]:
    return [kind for child in base.__subclasses__() for kind in (child, *_descendants(child))]


def declared_kinds(package: str, base: type[T]) -> list[type[T]]:
    """The subclasses of `base` that say what `runs` them, once the package's files are imported."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
    return [kind for kind in _descendants(base) if hasattr(kind, "runs")]


def any_of(kinds: list[type[T]]) -> Any:
    """The type of a field that holds one of these, chosen by its `kind`."""
    return Annotated[reduce(operator.or_, kinds), Field(discriminator="kind")]
