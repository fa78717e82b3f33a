"""Stand-ins for a GPU: its answers to `torch.cuda`'s questions, and a card simulated on the CPU."""

import inspect
import sys
from collections import Counter
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from types import SimpleNamespace

import torch
import yaml
from lightning_fabric.accelerators.cuda import _check_cuda_matmul_precision
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CUDA = torch.device("cuda", 0)
A40, H100, GTX_1080 = ("NVIDIA A40", 8, 6), ("NVIDIA H100", 9, 0), ("GeForce GTX 1080", 6, 1)
Tensor = torch.Tensor


class NeedsDriver(BaseException):
    """No handler in the product may take this for an error of its own."""


def answer_as(patch, *cards):
    """Answer as torch 2.13's CUDA build would on a machine with these cards."""

    def card(device=None):
        return cards[getattr(device, "index", device) or 0]

    def start_the_driver():
        raise NeedsDriver

    answers = {
        "is_available": lambda: True,
        "device_count": lambda: len(cards),
        "current_device": lambda: 0,
        "get_arch_list": lambda: ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"],
        "get_device_name": lambda device=None: card(device)[0],
        "get_device_capability": lambda device=None: card(device)[1:],
        "get_device_properties": lambda device: SimpleNamespace(uuid=f"card{device}"),
        "mem_get_info": lambda device=None: (44 << 30, 45 << 30),
        "is_current_stream_capturing": lambda: False,
        "set_device": lambda device: None,
        "manual_seed": torch.default_generator.manual_seed,
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
        "get_rng_state_all": list,
        "set_rng_state_all": lambda states: None,
        "_lazy_init": start_the_driver,
    }
    for name, answer in answers.items():
        patch.setattr(torch.cuda, name, answer)
    # In a CUDA build, an optimiser asks the driver for its stream, and an LSTM goes to cuDNN.
    stream = SimpleNamespace(is_capturing=lambda: False)
    patch.setattr(torch.accelerator, "current_stream", lambda device=None: stream)
    patch.setattr(torch.backends.cudnn, "enabled", False)
    _check_cuda_matmul_precision.cache_clear()  # Lightning would make it once a process


@contextmanager
def simulated_card(patch):
    """What is sent to "cuda" stays on the CPU, is marked, and must keep a card's rules."""
    answer_as(patch, A40)
    card = _Card()
    patch.setattr(torch.cuda, "current_stream", lambda device=None: card)
    with card, _Operations(card):
        yield card


@cache
def _backends():
    """Those with a kernel of their own for each operation, as all builds of torch list them."""
    source = files("torchgen") / "packaged/ATen/native/native_functions.yaml"
    entries = {e["func"].partition("(")[0]: e for e in yaml.load(source.read_text(), yaml.CLoader)}
    return {
        name: {
            backend.strip()
            for part in (entry, entries.get(entry.get("structured_delegate"), {}))
            for key in part.get("dispatch", ())
            for backend in key.split(",")
        }
        for name, entry in entries.items()
    }


