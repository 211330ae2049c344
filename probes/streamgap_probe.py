"""Buffer probes for Streamgap. Copy this file into your project.

    probe("camera", frame, layout="HWC", channels="BGR")
    probe("input", batch, layout="CHW", channels="RGB", expect=(0, 1))

Nothing happens unless the program runs under "streamgap-agent run --probes". Then the first few frames
of each stage are copied to the host, described, and sent as NVTX marks. That needs NumPy, and one of
PyTorch, CuPy and the nvtx package. Streamgap's docs/probes.md has the rest.
"""

from __future__ import annotations

import base64
import contextlib
import ctypes
import importlib
import json
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

__all__ = ["probe"]

_FRAMES_WANTED = int(os.environ.get("STREAMGAP_PROBE_FRAMES") or 0)
_LONGEST_NAME, _MOST_CHANNELS, _THUMBNAIL_SIDE = 100, 16, 64


def probe(
    stage: str,
    buffer: object,
    *,
    layout: str | None = None,
    channels: str | None = None,
    expect: tuple[float, float] | None = None,
) -> None:
    """Describe a buffer as it is once its GPU's earlier work is done. It never raises.

    buffer is anything with __cuda_array_interface__, or an array on the host. layout, "HWC" or "CHW",
    names its last three axes, and those before are a batch; without it the buffer is one channel.
    channels has a letter for each, as in "BGRA". expect is the range that the values should keep to.
    """
    if _FRAMES_WANTED <= 0 or (frame := _frames.next(stage)) is None:
        return
    try:
        array, element = _to_host(buffer)
        head = {"stage": stage[:_LONGEST_NAME], "frame": frame, "type": element}
        body = _describe(array, layout, channels, expect)
        _mark("streamgap-probe/1 " + json.dumps(head | body, separators=(",", ":"), allow_nan=False))
    except Exception as problem:  # noqa: BLE001 - a probe must not end the program that it watches.
        print(f"streamgap probe: skipped {stage}: {problem}", file=sys.stderr)


