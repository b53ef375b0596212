// Makes a Python function the frame marker. One that is written in Python is recognised by the hook for frames. One
// that is written in C is found when its module is imported, and its calls then go through a wrapper.
// All of this runs with the interpreter's lock.
#pragma once

#include "recorder/annotations/names.h"
#include "recorder/annotations/python_api.h"

namespace frametap::recorder {

/// False if the marker is known to be something other than a function that is written in Python.
bool marker_needs_hook();

/// Looks in the modules that the interpreter in `module` has imported so far.
void start_marker_search(const Module& module);

/// Looks in a module that has just been imported.
void look_for_marker_in(Object* module);

/// The code_bits that follow from the name and file of a code object that is about to run for the first time.
Word marker_bits_of(Object* code, const char* name, const char* file);

/// One call of the marker. Only the outermost ends a frame, since a wrapper's `step` calls that of what it wraps.
class MarkerCall {
 public:
  /// With `is_always_zone`, it is recorded as a zone even if it ends no frame.
  MarkerCall(Token name, bool is_always_zone);
  void end() const;

 private:
  Token name_;
  bool is_always_zone_;
  bool is_outermost_;
  wire::Ticks start_;
};

}  // namespace frametap::recorder
