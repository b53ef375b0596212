// Entry points that look at a call and then jump on, leaving no frame behind.
//
// dlsym and dlopen decide by their return address which library is asking, and vfork and clone return twice on one
// stack. An ordinary wrapper would break all of them, and C++ cannot promise a tail call.
#pragma once

#include "recorder/core/abi.h"

namespace frametap::recorder {

/// Where a call goes: on to `destination` with its own arguments and return address or, if that is null, back to the
/// caller with `result`.
struct Route {
  void* destination;
  void* result;
};

}  // namespace frametap::recorder

// clang-format off
#if defined(__x86_64__)
#define FRAMETAP_TAIL_JUMP_CODE(router)                                                   \
  "endbr64\n"                                                                             \
  "sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n"                                           \
  "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n"                           \
  "mov %rcx, 24(%rsp)\n mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n"                          \
  "mov %rsp, %rdi\n mov 56(%rsp), %rsi\n"                                                 \
  "call " router "\n"                                                                     \
  "mov %rax, %r11\n mov %rdx, %rax\n"                                                     \
  "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n"                           \
  "mov 24(%rsp), %rcx\n mov 32(%rsp), %r8\n mov 40(%rsp), %r9\n"                          \
  "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n"                                          \
  "test %r11, %r11\n jz 1f\n jmp *%r11\n"                                                 \
  "1: ret\n"
#else
#define FRAMETAP_TAIL_JUMP_CODE(router)                                                   \
  "hint 34\n" /* bti c */                                                                 \
  "stp x29, x30, [sp, -80]!\n .cfi_def_cfa_offset 80\n .cfi_offset 29, -80\n .cfi_offset 30, -72\n" \
  "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n" \
  "add x0, sp, 16\n mov x1, x30\n"                                                        \
  "bl " router "\n"                                                                       \
  "mov x16, x0\n mov x17, x1\n"                                                           \
  "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n ldp x6, x7, [sp, 64]\n" \
  "ldp x29, x30, [sp], 80\n .cfi_restore 29\n .cfi_restore 30\n .cfi_def_cfa_offset 0\n"  \
  "cbz x16, 1f\n br x16\n"                                                                \
  "1: mov x0, x17\n ret\n"
#endif

/// Exports `symbol`. The function body that follows sees `arguments` and `caller`, and returns a Route.
#define FRAMETAP_TAIL_JUMP(symbol)                                                        \
  asm(".pushsection .text\n .p2align 4\n .globl " #symbol "\n .type " #symbol ", %function\n" \
      #symbol ":\n .cfi_startproc\n"                                                      \
      FRAMETAP_TAIL_JUMP_CODE("frametap_route_" #symbol)                                  \
      ".cfi_endproc\n .size " #symbol ", . - " #symbol "\n .popsection\n");               \
  extern "C" [[gnu::used]] ::frametap::recorder::Route frametap_route_##symbol(           \
      [[maybe_unused]] const ::frametap::recorder::Word* arguments, [[maybe_unused]] const void* caller)
// clang-format on
