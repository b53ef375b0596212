// The machine code of the libraries' entry points. Each passes its number to the one wrapper, in the third
// floating-point register, which none of their functions takes an argument in.
#pragma once

// clang-format off
#if defined(__x86_64__)
#define FRAMETAP_ENTRY_TAIL "movd %r11d, %xmm2\n jmp FrametapLibraryCall@PLT\n"
#define FRAMETAP_ENTRY(tail, number) "endbr64\n mov $" number ", %r11d\n jmp " tail "\n .p2align 4\n"
#else
#define FRAMETAP_ENTRY_TAIL "fmov s2, w17\n b FrametapLibraryCall\n"
#define FRAMETAP_ENTRY(tail, number) "hint 34\n mov w17, " number "\n b " tail "\n .p2align 4\n"
#endif
#define FRAMETAP_ENTRY_BYTES 16

#define FRAMETAP_ENTRIES_BEGIN(tail) \
  ".pushsection .text\n .p2align 4\n .cfi_startproc\n" tail ":\n" FRAMETAP_ENTRY_TAIL ".p2align 4\n"
#define FRAMETAP_EXPORTED_ENTRY(tail, symbol, number)                                      \
  ".globl " symbol "\n .type " symbol ", %function\n" symbol ":\n" FRAMETAP_ENTRY(tail, number) \
  ".size " symbol ", . - " symbol "\n"
#define FRAMETAP_ENTRIES_END ".cfi_endproc\n .popsection\n"
// clang-format on
