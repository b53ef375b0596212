// Notes the peers, tags and sizes of MPI's calls. Handles are passed as whole words, so one build serves every MPI.
#include <cstdlib>

#include "recorder/core/own_work.h"
#include "recorder/core/strings.h"
#include "recorder/libraries/call.h"
#include "recorder/loader/modules.h"

namespace frametap::recorder {
namespace {

/// The functions with which to ask the app's library about a call's arguments.
struct MpiQuestions {
  std::atomic<bool> is_known;
  void *type_size, *rank, *is_inter, *count;
  bool is_like_mpich;  ///< Its status has the source in the third place, and not in the first.
};
constinit MpiQuestions c_questions{}, fortran_questions{};

void note_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    if (const char* rank = find_variable(environ, variable))
      return store_note(now(), wire::MpiRank{std::strtol(rank, nullptr, 10)});
  }
}

void* find_anywhere(const char* symbol) {
  void* found = nullptr;
  find_module([&](const Module& module) { return (found = module.definition(symbol)) != nullptr; });
  return found;
}

/// A process has one MPI, however many libraries that is made of.
const MpiQuestions& questions_for(bool is_fortran) {
  MpiQuestions& questions = is_fortran ? fortran_questions : c_questions;
  if (questions.is_known.load(std::memory_order_acquire)) return questions;
  questions.type_size = find_anywhere(is_fortran ? "pmpi_type_size_" : "PMPI_Type_size");
  questions.rank = find_anywhere(is_fortran ? "pmpi_comm_rank_" : "PMPI_Comm_rank");
  questions.is_inter = find_anywhere(is_fortran ? "pmpi_comm_test_inter_" : "PMPI_Comm_test_inter");
  questions.count = find_anywhere("PMPI_Get_count");
  const Module library = module_with_code_at(questions.count);
  questions.is_like_mpich = library.exists() && variable_in_use(library, "ompi_mpi_comm_world") == nullptr &&
                            find_text(base_name(library.path), "_abi") == nullptr;
  questions.is_known.store(true, std::memory_order_release);
  return questions;
}

/// It asks only about arguments that the standard says are in use, since a wrong handle would end the app.
class MpiCall {
 public:
  explicit MpiCall(LibraryCall& call)
      : call_(call), places_(call.function->places), questions_(questions_for(places_.is_fortran)) {}

  Word run() {
    int own_status[8];
    const bool has_status = places_.subject >= 0 && !places_.is_fortran;
    if (has_status && word(places_.subject) == (questions_.is_like_mpich ? 1 : 0))
      call_.arguments[static_cast<std::uint8_t>(places_.subject)] = to_word(own_status);
    const Word result = call_.run();
    // Fortran 2008 may leave the code out, and then has no way to go on after an error.
    const int error = !places_.is_fortran        ? static_cast<int>(result)
                      : word(places_.error) != 0 ? integer(places_.error)
                                                 : 0;
    wire::MpiArguments note{call_.timed.end_time(), call_.timed.function()};
    if (error == 0) call_.use() == LibraryUse::message ? describe_message(note, has_status) : describe_collective(note);
    store_note(call_.timed.start_time(), note);
    return result;
  }

 private:
  [[nodiscard]] Word word(int place) const { return call_.arguments[static_cast<std::size_t>(place)]; }
  [[nodiscard]] int integer(int place) const {
    return places_.is_fortran ? *call_.pointer<int>(place) : static_cast<int>(word(place));
  }

  /// Fortran's functions take a place for the error code as well, which those of C ignore.
  [[nodiscard]] int ask(void* function, int handle) const {
    int answer = -1, error = 0;
    call_in_library(function, word(handle), &answer, &error);
    return answer;
  }

  [[nodiscard]] std::int64_t bytes(int count, int type) const {
    if (count == 0) return 0;
    const std::int64_t size = count > 0 ? ask(questions_.type_size, type) : -1;
    return size >= 0 ? size * count : -1;
  }

  void describe_message(wire::MpiArguments& note, bool has_status) const {
    int count = integer(places_.count);
    note.peer = integer(places_.peer), note.tag = integer(places_.tag);
    if (has_status) {
      const int* status = call_.pointer<int>(places_.subject);
      const int* source = status + (questions_.is_like_mpich ? 2 : 0);
      note.peer = source[0], note.tag = source[1];
      if (count > 0) call_in_library(questions_.count, status, word(places_.type), &count);
    }
    note.size = bytes(count, places_.type);
  }

  void describe_collective(wire::MpiArguments& note) const {
    if (call_.use() == LibraryUse::exchange)
      return void(note.sent = note.received = bytes(integer(places_.count), places_.type));
    // Between two groups, the root and its neighbours have negative numbers.
    if ((note.root = integer(places_.peer)) < 0) return;
    const bool is_root = ask(questions_.rank, places_.comm) == note.root && ask(questions_.is_inter, places_.comm) == 0;
    const bool is_other_pair = call_.use() == (is_root ? LibraryUse::gather : LibraryUse::scatter);
    const std::int64_t block = is_other_pair ? bytes(integer(places_.other_count), places_.other_type)
                                             : bytes(integer(places_.count), places_.type);
    const bool is_from_root = call_.use() == LibraryUse::broadcast || call_.use() == LibraryUse::scatter;
    note.sent = is_root || !is_from_root ? block : 0;
    note.received = call_.use() == LibraryUse::broadcast && is_root ? 0 : is_root || is_from_root ? block : 0;
  }

  LibraryCall& call_;
  const LibraryFunction::Places& places_;
  const MpiQuestions& questions_;
};

}  // namespace

Word serve_mpi(LibraryCall& call) {
  static constinit std::atomic<bool> has_told_rank{false};
  if (!has_told_rank.load(std::memory_order_relaxed) && !has_told_rank.exchange(true)) note_rank();
  if (call.use() != LibraryUse::none) return MpiCall(call).run();
  const Word result = call.run();
  store_note(call.timed.start_time(), wire::MpiArguments{call.timed.end_time(), call.timed.function()});
  return result;
}

}  // namespace frametap::recorder
