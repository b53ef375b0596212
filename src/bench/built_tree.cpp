#include "bench/built_tree.h"

#include <fstream>

#include <re2/re2.h>
#include <unistd.h>
#include "base/message.h"
#include "base/text.h"
#include "system/command.h"
#include "system/git.h"

namespace frametap::inline bench {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

bool is_compiled(const fs::path& file) {
  std::string start(4, '\0');
  return fs::is_regular_file(file) && std::ifstream(file).read(start.data(), 4) && start == "\177ELF";
}

/// Its last lines, and where the rest is.
std::string keep_build_log(const std::string& output, const Results& results) {
  constexpr std::ptrdiff_t most_lines = 15;
  std::vector<std::string> lines = split(trim(output), '\n');
  if (trim(output).empty()) return " It printed nothing.";
  if (std::ssize(lines) <= most_lines) return " It printed:\n  " + join(lines, "\n  ");
  std::string stem = "build";
  const Results builds(results.folder() / "builds");
  write_all(builds.claim(stem), {reinterpret_cast<const std::uint8_t*>(output.data()), output.size()});
  return fmt::format(" Its log is {}, which ends with:\n  {}", builds.file(stem, ".log"),
                     join({lines.end() - most_lines, lines.end()}, "\n  "));
}

}  // namespace

BuiltTree::BuiltTree(const fs::path& folder, const std::string& commit, const std::vector<std::string>& build,
                     const Results& results, Interrupts& interrupts)
    : root_(git_root(folder)),
      commit_(commit),
      title_(commit.empty() ? "the copy of your files" : short_commit(commit)),
      has_build_(!build.empty()),
      tree_(root_, commit, interrupts) {
  folder_ = counterpart_of(fs::canonical(folder)).value_or(tree_.path());
  fs::create_directories(folder_);
  if (build.empty()) return;
  say(fmt::format("building {} in {}.", title_, tree_.path().string()));
  // Its own paths in the user's folder would have it build there.
  std::vector<std::string> command = build.size() == 1 ? std::vector<std::string>{"sh", "-c", build.front()} : build;
  for (std::string& word : command) word = with_own_paths(word, true);
  for (const auto& [name, value] : inherited_variables())
    command.insert(command.begin(), {"env", fmt::format("{}={}", name, value)});
  const CommandResult result = run_command(command, {folder_, true, [&] { interrupts.check(); }});
  if (result.status != 0)
    throw BuildFailed(fmt::format("the build of {} failed with status {}.{}", title_, result.status,
                                  keep_build_log(result.output, results)));
}

std::optional<fs::path> BuiltTree::counterpart_of(const fs::path& path) const {
  if (!is_within(path, root_) || is_within(path, tree_.path())) return std::nullopt;
  return path == root_ ? tree_.path() : tree_.path() / path.lexically_relative(root_);
}

/// Changes each absolute path into the repository, however it is spelt and wherever it stands in the text. Unless
/// `always`, what the tree lacks is still taken from the user's folder.
std::string BuiltTree::with_own_paths(std::string text, bool always) const {
  constexpr char separators[] = " \t\n:;,=\"'()&|<>";
  static const RE2 path_start(R"((?:^|[\s:;,="'(<>]|-[A-Za-z])(/))");
  re2::StringPiece slash[2];
  for (std::size_t from = 0; from < text.size() && path_start.Match(text, from, text.size(), RE2::UNANCHORED, slash, 2);
       ++from) {
    from = static_cast<std::size_t>(slash[1].data() - text.data());
    for (std::size_t end = from; end < text.size();) {
      end = std::min(text.find_first_of(std::string(separators) + '/', end + 1), text.size());
      std::error_code missing;
      const fs::path real = fs::canonical(text.substr(from, end - from), missing);
      if (missing && text[end] == '/') break;
      const std::optional<fs::path> own = missing ? std::nullopt : counterpart_of(real);
      if (!own) continue;
      const std::string rest = text.substr(end);
      if (always || is_there(own->string() + rest) ||
          is_there(own->string() + rest.substr(0, rest.find_first_of(separators))))
        text.replace(from, end - from, own->string());
      break;
    }
  }
  return text;
}

std::vector<std::pair<std::string, std::string>> BuiltTree::inherited_variables() const {
  std::vector<std::pair<std::string, std::string>> changed;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string whole = *entry, name = whole.substr(0, whole.find('=')),
                      value = whole.substr(whole.find('=') + 1);
    if (std::string own = with_own_paths(value); own != value && name != "HOME" && !name.starts_with("GIT_"))
      changed.emplace_back(name, std::move(own));
  }
  return changed;
}

