#include "analysis/stacks/owners.h"

#include <re2/re2.h>
#include <algorithm>
#include "base/text.h"

namespace frametap::inline analysis {
namespace {

bool has_match(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

bool is_program(const CodeModule& module) {
  return module.path.find(".so", module.path.rfind('/') + 1) == std::string::npos;
}

}  // namespace

std::string home_of(const CodeModule& module) {
  static const RE2 own_folder(R"((/usr/lib(?:64|/\w+-linux-\w+)?/[^/]+/)[^/]+)");
  std::string home;
  return is_program(module) && RE2::FullMatch(module.path, own_folder, &home) &&
                 home.find("-linux-gnu/") + 11 != home.size()
             ? home
             : "";
}

bool is_graphics_driver(const CodeModule& module) {
  static const RE2 driver(
      R"(_dri\.so|(^|/)lib(E?GL|OpenGL|glapi|gallium|LLVM|vulkan|Vk|nvidia|nv[a-z_]*\.|cuda\.|cudart|cupti|OpenCL|pocl|drm|gbm|X11|xcb|wayland-)[^/]*$)");
  return has_match(module.path, driver);
}

bool is_spin_loop(const CodeModule& module, std::string_view function) {
  const std::string file = file_name(module.path);
  return function.ends_with("sched_yield") || function.ends_with("pthread_spin_lock") || file.starts_with("libgomp") ||
         file.starts_with("libomp") || file.starts_with("libiomp");
}

Owner owner_of_module(const CodeModule& module, bool has_lines, std::span<const std::string> homes) {
  static const RE2 glue(R"((^|/)((lib)?python\d[^/]*|libffi[-.][^/]*)$|/lib-dynload/)");
  static const RE2 runtime(
      R"(^\[|(^|/)(ld-|lib(c|m|mvec|dl|rt|pthread|stdc\+\+|c\+\+|gcc_s|gomp|omp|[atl]san|frametap|mpi|mpich)[-.])[^/]*$)");
  static const RE2 installed(R"(^/(usr|lib|lib64|snap|nix)/|-packages/)");
  static const RE2 bundled(R"(/(lib|lib64|kit|exts\w*)/)");
  if (module.kind != CodeModule::Kind::file) return Owner::app;
  if (has_match(module.path, glue)) return Owner::glue;
  if (has_match(module.path, runtime) || is_graphics_driver(module)) return Owner::system;
  if (is_program(module) ||
      std::ranges::any_of(homes, [&](const std::string& home) { return module.path.starts_with(home); }))
    return Owner::app;
  return has_match(module.path, installed) || (!has_lines && has_match(module.path, bundled)) ? Owner::library
                                                                                              : Owner::app;
}

Owner owner_of_function(Owner of_module, const CodeModule& module, std::string_view function, std::string_view file) {
  static const RE2 python_runtime(R"(^<frozen |/lib/python3[.\d]*/[^-]*$|/frametap/_\w+\.py$)");
  static const RE2 python_library(R"(-packages/|/(kit|exts\w*)/)");
  static const RE2 glue(R"(^(pybind11|nanobind|boost::python)::|^_?Py[A-Z_]|_vectorcall$)");
  static const RE2 runtime(R"(^(<?&?(mut )?(std|hashbrown|__gnu_cxx)::|_start$|runtime\.|java\.|jdk\.|__libc_csu))");
  // A C++ app may have namespaces called core and alloc too, so this is only for code that has no file name.
  static const RE2 rust_runtime(
      R"(^<?&?(mut )?((core|alloc)::(slice|iter|ptr|ops|fmt|str|num|option|result|cmp|mem|hash|cell|char|array|sync|)"
      R"(convert|hint|f32|f64|vec|raw_vec|string|alloc|boxed|collections|rc)::|\[.*\]::|(str|[iuf]\d+)::))");
  static const RE2 runtime_files(
      R"(^/rustc/|^/rust/deps/|/library/(core|std|alloc)/src/|/include/c\+\+/|/lib/(gcc|clang|llvm[^/]*)/|/bits/)");
  static const RE2 library_files(R"(^/usr/(local/)?include/|/\.cargo/|/go/pkg/)");
  if (module.kind == CodeModule::Kind::python)
    return has_match(file, python_runtime)   ? Owner::system
           : has_match(file, python_library) ? Owner::library
                                             : Owner::app;
  if (module.kind == CodeModule::Kind::generated && function.empty()) return Owner::system;
  if (of_module <= Owner::system) return of_module;
  if (function.empty() && module.path.find(".cpython-") != std::string::npos) return Owner::glue;
  if (has_match(function, glue)) return Owner::glue;
  if (has_match(function, runtime) || has_match(file, runtime_files) ||
      (file.empty() && has_match(function, rust_runtime)))
    return Owner::system;
  return has_match(file, library_files) ? Owner::library : of_module;
}

}  // namespace frametap::inline analysis
