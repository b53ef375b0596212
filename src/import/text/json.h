// Parses a small JSON document, with messages for the user.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace frametap::text {

/// It takes the NaN and Infinity that Python writes, as empty strings.
nlohmann::json parse_json(std::string text, const std::string& path);

/// What went wrong, without the library's number for it.
std::string cause_of(const nlohmann::json::exception& error);

}  // namespace frametap::text