/// A word may name a script or data that the commit does not have. Every version then gets the user's.
std::string BuiltTree::provide(const std::string& word, const fs::path& cwd, bool is_program) const {
  std::error_code ignored;
  const fs::path named = (cwd / word).lexically_normal();
  const fs::path users = fs::weakly_canonical(named.parent_path(), ignored) / named.filename();
  if (word.empty() || (is_program && word.find('/') == std::string::npos) || !is_there(users)) return word;
  const std::optional<fs::path> own = counterpart_of(users);
  if (!own) return word.starts_with('/') ? word : users.string();
  if (is_there(*own)) return word;
  // As the interpreter of a virtual environment does.
  if (!is_within(fs::canonical(users), root_)) return users;
  if (is_compiled(users))
    throw BuildFailed(fmt::format("{} has no {}. {}", title_, word,
                                  has_build_ ? "Check that the benchmark's build command makes it."
                                             : "Say how to build it, with --build or with `build` in frametap.toml."));
  say(fmt::format("{} has no {}, so it gets yours.", title_, word));
  const fs::path place = own->has_filename() ? *own : own->parent_path();
  fs::create_directories(place.parent_path());
  // A script looks for its modules beside its own file, so a link would not do.
  fs::is_regular_file(users) ? fs::copy(users, place) : fs::create_symlink(users, place);
  return word;
}

void BuiltTree::take_in(Plan& plan) const {
  const fs::path cwd = fs::weakly_canonical(plan.cwd);
  plan.cwd = counterpart_of(cwd).value_or(cwd);
  if (!is_there(plan.cwd))
    throw BuildFailed(fmt::format("{} has no folder {} to run in.", title_, cwd.lexically_relative(root_).string()));
  std::string& program = plan.command.front();
  if (program.find('/') != std::string::npos && !is_there(plan.cwd / program) && is_there(folder_ / program))
    program = (folder_ / program).lexically_normal();
  for (std::string& word : plan.command) {
    const std::size_t value = word.starts_with('-') ? word.find('=') + 1 : 0;
    word = with_own_paths(word.substr(0, value) + provide(word.substr(value), cwd, &word == &program));
  }
  if (program.find('/') != std::string::npos && !is_there(plan.cwd / program))
    throw BuildFailed(fmt::format("{} has no {}. Check the benchmark's command{}.", title_, program,
                                  has_build_ ? " and its build" : ", or say how to build it with --build"));
  plan.inherited = inherited_variables();
  for (auto& [name, value] : plan.variables) value = with_own_paths(value);
  for (std::string& flag : plan.profile_flags) flag = with_own_paths(flag);
}

std::string BuiltTree::check_origin(const CaptureReader& reader) const {
  std::set<std::string> files;
  for_each_row<CodeModule>(reader, [&](const CodeModule& module) { files.insert(module.path); });
  for_each_row<CodeName>(reader, [&](const CodeName& name) {
    if (name.file.ends_with(".py")) files.insert(name.file);
  });
  for (const std::string& file : files) {
    // What the tree has only as a link to the user's is meant to be shared.
    if (const std::optional<fs::path> own = counterpart_of(file);
        own && is_there(*own) && is_within(fs::canonical(*own), tree_.path()))
      return fmt::format(
          "it ran {} in place of the one in {}; check PATH, PYTHONPATH, LD_LIBRARY_PATH and editable installs", file,
          title_);
  }
  return "";
}

void tell_of_untracked_files(const fs::path& folder, const Results& results) {
  const fs::path root = git_root(folder);
  std::vector<std::string> names =
      git_list(root, {"ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"});
  std::erase_if(names, [&](const std::string& name) {
    std::error_code ignored;
    return name.ends_with("frametap.toml") || fs::equivalent(root / name, results.folder(), ignored);
  });
  if (!names.empty())
    say(fmt::format(
        "git does not track these, so they are not in the copy of your files: {}. `git add -N` includes a file.",
        first_few(names)));
}

}  // namespace frametap::inline bench
