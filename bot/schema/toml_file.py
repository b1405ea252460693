"""Reads a TOML file into a pydantic model. A mistake gets one line, with the key and the fix."""

import codecs
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rarm.chat.errors import RarmError

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        data = path.read_bytes()
        utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        table = tomllib.loads(data.decode("utf-16" if utf_16 else "utf-8-sig"))
        return model.model_validate(table, context={"folder": path.absolute().parent})
    except OSError as error:
        raise RarmError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise RarmError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise RarmError(f'{path}: {error}: write TOML, like key = "value"') from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling says more.
        mistake = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        parts = str(path), _key(mistake["loc"]), _fix(mistake, model)
        raise RarmError(": ".join(filter(None, parts))) from None
    except RecursionError:
        raise RarmError(f"{path} is nested too deeply: check its brackets") from None
    except ValueError:
        raise RarmError(f"{path} holds a number that is too long: correct it") from None


def _key(location: tuple[int | str, ...]) -> str:
    """Like irc[1].port. Pydantic adds "[key]" where the mistake is in a table's name."""
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return key.lstrip(".").removesuffix(".[key]")


def _fix(mistake: ErrorDetails, model: type[BaseModel]) -> str:
    key = str(mistake["loc"][-1]) if mistake["loc"] else ""
    match mistake["type"]:
        case "missing":
            return "missing: add this key"
        case "extra_forbidden":
            known = list(_table_at(model, mistake["loc"][:-1]).model_fields)
            if f"{key}_env" in known:
                return f"secrets stay out of this file: use {key}_env or {key}_file"
            if close := get_close_matches(key, known, 1):
                return f"unknown key: did you mean {close[0]}?"
            return f"unknown key: use one of {', '.join(known)}"
        case "list_type" if isinstance(mistake["input"], dict):
            return f"write [[{key}]], with double brackets"
        case "list_type":
            return f'should be a list, like {key} = ["..."]'
        case "model_type":
            return "should be a table of keys"
        case _:
            return mistake["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _table_at(model: Any, location: tuple[int | str, ...]) -> type[BaseModel]:
    for part in location:
        items = get_args(model)
        model = items[-1] if items else model.model_fields[part].annotation
    table: type[BaseModel] = model
    return table
