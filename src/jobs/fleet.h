// Many captures at once: finding them, reading them in parallel, and telling of those that cannot be read.
#pragma once

#include <deque>
#include <future>

#include "base/error.h"
#include "export/tables/plain_tables.h"
#include "jobs/input.h"

namespace frametap::inline jobs {

/// A failure that is no fault of the capture, such as a full disk. It ends the command.
class FleetError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Whether these words of the user's stand for a set of captures. One iteration alone stands for its typical run.
bool names_many(const std::vector<std::string>& inputs);

/// 16 hexadecimal digits, from the file's content, or from its path if it cannot be read.
std::string fingerprint_of(const std::string& path);
/// The value of the column `capture`.
std::string capture_id(const std::string& path, const std::string& fingerprint);

class Fleet {
 public:
  /// Each input is a file, a folder or an iteration. `choice` has no path. Fails if there are no files.
  Fleet(const std::vector<std::string>& inputs, InputChoice choice);

  /// They have no ids.
  [[nodiscard]] const std::vector<CaptureLabel>& files() const { return files_; }
  [[nodiscard]] std::vector<std::string> paths() const;
  [[nodiscard]] const InputChoice& choice() const { return choice_; }

  /// Throws Error, also for a capture that is cut short. Any thread may call it.
  [[nodiscard]] std::unique_ptr<CaptureReader> open(std::size_t index, bool needs_arguments = false) const;

  /// Calls `work(index)` for each file, on as many threads as there are cores. The source that it returns gives the
  /// results in order, and passes over a file whose work threw Error, after calling `skip(index, why)`.
  template <class Result>
  std::function<std::optional<Result>()> map(const std::function<Result(std::size_t)>& work,
                                             const std::function<void(std::size_t, const std::string&)>& skip = {}) {
    auto running = std::make_shared<std::deque<std::future<Result>>>();
    return [=, this, started = std::size_t{0}]() mutable -> std::optional<Result> {
      while (true) {
        while (started < files_.size() && running->size() < at_once()) running->push_back(std::async(work, started++));
        if (running->empty()) return std::nullopt;
        const std::size_t index = started - running->size();
        std::future<Result> first = std::move(running->front());
        running->pop_front();
        try {
          return first.get();
        } catch (const Error& error) {
          tell_of_skipped(index, error.what());
          if (skip) skip(index, error.what());
        }
      }
    };
  }

  void tell_of_skipped(std::size_t index, const std::string& why);
  /// By index.
  [[nodiscard]] const std::map<std::size_t, std::string>& skipped() const { return skipped_; }
  static constexpr int skipped_some = 4;
  /// Says how many were skipped or are copies, and returns the exit status. Fails if all were.
  [[nodiscard]] int finish() const;

 private:
  static std::size_t at_once();

  InputChoice choice_;
  std::vector<CaptureLabel> files_;
  std::map<std::size_t, std::string> skipped_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::size_t>
      recordings_;                                     ///< By what tells a recording from any other, its first file.
  mutable std::map<std::size_t, std::size_t> copies_;  ///< The file that each is a copy of.
};

}  // namespace frametap::inline jobs