class _Frames:
    """Counts each stage's frames.

    A recording that begins in mid-frame is joined when the stages start over, so that frame 0 is the
    same frame in all of them.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.order: dict[str, int] = {}
        self.counts: dict[str, int] = {}
        self.previous = self.slice = 0

    def next(self, stage: str) -> int | None:
        current = _current_slice()
        with self.lock:
            at = self.order.setdefault(stage, len(self.order))
            if current and current != self.slice and at <= self.previous:
                self.slice, self.counts = current, {}
            self.previous = at
            frame = self.counts.get(stage, 0)
            if not current or current != self.slice or frame >= _FRAMES_WANTED:
                return None
            self.counts[stage] = frame + 1
            return frame


_frames = _Frames()


def _current_slice() -> int:
    """Return the number of the recording under way, or 0."""
    path = os.environ.get("STREAMGAP_PROBE_SLICE")
    if not path:
        return 1
    try:
        with open(path, "rb") as file:
            return int(file.read())
    except (OSError, ValueError):
        return 0


def _numpy() -> Any:
    return importlib.import_module("numpy")


def _to_host(buffer: Any) -> tuple[Any, str]:
    """Return the buffer as a NumPy array, and the name of its element type."""
    numpy = _numpy()
    if hasattr(buffer, "detach"):  # PyTorch shares no tensor that needs a gradient.
        buffer = buffer.detach()
    interface = getattr(buffer, "__cuda_array_interface__", None)
    array = _from_device(interface) if interface else numpy.asarray(buffer)
    if array.dtype.str[1:] == "V2":  # The interface has no name for bfloat16.
        return (array.view("u2").astype("u4") << 16).view("f4"), "bf16"
    if array.dtype.kind not in "buif":
        raise ValueError(f"its elements are {array.dtype}, not real numbers")
    return array, "bool" if array.dtype.kind == "b" else f"{array.dtype.kind}{8 * array.itemsize}"


def _from_device(interface: dict[str, Any]) -> Any:
    numpy = _numpy()
    shape, dtype = tuple(interface["shape"]), numpy.dtype(interface["typestr"])
    dense = numpy.empty(shape, dtype)
    if not dense.size:
        return dense
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        raise RuntimeError("a CUDA graph is being captured")
    strides = interface.get("strides") or dense.strides
    reaches = [(length - 1) * strides[axis] for axis, length in enumerate(shape)]
    before = -sum(reach for reach in reaches if reach < 0)
    span = numpy.empty(sum(map(abs, reaches)) + dtype.itemsize, "u1")
    start = ctypes.c_uint64(interface["data"][0] - before)
    with _context_of(start):
        # Frameworks do not all say which stream writes the buffer.
        _call("cuCtxSynchronize")
        _call("cuMemcpyDtoH_v2", ctypes.c_void_p(span.ctypes.data), start, ctypes.c_size_t(span.size))
    return numpy.ndarray(shape, dtype, span, before, strides)


def _call(name: str, *arguments: object) -> None:
    driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    if status := getattr(driver, name)(*arguments):
        raise RuntimeError(f"{name} failed with CUDA error {status}")


@contextlib.contextmanager
def _context_of(pointer: ctypes.c_uint64) -> Iterator[None]:
    attribute_context, attribute_device = 1, 9
    context, device = ctypes.c_void_p(), ctypes.c_int()
    with contextlib.ExitStack() as undo:
        _call("cuPointerGetAttribute", ctypes.byref(context), attribute_context, pointer)
        if not context.value:  # Memory from a pool belongs to a device.
            _call("cuPointerGetAttribute", ctypes.byref(device), attribute_device, pointer)
            _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            undo.callback(_call, "cuDevicePrimaryCtxRelease_v2", device)
        _call("cuCtxPushCurrent_v2", context)
        undo.callback(_call, "cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))
        yield


def _describe(array: Any, layout: str | None, channels: str | None, expect: tuple[float, float] | None) -> dict[str, Any]:
    images = _as_images(array, layout)
    _, height, width, count = images.shape
    names = list(channels) if channels else [str(i) for i in range(count)] if layout else ["all"]
    if len(names) != count:
        raise ValueError(f"{channels!r} names {len(names)} channels, but the shape {array.shape} has {count}")
    summaries = [_summarize(name, images[..., i]) for i, name in enumerate(names)]
    colours = [s for s in summaries if s["name"] != "A"] or summaries
    low = min(0, *(s["min"] for s in colours))
    high = max(255 if array.dtype == "u1" else 1, *(s["max"] for s in colours))
    description = {
        "layout": " ".join(filter(None, [layout or "x".join(map(str, array.shape)), channels])),
        "width": width,
        "height": height,
        "channels": summaries,
    }
    if expect:
        low, high = description["expected"] = [float(bound) for bound in expect]
        if not low < high:
            raise ValueError("expect is (low, high)")
    shown = [names.index(letter) if letter in names else 0 for letter in "RGB"]
    return description | {"thumbnail": _thumbnail(images[0], shown, low, high)}


def _as_images(array: Any, layout: str | None) -> Any:
    """Return the array with the axes batch, height, width and channel."""
    if not array.size:
        raise ValueError("it is empty")
    if layout is None:
        return array.reshape(1, -1, array.shape[-1] if array.ndim else 1, 1)
    if layout not in ("HWC", "CHW") or array.ndim < 3:
        raise ValueError('layout is "HWC" or "CHW", and needs three axes or more')
    images = array.reshape(-1, *array.shape[-3:])
    if layout == "CHW":
        images = images.transpose(0, 2, 3, 1)
    if images.shape[3] > _MOST_CHANNELS:
        raise ValueError(f"as {layout} it has {images.shape[3]} channels, more than {_MOST_CHANNELS}: leave out layout")
    return images


def _summarize(name: str, values: Any) -> dict[str, Any]:
    finite = values[_numpy().isfinite(values)].astype("f8")
    least, most, mean = (finite.min(), finite.max(), (finite / finite.size).sum()) if finite.size else (0, 0, 0)
    return {
        "name": name,
        "min": float(least),
        "max": float(most),
        "mean": float(f"{mean:.12g}"),
        "zeros": int((finite == 0).sum()),
        "nans": int(values.size - finite.size),
    }


def _thumbnail(image: Any, shown: list[int], low: float, high: float) -> dict[str, Any]:
    """Low is black, high is white, and NaN is magenta. Pixels are picked, not averaged."""
    numpy = _numpy()
    longer = max(image.shape[:2])
    height, width = (-(-length * min(longer, _THUMBNAIL_SIDE) // longer) for length in image.shape[:2])
    rows, columns = numpy.arange(height) * image.shape[0] // height, numpy.arange(width) * image.shape[1] // width
    values = image[numpy.ix_(rows, columns, shown)].astype("f8")
    levels = (numpy.nan_to_num(values).clip(low, high) / 2 - low / 2) / (high / 2 - low / 2)
    rgb = (levels * 255 + 0.5).astype("u1")
    rgb[~numpy.isfinite(values).all(axis=2)] = (255, 0, 255)
    return {"width": width, "height": height, "rgb": base64.b64encode(rgb.tobytes()).decode()}


def _mark(text: str) -> None:
    if "torch" in sys.modules:
        importlib.import_module("torch.cuda.nvtx").mark(text)
    elif "cupy" in sys.modules:
        importlib.import_module("cupy.cuda.nvtx").Mark(text)
    else:
        try:
            importlib.import_module("nvtx").mark(text)
        except ImportError:
            raise RuntimeError("there is nothing to send it with: pip install nvtx") from None
