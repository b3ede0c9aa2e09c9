"""Reading YAML as people write it, with errors that name the line."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from pbdmt.errors import PbdmtError


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """YAML in which `no` is Norwegian, and a repeated key is an error. libyaml's, for speed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"line {line} repeats the key {key.value!r}")
            seen.add(str(key.value))
        return dict(super().construct_mapping(node, deep))


# YAML 1.1 also takes yes, no, on and off for truth values. Here they stay text.
_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(str(node.value).lower(), node.value),
)


def read_yaml(path: Path) -> Any:
    return load_yaml(path.read_bytes())


def _hint(text: bytes) -> str:
    """Point to a character that an editor does not show. The parser may blame the next line."""
    for number, line in enumerate(text.decode(errors="replace").split("\n"), 1):
        without_comment = line.partition("#")[0]
        if match := re.search(r"^[ -]*[\t\xa0]|:\xa0", without_comment):
            what = "tab" if match[0].endswith("\t") else "no-break space"
            return f" Line {number} has a {what} where YAML needs a plain space."
    return ""


def load_yaml(text: bytes) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise PbdmtError(f"line {line} is not valid YAML: {error.problem}.{_hint(text)}") from None
    except yaml.reader.ReaderError as error:
        raise PbdmtError(f"cannot be read as text ({error.reason}). Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        raise PbdmtError(f"{error}.") from None
