// A program that links no graphics library and finds everything at run time.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "driver.h"
#include "scenarios.h"

/// Linked, and defined nowhere.
extern "C" [[gnu::weak]] unsigned glCreateProgram();

namespace {

void* open_library(const std::string& name, int flags = RTLD_NOW | RTLD_LOCAL) {
  return dlopen((std::filesystem::read_symlink("/proc/self/exe").parent_path() / ("lib" + name + ".so")).c_str(),
                flags);
}

template <class Function>
Function* find(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void print_answer(void* library, const char* function) { std::puts(find<const char*()>(library, function)()); }
void print_presence(const void* address) { std::puts(address != nullptr ? "present" : "null"); }
void print_error() {
  const char* error = dlerror();
  std::puts(error != nullptr ? error : "no error");
}

void by_handle() {
  void* driver = open_library("driver_first");
  for (int i = 0; i < 100; ++i) find<void()>(driver, "glFlush")();
  std::printf("%ld\n", find<long()>(driver, "driver_flush_count")());
  std::puts(dlsym(driver, "glFlush") == dlsym(driver, "glFlush") ? "same" : "different");
}

void by_proc_address() {
  void* driver = open_library("driver_first");
  for (const char* getter : {"eglGetProcAddress", "glXGetProcAddressARB"}) {
    auto* flush = reinterpret_cast<void (*)()>(find<void*(const char*)>(driver, getter)("glFlush"));
    for (int i = 0; i < 50; ++i) flush();
  }
  std::printf("%ld\n", find<long()>(driver, "driver_flush_count")());
}

void by_global_scope() {
  void* driver = open_library("driver_first", RTLD_NOW | RTLD_GLOBAL);
  for (void* scope : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_NOW), driver}) {
    for (int i = 0; i < 25; ++i) find<void()>(scope, "glFlush")();
  }
  std::printf("%ld\n", find<long()>(driver, "driver_flush_count")());
}

void absent() {
  for (void* scope : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_NOW)}) print_presence(dlsym(scope, "glFlush"));
  void* driver = open_library("driver_first");
  print_presence(dlsym(RTLD_DEFAULT, "glFlush"));
  print_presence(dlsym(driver, "glDispatchCompute"));
  print_presence(find<void*(const char*)>(driver, "eglGetProcAddress")("glDispatchCompute"));
  print_presence(find<void*(const char*)>(driver, "glXGetProcAddressARB")("glDispatchCompute"));
}

void errors() {
  print_error();
  void* plugin = open_library("plugin_first");
  auto* linked_call = find<const char*()>(plugin, "plugin_linked_call");
  linked_call();
  print_error();
  dlsym(RTLD_DEFAULT, "glDispatchCompute");
  print_error();
  print_error();
  // An error must outlast the first use of a wrapper.
  open_library("no_such_library");
  usleep(1);
  linked_call();
  print_error();
  open_library("no_such_library");
  dlsym(plugin, "glFlush");
  print_error();
}

void plugin_scope() {
  void* plugin = open_library("plugin_first");
  for (const char* function :
       {"plugin_linked_call", "plugin_default_lookup", "plugin_next_lookup", "plugin_other_lookups"}) {
    print_answer(plugin, function);
  }
}

void two_drivers() {
  void* plugins[] = {open_library("plugin_first"), open_library("plugin_second")};
  for (int round = 0; round < 2; ++round) {
    for (void* plugin : plugins) print_answer(plugin, "plugin_linked_call");
    for (void* plugin : plugins) std::puts(find<decltype(glGetString)>(plugin, "glGetString")(0));
  }
}

void reloading() {
  for (int round = 0; round < 4; ++round) {
    void* plugin = open_library(round % 2 == 0 ? "plugin_first" : "plugin_second");
    print_answer(plugin, "plugin_linked_call");
    dlclose(plugin);
  }
}

void runpath() {
  void* opener = open_library("opener");
  print_answer(opener, "open_by_runpath");
  print_answer(opener, "open_by_origin");
}

void deep_bind() { print_answer(open_library("plugin_first", RTLD_NOW | RTLD_DEEPBIND), "plugin_linked_call"); }

void variable() {
  void* driver = open_library("driver_first");
  *static_cast<void**>(dlsym(driver, "glViewport")) = driver;
  std::puts("written");
}

void unknown() {
  reinterpret_cast<void (*)()>(
      find<void*(const char*)>(open_library("driver_first"), "eglGetProcAddress")("glFromTheFuture"))();
}

void weak() { std::printf("%u\n", glCreateProgram != nullptr ? glCreateProgram() : 0); }

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"handle", by_handle},
                       {"proc-address", by_proc_address},
                       {"global", by_global_scope},
                       {"absent", absent},
                       {"errors", errors},
                       {"plugin-scope", plugin_scope},
                       {"two-drivers", two_drivers},
                       {"reloading", reloading},
                       {"runpath", runpath},
                       {"deep-bind", deep_bind},
                       {"variable", variable},
                       {"unknown", unknown},
                       {"weak", weak}});
}
