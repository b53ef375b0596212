// Calls NVTX through NVIDIA's own headers, as its script says.
//
//   push, push-wide, push-registered, start, mark, name-thread  TEXT
//   pop, end, end-elsewhere         the last ends the latest started range on a new thread
//   domain NAME                     for all that follows; '' is the default one
//   fork                            the child goes on, and the parent waits for it
//   levels                          prints what the pushes and pops so far have returned
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <cstdio>
#include <thread>
#include <vector>

#include "script.h"

namespace {

nvtxDomainHandle_t domain = nullptr;
std::vector<nvtxRangeId_t> started;
std::string levels;

nvtxEventAttributes_t event(nvtxMessageType_t type, nvtxMessageValue_t message) {
  return {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = type, .message = message};
}

void note(int level) { levels += std::to_string(level) + ' '; }

void push(const nvtxEventAttributes_t& attributes) { note(nvtxDomainRangePushEx(domain, &attributes)); }

void push_wide(const std::string& text) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::wstring wide(text.size(), 0);
  std::mbstowcs(wide.data(), text.c_str(), wide.size());
  domain != nullptr ? push(event(NVTX_MESSAGE_TYPE_UNICODE, {.unicode = wide.c_str()}))
                    : note(nvtxRangePushW(wide.c_str()));
}

void end() {
  domain != nullptr ? nvtxDomainRangeEnd(domain, started.back()) : nvtxRangeEnd(started.back());
  started.pop_back();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const auto plain = [](const std::string& text) { return event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = text.c_str()}); };
  Steps steps;
  steps.plain = {
      {"pop", [] { note(domain != nullptr ? nvtxDomainRangePop(domain) : nvtxRangePop()); }},
      {"end", end},
      {"end-elsewhere", [] { std::thread(end).join(); }},
      {"fork",
       [] {
         if (fork() != 0) wait(nullptr), _exit(0);
       }},
      {"levels", [] { std::puts(levels.c_str()); }},
  };
  steps.with_number = {{"sleep", [](long microseconds) { usleep(microseconds); }}};
  steps.with_text = {
      {"domain", [](const std::string& name) { domain = name.empty() ? nullptr : nvtxDomainCreateA(name.c_str()); }},
      {"push",
       [&](const std::string& text) { domain != nullptr ? push(plain(text)) : note(nvtxRangePushA(text.c_str())); }},
      {"push-wide", push_wide},
      {"push-registered",
       [](const std::string& text) {
         push(event(NVTX_MESSAGE_TYPE_REGISTERED, {.registered = nvtxDomainRegisterStringA(domain, text.c_str())}));
       }},
      {"start",
       [&](const std::string& text) {
         const nvtxEventAttributes_t attributes = plain(text);
         started.push_back(domain != nullptr ? nvtxDomainRangeStartEx(domain, &attributes)
                                             : nvtxRangeStartA(text.c_str()));
       }},
      {"mark", [](const std::string& text) { nvtxMarkA(text.c_str()); }},
      {"name-thread", [](const std::string& name) { nvtxNameOsThreadA(gettid(), name.c_str()); }},
  };
  act_out(argv + 1, steps);
}
