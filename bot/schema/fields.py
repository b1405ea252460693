"""The kinds of value that a config holds, and what all its tables share."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, ValidationInfo
from yarl import URL

from rarm.chat.errors import RarmError


def home_expanded(path: Path | str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises at "~draft.md"


def beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / home_expanded(path)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist: give a path relative to the config file")
    return path


def site_address(text: str) -> str:
    example = 'write it like "https://example.org/manual/"'
    if not re.fullmatch(r"(?i)https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?(?:/[^\s{}]*)?", text):
        raise ValueError(f"it is not a site's address: {example}, with no password")
    URL(text)  # it raises ValueError at a bad host or port
    return text


def _folder_or_site(value: object, info: ValidationInfo) -> Path | str:
    if not isinstance(value, str | Path):
        raise ValueError("give a folder or a site's address, in quotes")
    if isinstance(value, str) and "://" in value:
        return site_address(value)
    path = _existing(beside_config(Path(value), info))
    if not path.is_dir():
        raise ValueError(f"{path} is a file: give the folder that holds the pages")
    return path


def like(pattern: str, example: str, rule: str = "") -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f'{value!r} is not valid: write it like "{example}"{rule}')
        return value

    return AfterValidator(check)


RelativePath = Annotated[Path, AfterValidator(beside_config)]
ExistingPath = Annotated[RelativePath, AfterValidator(_existing)]
FolderOrSite = Annotated[Path | str, PlainValidator(_folder_or_site)]
Probability = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, le=86400)]
Days = Annotated[float, Field(gt=0, le=36500)]
Port = Annotated[int, Field(ge=1, le=65535)]
Url = Annotated[str, like(r"https?://[^\s/]\S*", "https://example.org")]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def secret(self, name: str) -> str | None:
        """The secret that the key NAME_env or NAME_file points to."""
        variable = getattr(self, f"{name}_env")
        path = getattr(self, f"{name}_file")
        if not variable and not path:
            return None
        try:
            secret: str = os.environ.get(variable, "") if variable else path.read_text("utf-8")
        except (OSError, UnicodeError):
            raise RarmError(f"{name}_file: cannot read {path}: make it readable UTF-8") from None
        secret = secret.rstrip("\r\n")
        if not secret or not secret.isprintable():
            source = f"{name}_env: the variable {variable}" if variable else f"{name}_file: {path}"
            raise RarmError(f"{source} is empty or not one line: put the secret in it")
        return secret