def _tensors(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def _memory(tensor):
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        return (tensor if tensor.layout == torch.strided else tensor.values()).untyped_storage()


def _on_card(tensor):
    return hasattr(_memory(tensor), "on_card")


def _is_cuda(device):
    return isinstance(device, int) or str(device).startswith("cuda")


def _place(code):
    return code.co_filename, code.co_firstlineno


@cache
def _place_of(function):
    """A name is refused, since nothing would be counted for it after a rename."""
    own = inspect.unwrap(function)
    assert getattr(own, "__module__", "").startswith("topicpiece"), f"{own!r} is not the product's"
    return _place(own.__code__)


class _ByFunction:
    """Counts, which are looked up by the function itself."""

    def __init__(self):
        self._counts = Counter()

    def add(self, places):
        self._counts.update(places)

    def __getitem__(self, function):
        return self._counts[_place_of(function)]

    def pop(self, function):
        return self._counts.pop(_place_of(function))


class _Card(TorchFunctionMode):
    _MAY_MIX = ("copy_", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type")

    def __init__(self):
        super().__init__()
        self.busy = False  # whether the call that is running is one for the card
        self.work = _ByFunction()  # operations, by the product's functions that led to them
        self.waits = _ByFunction()  # of the host for the card, likewise
        self.full_in = None  # the function in which memory runs out
        self._under_way = []  # copies to the host, each with the values that it will have

    def record_event(self):
        """As a stream does. What was being copied by now is there once it has been waited for."""
        earlier, self._under_way = self._under_way, []
        return SimpleNamespace(synchronize=lambda: [copy.copy_(due) for copy, due in earlier])

    def count(self, counter):
        frame, running = sys._getframe(), set()
        while frame := frame.f_back:
            if frame.f_globals.get("__name__", "").startswith("topicpiece"):
                running.add(_place(frame.f_code))
        counter.add(running)
        if self.full_in and _place_of(self.full_in) in running:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name, given = dict(kwargs or {}), function.__name__, _tensors(args, kwargs)
        on_card = any(map(_on_card, given))
        if name == "__get__" and on_card:
            answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
            if (asked := getattr(function.__self__, "__name__", "")) in answers:
                return answers[asked]
        if name in ("__get__", "__set__", "device", "_parse_to"):
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda"):
            options = {key: value for key, value in kwargs.items() if key != "copy"}
            device, dtype, unblocked, _ = (
                torch._C._nn._parse_to(*args[1:], **options) if name == "to" else (name, None, 0, 0)
            )
            if len(given) > 1:
                device = CUDA if _on_card(given[1]) else "cpu"
            to_card = on_card if device is None else _is_cuda(device)
            if to_card != on_card and not unblocked:
                self.count(self.waits)
            copy = to_card != on_card or kwargs.get("copy", False)
            moved = self._run(to_card, Tensor.to, args[0], dtype or args[0].dtype, copy=copy)
            if on_card and not to_card and unblocked:
                self._under_way.append((torch.full_like(moved, 7), moved))
                return self._under_way[-1][0]
            return moved
        if name == "pin_memory":
            return args[0].clone()
        if _is_cuda(kwargs.get("device")):
            if name in ("tensor", "as_tensor"):
                self.count(self.waits)
                return self._run(True, torch.clone, function(*args, **kwargs | {"device": "cpu"}))
            return self._run(True, function, *args, **kwargs | {"device": "cpu"})
        if not on_card:
            return function(*args, **kwargs)
        assert name not in ("numpy", "__array__"), "NumPy cannot read a card's memory"
        if not all(_on_card(tensor) or not tensor.dim() for tensor in given):
            allowed = name in self._MAY_MIX and (_on_card(given[0]) or "item" not in name)
            assert allowed, f"{name} got tensors on two devices"
        if name == "tolist":
            self.count(self.waits)
        if name == "backward":  # past the function that would switch this mode off
            with self:
                start = (args[0],), (torch.ones_like(args[0]),), False, False, ()
                engine = torch.autograd.graph._engine_run_backward
                return self._run(True, engine, *start, allow_unreachable=True, accumulate_grad=True)
        return self._run(kwargs.get("device") is None, function, *args, **kwargs)

    def _run(self, on_card, function, /, *args, **kwargs):
        before, self.busy = self.busy, on_card
        try:
            return function(*args, **kwargs)
        finally:
            self.busy = before


class _Operations(TorchDispatchMode):
    def __init__(self, card):
        super().__init__()
        self._card = card

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            result = operation(*args, **kwargs)
            if self._card.busy:
                given = _tensors(args, kwargs)
                self._check(operation, given, kwargs)
                old = {id(_memory(tensor)) for tensor in given}
                for memory in map(_memory, _tensors(result)):
                    if id(memory) not in old or not given:
                        memory.on_card = True
        return result

    def _check(self, operation, given, kwargs):
        name = operation.name().removeprefix("aten::")
        layout = "SparseCsr" * any(tensor.layout == torch.sparse_csr for tensor in given)
        backends = _backends().get(name, ())
        # On a card, attention chooses another kernel by itself.
        if f"{layout}CPU" in backends and not name.endswith("_for_cpu"):
            assert f"{layout}CUDA" in backends, f"{name} has no CUDA kernel"
        self._card.count(self._card.work)
        sized = "output_size" in kwargs or (
            name == "index.Tensor" and all(tensor.dtype != torch.bool for tensor in given[1:])
        )
        reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        if reads & set(operation.tags) and not sized:
            self._card.count(self._card.waits)
