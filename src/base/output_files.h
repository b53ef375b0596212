// Makes, replaces and removes the files that frametap writes.
//
// Under sudo, the folder is usually one that other programs can change, and root must not be led elsewhere by a link
// that one of them plants. So each operation is first tried with the rights of the user who called sudo. Only if those
// do not suffice is it done as root, and then it follows no link that another user could have made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.h"

namespace frametap::inline base {

/// The user who started this process with sudo, if one did.
std::optional<std::int64_t> sudo_caller();

/// Creates a file that must not exist yet. Nothing if it does. Under sudo, it belongs to the user who called sudo.
std::optional<Descriptor> create_new_file(const std::string& path);

/// Opens an existing file for writing, without emptying it. It keeps its owner.
Descriptor open_to_overwrite(const std::string& path);

/// Opens a file that frametap has written, with the flags of open(2). If that fails, errno says why.
Descriptor open_output(const std::string& path, int flags);

/// Does nothing to a device or a pipe.
void empty_file(const Descriptor& file, const std::string& path);

/// These return 0 or an errno. The two paths of the last two are in one folder.
int create_folder(const std::string& path);
int remove_file(const std::string& path);
int rename_file(const std::string& from, const std::string& to);
int link_file(const std::string& from, const std::string& to);

}  // namespace frametap::inline base
