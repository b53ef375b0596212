#include "check/worker.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include <fmt/format.h>
#include "base/message.h"
#include "check/check.h"
#include "check/protocol.h"

namespace frametap::inline check {

void be_check_worker() {
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(worker_socket, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_SEQPACKET) {
    say(fmt::format("{} is for frametap's own use. Run `frametap check`.", worker_flag));
    _exit(2);
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fcntl(worker_socket, F_SETFD, FD_CLOEXEC);
  send_message(worker_socket, {{"pid", getpid()}});

  std::unique_ptr<Renderer> renderer;
  std::optional<Stage> stage;
  const auto open_stage = [&](const nlohmann::json& request) {
    const auto choice = request.at("open").get<RendererChoice>();
    for (const auto& [api, open] : {std::pair{Api::opengl, &open_opengl},
                                    {Api::vulkan, &open_vulkan},
                                    {Api::opencl, &open_opencl},
                                    {Api::cuda, &open_cuda}}) {
      if (request.at("api") == info(api).name) renderer = open(choice);
    }
    stage.emplace(*renderer, choice.has_window, [] { send_message(worker_socket, nlohmann::json::object()); });
    if (request.contains("units")) {
      stage->units = request.at("units").get<std::int64_t>();
    } else if (!choice.has_window) {
      stage->calibrate();
    }
    return stage->units;
  };
  for (nlohmann::json request; (request = receive_message(worker_socket)).is_object();) {
    nlohmann::json answer;
    try {
      if (request.contains("open")) {
        answer["done"] = open_stage(request);
      } else {
        answer["done"] = stage.value().run(find_check(request.at("run").get<std::string>()).workload);
      }
    } catch (const Unable& lack) {
      answer = {{"unable", lack.what()}};
    } catch (const std::exception& error) {
      answer = {{"failed", error.what()}};
    }
    send_message(worker_socket, answer);
  }
  // Nothing is torn down, since the answers are given, and a driver may crash or hang on its way out.
  _exit(0);
}

}  // namespace frametap::inline check
