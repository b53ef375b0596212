"""The machine's GPUs, under the keys that Omniverse's callers read."""

from __future__ import annotations

import operator
import time
from typing import Any, Dict, List

from frametap._program import run_for_json

ALL_DEVICES = 2**32 - 1
KEPT_SECONDS = 1.0

_last: tuple[float, list[dict[str, Any]]] | None = None


class _OneDevice(List[Dict[str, Any]]):
    """Omniverse documents a list of one, and its own tests index that by key."""

    def __getitem__(self, key: Any) -> Any:  # noqa: ANN401
        return super().__getitem__(0)[key] if isinstance(key, str) else super().__getitem__(key)


def _describe(row: dict[str, Any]) -> dict[str, Any]:
    size, memory = row["Size (B)"], row["Memory"]
    return {
        "description": row["Name"],
        "dedicated_video_memory": 0 if memory == "shared" else size,
        "dedicated_system_memory": 0,
        "shared_system_memory": size if memory == "shared" else None,
        "budget": row["Budget (B)"],
        "usage": row["Used (B)"],
        "index": row["Index"],
        "type": row["Type"],
        "driver": row["Driver"],
        "vulkan_version": row["Vulkan"],
        "opengl_version": row["OpenGL"],
        "vendor_id": row["Vendor ID"] and int(row["Vendor ID"], 16),
        "device_id": row["Device ID"] and int(row["Device ID"], 16),
        "pci_address": row["PCI"],
        "uuid": row["UUID"],
        "sources": row["Sources"],
    }


def get_device_info(device_index: int = ALL_DEVICES) -> list[dict[str, Any]]:
    """A dict for each GPU, or a list of the one with this index. Sizes are in bytes, and None is "not known"."""
    global _last
    device_index = operator.index(device_index)
    if _last is None or time.monotonic() - _last[0] > KEPT_SECONDS:
        rows = run_for_json("info", "--format=json")["devices"]
        _last = (time.monotonic(), rows)
    devices = [_describe(row) for row in _last[1]]
    if device_index == ALL_DEVICES:
        return devices
    if not 0 <= device_index < len(devices):
        raise IndexError(f"device index {device_index} is out of range: this machine has {len(devices)} GPU(s)")
    return _OneDevice([devices[device_index]])
