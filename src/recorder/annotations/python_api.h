// The functions of the app's own Python interpreter that the hook for its frames needs.
#pragma once

#include "recorder/core/abi.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {

using Object = void;
/// It gets the thread, the frame and a flag. In 3.8 it gets only the last two.
using Evaluate = Object*(Word, Word, Word);

/// The app's own interpreter.
struct Python {
  int minor_version;
  void* interpreter;
  long extra_index;  ///< Where each code object keeps its token.
  Evaluate* evaluate;
  void (*set_evaluate)(void*, Evaluate*);  ///< Null in 3.8.
  Evaluate* (*get_evaluate)(void*);
  Object* (*code_of_frame)(Word);  ///< Null before 3.12.
  long (*request_extra)(void (*)(void*));
  int (*get_extra)(Object*, long, void**);
  int (*set_extra)(Object*, long, void*);
  Object* (*get_attribute)(Object*, const char*);
  const char* (*as_utf8)(Object*);
  long (*as_long)(Object*);
  void (*release)(Object*);
  void (*fetch_error)(Object**, Object**, Object**);
  void (*restore_error)(Object*, Object*, Object*);
  const char* (*get_version)();
  void* (*main_interpreter)();
  void* (*own_thread)();
  int (*take_lock)();
  void (*release_lock)(int);

  bool find_in(const Module& module) {
    const auto get = [&module]<class Function>(Function*& function, const char* name, const char* older = "") {
      function = reinterpret_cast<Function*>(module.definition(name));
      if (function == nullptr) function = reinterpret_cast<Function*>(module.definition(older));
      return function != nullptr;
    };
    get(set_evaluate, "_PyInterpreterState_SetEvalFrameFunc");
    get(get_evaluate, "_PyInterpreterState_GetEvalFrameFunc");
    get(code_of_frame, "PyUnstable_InterpreterFrame_GetCode");
    return get(evaluate, "_PyEval_EvalFrameDefault") && get(get_version, "Py_GetVersion") &&
           get(request_extra, "PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex") &&
           get(get_extra, "PyUnstable_Code_GetExtra", "_PyCode_GetExtra") &&
           get(set_extra, "PyUnstable_Code_SetExtra", "_PyCode_SetExtra") &&
           get(get_attribute, "PyObject_GetAttrString") && get(as_utf8, "PyUnicode_AsUTF8") &&
           get(as_long, "PyLong_AsLong") && get(release, "Py_DecRef") && get(fetch_error, "PyErr_Fetch") &&
           get(restore_error, "PyErr_Restore") && get(main_interpreter, "PyInterpreterState_Main") &&
           get(own_thread, "PyGILState_GetThisThreadState") && get(take_lock, "PyGILState_Ensure") &&
           get(release_lock, "PyGILState_Release");
  }
};

[[gnu::visibility("hidden")]] extern constinit Python python;

/// What the hook keeps with each code object, in one word. The low half is the token of its zone.
namespace code_bits {
inline constexpr Word is_examined = Word{1} << 32, is_marker = Word{1} << 33, imports = Word{1} << 34;
}

}  // namespace frametap::recorder
