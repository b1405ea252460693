"""Keeps the old import paths valid until the last files use rarm.chat."""

import re
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec

OLD = r"rarm.model.(?:features.)?((?:logs|message|names|relays|text|errors|files|progress|calls|mentions)(?:[.].*)?)"  # noqa: E501


class Moved:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if re.fullmatch(OLD, name) else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        sys.modules[module.__name__] = import_module(re.sub(OLD, r"rarm.chat.\1", module.__name__))


sys.meta_path.insert(0, Moved())
