// Launches an empty kernel many times, and prints the nanoseconds of its thread's CPU time that a launch takes.
//
//   opencl_loop plain|events
//
// With "events" it does what any profiler must: it has an event for each launch, and reads that event's times.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <ctime>
#include <string_view>

int main(int count, char** words) {
  const bool has_events = count > 1 && std::string_view(words[1]) == "events";
  const char* source = "kernel void nothing() {}";
  cl_platform_id platform{};
  cl_device_id device{};
  if (clGetPlatformIDs(1, &platform, nullptr) != 0 ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != 0)
    return 2;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, has_events ? CL_QUEUE_PROFILING_ENABLE : 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "nothing", nullptr);

  constexpr int batches = 200, launches = 500;
  timespec start{}, end{};
  for (int batch = -1; batch < batches; ++batch) {
    if (batch == 0) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    // The device starts only once the batch is queued, so that its threads do not fight this one for the driver's
    // locks.
    cl_event gate = clCreateUserEvent(context, nullptr), events[launches];
    const std::size_t one = 1;
    for (cl_event& event : events)
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, &event == events ? 1 : 0,
                             &event == events ? &gate : nullptr, has_events ? &event : nullptr);
    clSetUserEventStatus(gate, CL_COMPLETE), clReleaseEvent(gate);
    clFinish(queue);
    for (int at = 0; at < launches && has_events; ++at) {
      cl_ulong time = 0;
      for (const cl_profiling_info which :
           {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END})
        clGetEventProfilingInfo(events[at], which, sizeof time, &time, nullptr);
      clReleaseEvent(events[at]);
    }
  }
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  std::printf("%f\n", static_cast<double>((end.tv_sec - start.tv_sec) * 1'000'000'000 + end.tv_nsec - start.tv_nsec) /
                          (batches * launches));
}
