// Opens the Python library that is its first argument, and runs its second in an isolated interpreter, twice.
#include <dlfcn.h>

int main(int argc, char** argv) {
  void* python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : nullptr;
  if (python == nullptr) return 2;
  *static_cast<int*>(dlsym(python, "Py_IsolatedFlag")) = 1;
  *static_cast<int*>(dlsym(python, "Py_NoSiteFlag")) = 1;
  for (int round = 0; round < 2; ++round) {
    reinterpret_cast<void (*)()>(dlsym(python, "Py_Initialize"))();
    if (reinterpret_cast<int (*)(const char*)>(dlsym(python, "PyRun_SimpleString"))(argv[2]) != 0) return 1;
    reinterpret_cast<void (*)()>(dlsym(python, "Py_Finalize"))();
  }
}
