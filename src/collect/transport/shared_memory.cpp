#include "collect/transport/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include <random>

#include "base/error.h"

namespace frametap::inline collect {

std::string random_hex(std::size_t length) {
  std::random_device source("/dev/urandom");
  std::string text;
  while (text.size() < length) text += fmt::format("{:08x}", source());
  return text.substr(0, length);
}

void* SharedMemory::map_file() {
  file_ = Descriptor(memfd_create("frametap", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // Sealed, so that no process can shrink it and raise SIGBUS in the others.
  if (!file_.is_open() || ftruncate(file_.get(), wire::shared_memory_bytes) != 0 ||
      fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return MAP_FAILED;
  }
  fallback_ = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
  return mmap(nullptr, wire::header_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
}

void* SharedMemory::map_segment() {
  const int id = shmget(IPC_PRIVATE, wire::shared_memory_bytes, IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) return MAP_FAILED;
  void* memory = shmat(id, nullptr, 0);
  // Linux lets others attach to a removed segment for as long as someone has it.
  shmctl(id, IPC_RMID, nullptr);
  fallback_ = std::to_string(id);
  for (std::size_t part = 0; part < wire::parts.size() && memory != MAP_FAILED; ++part)
    chunk_parts_[part] = static_cast<char*>(memory) + wire::parts[part].begin;
  return memory;
}

SharedMemory::SharedMemory(const wire::Settings& settings) : token_(random_hex(wire::token_length)) {
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  void* memory = file_size.rlim_cur >= wire::shared_memory_bytes ? map_file() : map_segment();
  if (memory == MAP_FAILED) {
    fail("cannot map the memory that frametap shares with the app: {}. Check `ulimit -v`.", describe_errno(errno));
  }
  madvise(memory, file_.is_open() ? wire::header_bytes : wire::shared_memory_bytes, MADV_DONTDUMP);
  header_ = static_cast<wire::Header*>(memory);
  header_->version = wire::layout_version;
  header_->fingerprint = wire::function_table_fingerprint;
  token_.copy(header_->token, wire::token_length);
  header_->settings = settings;
  header_->collector.hold(getpid(), gettid());
}

wire::Chunk& SharedMemory::chunk(wire::ChunkLink link) {
  const std::size_t offset = wire::offset_of_chunk(link);
  const std::size_t part = wire::part_at(offset);
  const auto [begin, end] = wire::parts[part];
  if (chunk_parts_[part] == nullptr) {
    void* memory =
        mmap(nullptr, end - begin, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(begin));
    if (memory == MAP_FAILED)
      fail("cannot map more of the memory that frametap shares with the app: {}. Check `ulimit -v`.",
           describe_errno(errno));
    chunk_parts_[part] = static_cast<char*>(memory);
  }
  return *reinterpret_cast<wire::Chunk*>(chunk_parts_[part] + (offset - begin));
}

SharedMemory::~SharedMemory() {
  // The memory stays mapped. This thread's list of robust mutexes runs through it, and unlocking would follow
  // pointers that the app could have overwritten.
  header_->stopped.store(1);
}

}  // namespace frametap::inline collect
