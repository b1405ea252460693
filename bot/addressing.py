from collections.abc import Container

from rarm.model.features.calls import Call, find_call

from .privacy import without_nolog


def find_address(text: str, names: Container[str]) -> Call | None:
    return find_call(without_nolog(text), names)
