// Halves a line of commits until the first slow one is found. Commits that cannot be judged are passed over.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace frametap::inline bench {

enum class Speed { fast, slow, unknown };

/// `commits` are in order. The last is slow, and what comes before the first is fast. `judge` also gets the commits
/// that are still in question, with the fast one before them if there is one. Returns those that may be the first slow
/// one.
std::vector<std::string> find_first_slow(
    const std::vector<std::string>& commits,
    const std::function<Speed(const std::string& commit, const std::vector<std::string>& open)>& judge);

}  // namespace frametap::inline bench
