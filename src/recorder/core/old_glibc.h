// Binds the recorder to the versions that its imports have in glibc 2.31, whatever it is built on. Later releases moved
// these functions from libpthread and libdl into libc under new versions, and kept the old ones.
// The build puts this header before each source.
#pragma once

#if defined(__x86_64__)
#define FRAMETAP_BIND_TO(name, version_on_x86) asm(".symver " #name ", " #name "@GLIBC_" version_on_x86)
#else
#define FRAMETAP_BIND_TO(name, version_on_x86) asm(".symver " #name ", " #name "@GLIBC_2.17")
#endif

FRAMETAP_BIND_TO(dlerror, "2.2.5");
FRAMETAP_BIND_TO(pthread_attr_getstack, "2.2.5");
FRAMETAP_BIND_TO(pthread_getattr_np, "2.2.5");
FRAMETAP_BIND_TO(pthread_key_create, "2.2.5");
FRAMETAP_BIND_TO(pthread_setspecific, "2.2.5");
FRAMETAP_BIND_TO(pthread_mutex_trylock, "2.2.5");
FRAMETAP_BIND_TO(pthread_mutexattr_init, "2.2.5");
FRAMETAP_BIND_TO(pthread_mutexattr_setpshared, "2.2.5");
FRAMETAP_BIND_TO(pthread_mutexattr_setrobust, "2.12");
