"""A second device on the CPU, which is as strict as CUDA about where each tensor is."""

from weakref import WeakSet

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cpu", 1)
MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "_pack_padded_sequence", "gru"}
INDEXING = {"__getitem__", "__setitem__"}


class PretendGpu(TorchFunctionMode):
    """Follows which storages are on `GPU`. The sums are the CPU's own."""

    def __init__(self):
        super().__init__()
        self._storages = WeakSet()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        given = _tensors((args, kwargs))
        there = [self._is_there(x) for x in given]
        if function == Tensor.device.__get__:
            return GPU if there[0] else function(*args)
        if name in ("numpy", "__array__") and there[0]:
            raise TypeError("a tensor on the GPU is given to NumPy")
        goes_there = _destination(name, args, kwargs, there)
        if goes_there is None:
            _refuse_a_mixture(name, args, given, there)
            goes_there = there[0] if name in {*MAY_MIX, *INDEXING} else any(there)
        result = function(*args, **kwargs)
        if name in ("to", "cpu") and goes_there != there[0]:
            result = result.clone()
        if goes_there:
            self._storages.update(x.untyped_storage() for x in _tensors(result))
        return result

    def _is_there(self, tensor):
        return tensor.untyped_storage() in self._storages


def _tensors(values):
    return [x for x in tree_leaves(values) if isinstance(x, Tensor)]


def _destination(name, args, kwargs, there):
    """Whether the call puts its result on the GPU, if it says."""
    if name == "cpu":
        return False
    if name == "to" and len(there) == 2:
        return there[1]
    named = [kwargs.get("device"), *(args[1:] if name == "to" else ())]
    return next((x == GPU for x in named if isinstance(x, torch.device | str)), None)


def _refuse_a_mixture(name, args, given, there):
    """CUDA takes single numbers from the CPU, and indices too."""
    indices = _tensors(args[1]) if name in INDEXING and there[0] else []
    places = {
        is_there
        for x, is_there in zip(given, there, strict=True)
        if is_there or (x.ndim and not any(x is index for index in indices))
    }
    if len(places) == 2 and name not in MAY_MIX:
        raise RuntimeError(f"{name} is given tensors on two devices")
