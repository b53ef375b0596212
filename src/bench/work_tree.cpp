#include "bench/work_tree.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>

#include <ranges>

#include "base/error.h"
#include "base/message.h"
#include "base/scratch.h"
#include "base/text.h"
#include "system/git.h"

namespace frametap::inline bench {
namespace {

namespace fs = std::filesystem;

/// A build may leave folders that cannot be written to.
void remove_folder(const fs::path& folder) {
  std::error_code error, ignored;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(ignored)))
      fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add, ignored);
  }
  if (fs::remove_all(folder, error); error)
    warn(fmt::format("cannot remove {}: {}.", folder.string(), error.message()));
}

/// Its folder is gone already. Unlike `git worktree prune`, this leaves the user's other work trees alone.
void forget_tree(const std::string& repository, const std::string& tree) {
  if (git(repository, {"worktree", "list", "--porcelain"}).find("worktree " + tree + '\n') != std::string::npos)
    git(repository, {"worktree", "remove", "--force", "--force", tree});
}

void remove_abandoned_trees(const std::string& repository) {
  static const RE2 ours(R"(worktree ((.*/frametap-tree-\w{6})/.*))");
  for (const std::string& line : git_list(repository, {"worktree", "list", "--porcelain"})) {
    std::string tree, holder;
    if (!RE2::FullMatch(line, ours, &tree, &holder)) continue;
    const Descriptor lock(open(holder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (lock.is_open() ? flock(lock.get(), LOCK_EX | LOCK_NB) != 0 : errno != ENOENT) continue;
    remove_folder(holder);
    forget_tree(repository, tree);
  }
}

void copy_changes(const fs::path& from, const fs::path& to) {
  const std::vector<std::string> changed =
      git_list(from, {"diff-index", "-z", "--name-only", "--ignore-submodules", "HEAD"});
  // A file may have taken a folder's place, or the reverse.
  for (const std::string& name : changed) {
    if (std::error_code ignored; !fs::is_directory(fs::symlink_status(to / name, ignored)))
      fs::remove(to / name, ignored);
  }
  for (const std::string& name : changed) {
    std::error_code ignored;
    if (const fs::file_status status = fs::symlink_status(from / name, ignored);
        !fs::exists(status) || fs::is_directory(status))
      continue;
    fs::remove_all(to / name);
    fs::create_directories((to / name).parent_path());
    fs::copy(from / name, to / name, fs::copy_options::copy_symlinks);
  }
}

}  // namespace

WorkTree::WorkTree(const fs::path& repository, const std::string& commit, Interrupts& interrupts) {
  std::string holder = scratch_folder() + "/frametap-tree-XXXXXX";
  if (mkdtemp(holder.data()) == nullptr)
    fail("cannot make a work tree in {}: {}. Set TMPDIR to another folder.", scratch_folder(), describe_errno(errno));
  lock_ = Descriptor(open(holder.c_str(), O_RDONLY | O_CLOEXEC));
  flock(lock_.get(), LOCK_EX);
  path_ = fs::canonical(holder) / (repository.has_filename() ? repository.filename() : "root");
  try {
    check_out(repository, commit, path_, interrupts);
  } catch (...) {
    remove();
    throw;
  }
}

void WorkTree::check_out(const fs::path& repository, const std::string& commit, const fs::path& to,
                         Interrupts& interrupts) {
  remove_abandoned_trees(repository);
  added_.emplace_back(repository, to);
  git(repository,
      {"-c", "submodule.recurse=false", "worktree", "add", "--detach", to, commit.empty() ? "HEAD" : commit},
      [&] { interrupts.check(); });
  if (commit.empty()) copy_changes(repository, to);
  static const RE2 submodule(R"((?s)160000 (\w+) \d\t(.*))");
  for (const std::string& entry : git_list(commit.empty() ? repository : to, {"ls-files", "-z", "--stage"})) {
    std::string its_commit, name;
    if (entry.starts_with("160000") && RE2::FullMatch(entry, submodule, &its_commit, &name) &&
        fs::exists(repository / name / ".git"))
      check_out(repository / name, commit.empty() ? "" : resolve_revision(repository / name, its_commit), to / name,
                interrupts);
  }
}

void WorkTree::remove() noexcept {
  try {
    remove_folder(path_.parent_path());
    for (const auto& [repository, tree] : added_) forget_tree(repository, tree);
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

}  // namespace frametap::inline bench
