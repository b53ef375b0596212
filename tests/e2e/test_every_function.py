"""Calls every function of the Khronos headers, on a driver made from those same headers.

Here the C compiler reads the headers, which makes this an independent check of each signature that codegen/ has read.
"""

import os
import re
from pathlib import Path

import pytest

from harness import SCRIPTED_VULKAN, counts, profile_transparently, run

FAMILIES = {
    "gl": (["GL/gl.h", "GL/glext.h"], 2900),
    "gles1": (["GLES/gl.h", "GLES/glext.h"], 250),
    "gles3": (["GLES3/gl32.h", "GLES2/gl2ext.h"], 850),
    "glx": (["GL/glx.h", "GL/glxext.h"], 120),
    "egl": (["EGL/egl.h", "EGL/eglext.h"], 150),
}
PROTOTYPE = re.compile(r"extern (.+?)\b(e?gl[A-Z]\w+) \((.*)\);")
# The recorder reads the string that these take, or asks the driver for one. Other tests cover them.
TAKES_A_NAME = re.compile(r"(egl|glX)(GetProcAddress|Make\w*Current)")
SHOW = 'static void show(const void* p, int n) { while (n--) printf(" %x", ((unsigned char*)p)[n]); }\n'


def compile_c(*arguments):
    result = run([*os.environ.get("FRAMETAP_TEST_CC", "gcc").split(), "-w", *arguments])
    assert result.returncode == 0, result.stderr


def prototypes_in(preamble):
    Path("headers.c").write_text(preamble)
    compile_c("-aux-info", "prototypes", "-fsyntax-only", "headers.c")
    return Path("prototypes").read_text()


def declared_functions(preamble, prefix):
    return {
        name: (result.strip(), [] if parameters == "void" else parameters.split(", "))
        for result, name, parameters in PROTOTYPE.findall(prototypes_in(preamble))
        if name.startswith(prefix) and not TAKES_A_NAME.match(name)
    }


def value(kind, seed):
    if re.fullmatch(r"(GL)?(float|double|clampf|clampd)", kind):
        return f"{seed}.25"
    return f"({kind})({seed}UL * 0x9E3779B97F4A7C15UL)"


def definition(name, result, parameters):
    declared = ", ".join(f"__typeof__({kind}) a{i}" for i, kind in enumerate(parameters)) or "void"
    shown = "".join(f"show(&a{i}, sizeof a{i});" for i in range(len(parameters)))
    returned = "" if result == "void" else f"return {value(result, 99)};"
    return f'{result} {name}({declared}) {{ printf("\\n{name}"); {shown} {returned} }}\n'


def call(function, result, parameters):
    expression = f"{function}({', '.join(value(kind, i + 1) for i, kind in enumerate(parameters))})"
    return f"{expression};\n" if result == "void" else f"{{ {result} r = {expression}; show(&r, sizeof r); }}\n"


@pytest.mark.parametrize("family", FAMILIES)
def test_every_function_gets_its_arguments_and_is_counted(family):
    headers, at_least = FAMILIES[family]
    preamble = "".join(f"#define {api}_{api}EXT_PROTOTYPES\n" for api in ("GL", "GLX", "EGL"))
    preamble += "".join(f"#include <{header}>\n" for header in [*headers, "stdio.h", "dlfcn.h"])
    preamble += SHOW
    functions = declared_functions(preamble, "glX" if family == "glx" else "")
    assert len(functions) >= at_least

    Path("driver.c").write_text(preamble + "".join(definition(name, *types) for name, types in functions.items()))
    compile_c("-shared", "-fPIC", "driver.c", "-o", "linked.so")
    Path("opened.so").write_bytes(Path("linked.so").read_bytes())
    # Twice over, since a function's first call takes another path than its later ones.
    calls = "".join(
        call(name, *types) + call(f'((__typeof__(&{name}))dlsym(opened, "{name}"))', *types)
        for name, types in functions.items()
    )
    Path("app.c").write_text(
        f'{preamble}int main() {{ void* opened = dlopen("./opened.so", RTLD_NOW);\n'
        f"for (int i = 0; i < 2; ++i) {{ {calls} }} }}"
    )
    compile_c("app.c", "./linked.so", "-ldl", "-o", "app")

    assert len(profile_transparently(["./app"])) == 4 * len(functions) + 1
    assert counts() == dict.fromkeys(functions, 4)


VULKAN_COMMAND = re.compile(r"extern (void|VkResult) (vkCmd\w+|vkSetDeviceMemoryPriorityEXT) \((.*)\);")
# The layer or the loader reads what these point to. Other tests cover them.
TAKES_A_STRUCTURE = re.compile(r"vkCmd(BeginRender|NextSubpass2|ExecuteCommands|\w*Debug)")
VULKAN_SET_UP = """
  VkApplicationInfo app = {.apiVersion = VK_API_VERSION_1_3};
  VkInstance instance; VkPhysicalDevice gpu; VkDevice device; VkCommandPool pool; VkCommandBuffer buffer;
  uint32_t one = 1;
  vkCreateInstance(&(VkInstanceCreateInfo){1, .pApplicationInfo = &app}, 0, &instance);
  vkEnumeratePhysicalDevices(instance, &one, &gpu);
  vkCreateDevice(gpu, &(VkDeviceCreateInfo){3}, 0, &device);
  vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){39}, 0, &pool);
  vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){40, 0, pool, 0, 1}, &buffer);
"""


def test_every_vulkan_command_gets_its_arguments_and_is_counted():
    preamble = f"#include <vulkan/vulkan_core.h>\n#include <stdio.h>\n{SHOW}"
    functions = {
        name: (result, parameters.split(", "))
        for result, name, parameters in VULKAN_COMMAND.findall(prototypes_in(preamble))
        if not TAKES_A_STRUCTURE.match(name)
    }
    assert len(functions) >= 200

    definitions = "".join(definition(name, *types) for name, types in functions.items())
    Path("driver.c").write_text(preamble + definitions.replace("show(&a0, sizeof a0);", ""))
    compile_c("-shared", "-fPIC", "driver.c", "-o", "more.so")
    calls = "".join(
        call(f'((PFN_{name})vkGetDeviceProcAddr(device, "{name}"))', result, parameters).replace(
            value(parameters[0], 1), "device" if parameters[0] == "VkDevice" else "buffer"
        )
        for name, (result, parameters) in functions.items()
    )
    Path("app.c").write_text(f"{preamble}int main() {{ {VULKAN_SET_UP} {calls} }}")
    compile_c("app.c", "-lvulkan", "-o", "app")

    assert len(profile_transparently(["./app"], env={**SCRIPTED_VULKAN, "GPU_MORE": "./more.so"})) == len(functions) + 1
    assert counts(name="vulkan_api_sum").items() >= dict.fromkeys(functions, 1).items()
