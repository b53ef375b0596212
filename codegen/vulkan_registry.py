"""Reads the names and signatures of the Vulkan functions that a layer can wrap."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from registry import Signature, signature

OF_INSTANCE = {"VkInstance", "VkPhysicalDevice"}
DISPATCHED_BY = OF_INSTANCE | {"VkDevice", "VkQueue", "VkCommandBuffer"}

# The loader calls these for its own ends, so a layer cannot tell which calls are the app's.
THE_LOADERS = {
    "vkGetInstanceProcAddr",
    "vkGetDeviceProcAddr",
    "vkEnumerateDeviceExtensionProperties",
    "vkEnumerateDeviceLayerProperties",
}

# By their number of arguments: functions that the layer must see even if the installed registry is older than they are.
# They end a pass, wait, give the GPU work, or are the common ones of Vulkan 1.4.
LATER_BY_COUNT = {
    2: """vkCmdEndRendering2EXT vkCmdEndRendering2KHR vkCmdBuildClusterAccelerationStructureIndirectNV
        vkCmdBuildPartitionedAccelerationStructuresNV vkCmdCopyMemoryIndirectKHR vkCmdCopyMemoryToImageIndirectKHR
        vkCmdCopyTensorARM vkCmdCudaLaunchKernelNV vkCmdDecompressMemoryEXT vkCmdDispatchTileQCOM
        vkCmdBindDescriptorSets2 vkCmdPushConstants2 vkCmdPushDescriptorSet2 vkCopyImageToImage vkCopyImageToMemory
        vkCopyMemoryToImage vkUnmapMemory2""",
    3: """vkWaitForPresent2KHR vkCmdConvertCooperativeVectorMatrixNV vkCmdDispatchDataGraphARM
        vkCmdExecuteGeneratedCommandsEXT vkCmdPreprocessGeneratedCommandsEXT vkMapMemory2 vkTransitionImageLayout""",
    5: "vkCmdBindIndexBuffer2 vkCmdPushDescriptorSetWithTemplate",
    6: "vkCmdDecompressMemoryIndirectCountEXT vkCmdPushDescriptorSet",
}
LATER_FUNCTIONS = {name: count for count, names in LATER_BY_COUNT.items() for name in names.split()}


def is_for_vulkan(element: ElementTree.Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def read_vulkan(path: Path) -> tuple[dict[str, Signature], set[str]]:
    """The functions, sorted by name, and the names of those that belong to a device."""
    root = ElementTree.parse(path).getroot()
    structures = {t.get("name") for t in root.iterfind("types/type") if t.get("category") in ("struct", "union")}
    owners = [*root.iterfind("feature"), *root.iterfind("extensions/extension")]
    required = {
        command.attrib["name"]
        for owner in owners
        if is_for_vulkan(owner) and is_for_vulkan(owner, "supported")
        for command in owner.iterfind("require/command")
    }

    functions = {name: signature("VkResult", ["Word"] * count) for name, count in LATER_FUNCTIONS.items()}
    of_instance = {"vkCreateInstance"}
    for command in root.iterfind("commands/command[proto]"):
        name = command.findtext("proto/name", "")
        parameters = [p for p in command.iterfind("param") if is_for_vulkan(p)]
        texts = ["".join(p.itertext()) for p in parameters]
        # A structure that is passed by value does not travel as a Word.
        by_value = any(p.findtext("type") in structures and not {"*", "["} & set(t) for p, t in zip(parameters, texts))
        is_dispatched = name == "vkCreateInstance" or parameters[0].findtext("type") in DISPATCHED_BY
        if is_for_vulkan(command) and is_dispatched and not by_value:
            functions[name] = signature(command.findtext("proto/type", ""), texts)
        if parameters[0].findtext("type") in OF_INSTANCE:
            of_instance.add(name)
    for command in root.iterfind("commands/command[@alias]"):
        if command.attrib["alias"] in of_instance:
            of_instance.add(command.attrib["name"])
        if command.attrib["alias"] in functions:
            functions[command.attrib["name"]] = functions[command.attrib["alias"]]

    wanted = (required | set(LATER_FUNCTIONS)) - THE_LOADERS
    if "vkQueueSubmit2" not in wanted:
        raise SystemExit(f"{path} is older than Vulkan 1.3")
    return {name: functions[name] for name in sorted(functions) if name in wanted}, wanted - of_instance
