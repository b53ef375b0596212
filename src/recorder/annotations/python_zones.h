// frametap.zone as built-in functions of the app's own interpreter. A call through ctypes takes ten times as long.
#pragma once

namespace frametap::recorder {

/// Returns a tuple of the functions zone(name), start(token) and record(token, start), or null if it cannot make them.
/// `in_interpreter` is the address of any of the interpreter's functions. The type of a zone derives from `bases`.
/// `token_of(name)` names a zone for its caller's line, and `other(argument)` serves for what is not a string.
void* make_python_zones(const void* in_interpreter, void* bases, void* token_of, void* other);

}  // namespace frametap::recorder
