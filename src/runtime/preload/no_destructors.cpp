// Programs launch kernels from the destructors of their globals, by which time this library's own statics and
// thread-locals would be gone. The linker sends their registrations here, so they last until the process ends.
extern "C" {

int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
int __wrap___cxa_thread_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

}  // extern "C"
