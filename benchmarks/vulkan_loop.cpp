// Records cheap Vulkan commands as fast as it can, on each of some threads, and prints a thread's CPU time for one as
// JSON. One in four is a draw, for which the layer has to look its command buffer up. Nothing is submitted.
//
//   vulkan_loop THREADS CALLS
#include <vulkan/vulkan.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

namespace {

constexpr long calls_a_buffer = 10'000;

VkDevice make_device() {
  const VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice gpu = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  std::uint32_t count = 1;
  if (vkCreateInstance(&instance_info, nullptr, &instance) != VK_SUCCESS ||
      vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0 || count == 0 ||
      vkCreateDevice(gpu, &device_info, nullptr, &device) != VK_SUCCESS) {
    std::fputs("no Vulkan device\n", stderr);
    std::exit(1);
  }
  return device;
}

long cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

#define LOOK_UP(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

long record(VkDevice device, long buffers) {
  const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  vkCreateCommandPool(device, &pool_info, nullptr, &buffer_info.commandPool);
  vkAllocateCommandBuffers(device, &buffer_info, &buffer);
  const auto set_scissor = LOOK_UP(vkCmdSetScissor);
  const auto set_line_width = LOOK_UP(vkCmdSetLineWidth);
  const auto set_stencil = LOOK_UP(vkCmdSetStencilReference);
  const auto draw = LOOK_UP(vkCmdDraw);
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const VkRect2D area{{}, {16, 16}};

  long total = 0;
  for (; buffers > 0; --buffers) {
    vkResetCommandPool(device, buffer_info.commandPool, 0);
    vkBeginCommandBuffer(buffer, &begin);
    const long start = cpu_nanoseconds();
    for (long call = 0; call < calls_a_buffer; call += 4) {
      set_scissor(buffer, 0, 1, &area);
      set_line_width(buffer, 1);
      set_stencil(buffer, VK_STENCIL_FACE_FRONT_BIT, 1);
      draw(buffer, 3, 1, 0, 0);
    }
    total += cpu_nanoseconds() - start;
    vkEndCommandBuffer(buffer);
  }
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::vector<std::thread> threads(std::strtoul(argv[1], nullptr, 10));
  const long buffers = std::strtol(argv[2], nullptr, 10) / calls_a_buffer;
  VkDevice device = make_device();
  std::atomic<long> total = 0;
  for (std::thread& thread : threads) thread = std::thread([&] { total += record(device, buffers); });
  for (std::thread& thread : threads) thread.join();
  std::printf("{\"ns_per_call\": %.3f}\n",
              static_cast<double>(total) / static_cast<double>(buffers * calls_a_buffer * std::ssize(threads)));
}
