"""Live statistics of any OpenGL or Vulkan app, with the interface of Omniverse's `omni.hydra.engine.stats`."""

from __future__ import annotations

import os
import warnings
from typing import Any

from frametap._devices import get_device_info
from frametap._live import ask
from frametap._memory import MemoryScopeLocation, get_mem_stats, get_memory_scope_stats, save_memory_scope_stats_to_file
from frametap._recorder import channel
from frametap._saving import save_json

__all__ = [
    "EngineStats",
    "HydraEngineStats",
    "MemoryScopeLocation",
    "get_device_info",
    "get_mem_stats",
    "get_memory_scope_stats",
    "save_memory_scope_stats_to_file",
]

# Omniverse's callers pass "rtx" for whatever draws.
_APIS = {"": "", "rtx": "", "vulkan": "vulkan", **dict.fromkeys(["opengl", "gl", "gles", "egl", "glx"], "opengl")}

_has_warned = False


class EngineStats:
    """The GPU times of an app's latest frame.

    `usd_context_name` is a stream's name or number, as `frametap top` shows it, or a program's name.
    `hydra_engine_name` is "opengl" or "vulkan". Both may be empty.
    `pid` is that of the app, a wrapper or frametap; by default, this process.
    """

    def __init__(self, usd_context_name: str = "", hydra_engine_name: str = "", *, pid: int | None = None) -> None:
        if not isinstance(usd_context_name, str) or not isinstance(hydra_engine_name, str):
            raise TypeError("the names of the context and the engine must be strings. Give '' for any")
        api = _APIS.get(hydra_engine_name.lower())
        if api is None:
            raise ValueError(f"there is no engine {hydra_engine_name!r}. Give 'opengl', 'vulkan', or '' for either")
        if len(usd_context_name) > 256:
            raise ValueError(f"there is no context {usd_context_name[:40]!r}...: no name is that long")
        self._pid = pid
        self._request: dict[str, object] = {"ask": "gpu", "context": usd_context_name, "api": api}
        if usd_context_name or pid is not None:
            ask(pid, {**self._request, "may_come": True})

    def _ask_for_gpus(self) -> list[dict[str, Any]]:
        global _has_warned
        response = ask(self._pid, self._request, may_ask_ahead=True)
        if response is None and not _has_warned:
            _has_warned = True
            which = "this process" if self._pid is None else f"process {self._pid}"
            advice = "Launch it as `frametap profile --output none PROGRAM ARGUMENTS`."
            if self._pid is None and channel():
                advice = "Its recording has ended, with its window."
            warnings.warn(
                f"{which} is not being profiled, so there are no GPU results. {advice}", RuntimeWarning, stacklevel=3
            )
        return list(response["gpus"]) if response else []

    def get_gpu_profiler_result(self) -> list[list[dict[str, Any]]]:
        """For each GPU, nodes with `name`, `duration` in ms, `indent` and `query`. The first is the whole frame."""
        return [_nodes_of(gpu) for gpu in self._ask_for_gpus()]

    def get_nested_gpu_profiler_result(self, max_indent: int | None = None) -> list[dict[str, Any]]:
        """For each GPU, the frame's node. Nodes also have `children`, down to `max_indent` if that is given."""
        return [_tree_of(gpu, max_indent) for gpu in self._ask_for_gpus()]

    def save_gpu_profiler_result_to_json(self, name: str | os.PathLike[str]) -> bool:
        """Saves the nested result in the folder of the `/profiler/filePath` setting. False if it cannot be written."""
        return save_json(name, {"gpus": [_tree_of(gpu, None) for gpu in self._ask_for_gpus()]})

    def reset_gpu_profiler_containers(self) -> bool:
        """From now on, this object gives only frames that end later. The capture keeps all."""
        response = ask(self._pid, {"ask": "time"})
        if response:
            self._request["after"] = response["now"]
        return True

    def get_available_perfsdk_node_keys(self) -> list[str]:
        """The hardware counters that each node has. frametap reads none."""
        return []

    def get_perfsdk_node_keys(self) -> list[str]:
        return self.get_available_perfsdk_node_keys()


HydraEngineStats = EngineStats


def _nodes_of(gpu: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "duration": duration, "indent": indent, "query": query}
        for query, (name, duration, indent) in enumerate(gpu["nodes"])
    ]


def _tree_of(gpu: dict[str, Any], max_indent: int | None) -> dict[str, Any]:
    root, *others = _nodes_of(gpu)
    path = [{**root, "api": gpu["api"], "frame": gpu["frame"], "children": []}]
    for node in others:
        if max_indent is None or node["indent"] <= max_indent:
            del path[node["indent"] :]
            path.append({**node, "children": []})
            path[-2]["children"].append(path[-1])
    return path[0]
