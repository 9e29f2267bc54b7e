// The user's program's end of the channel to veclane. channel.py has the other, and the protocol.

#include "ascendc/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

extern "C" decltype(memcmp) __real_memcmp;

namespace veclane {

int64_t block_index = 0, block_count = 0;

namespace {

// One range of addresses holds the window on UB, and then every allocation of GM. Gaps part them
// and no address is used twice, so a stray or stale pointer does not reach another allocation.
constexpr size_t ARENA_BYTES = size_t{1} << 38;
constexpr size_t WINDOW_BYTES = size_t{16} << 20;  // The most that UB can be.
char* arena;
size_t arena_used;

FILE* channel;
thread_local bool in_kernel = false;

constexpr int MOST_FRAMES = 24;
enum Request : uint64_t { RETURN, READ, WRITE };

void transfer(Request request, void* data, size_t size)
{
    for (char* next = static_cast<char*>(data); size;) {
        const int link = fileno(channel);
        const ssize_t moved = request == READ ? write(link, next, size) : read(link, next, size);
        if (moved > 0) {
            next += moved;
            size -= moved;
        } else if (!moved || errno != EINTR) {
            _exit(EXIT_FAILURE);
        }
    }
}

_Unwind_Reason_Code send_frame(_Unwind_Context* context, void* sent)
{
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    // A return address is that of the instruction after the call.
    fprintf(channel, " %zx", size_t(address - !interrupted));
    return ++*static_cast<int*>(sent) < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void send_text(const char* text)
{
    fputs(" x", channel);
    for (; *text; text++) {
        fprintf(channel, "%02x", uint8_t(*text));
    }
}

uint64_t exchange(const char* handler, const char* name, std::initializer_list<Argument> arguments)
{
    fflush(stdout);  // The program is killed if the call is an error.
    fputs(handler, channel);
    send_text(name);
    int frames = 0;
    _Unwind_Backtrace(send_frame, &frames);
    for (const Argument& argument : arguments) {
        fprintf(channel, ",%s", argument.kind);
        send_text(argument.text);
        for (long long word : argument.words) {
            fprintf(channel, " %lld", word);
        }
    }
    fputc('\n', channel);
    fflush(channel);
    while (true) {
        struct { Request request; uint64_t value, size; } message;
        transfer(WRITE, &message, sizeof message);
        if (message.request == RETURN) {
            return message.value;
        }
        transfer(message.request, reinterpret_cast<void*>(message.value), message.size);
    }
}

// The compiler reports an access before it happens, perhaps before the call that gives the value,
// and leaves out a store to what the same run of code has loaded, however long that run is. So
// stores are found by watching the latest accesses' bytes. pointers.py refuses any that is missed.
struct Watch {
    char* address;
    size_t size;
    char* before;
    bool is_due;  // A store that counts even if it changes nothing.
};
constexpr int WATCHES = 4096;
Watch watches[WATCHES];
int newest_watch = 0;

// Take the bytes from `first` to `end` as they now are.
void remember(const char* first, const char* end)
{
    for (Watch& watch : watches) {
        const char* const stop = watch.address + watch.size;
        for (const char* at = first > watch.address ? first : watch.address;
             at < end && at < stop; at++) {
            watch.before[at - watch.address] = *at;
        }
    }
}

// A load may belong to the copy that makes a store, so it waits only for stores that it can see.
void report_stores(bool only_changes = false)
{
    for (int age = 0; age < WATCHES; age++) {
        Watch& watch = watches[(newest_watch + WATCHES - age) % WATCHES];
        const bool changed = watch.size && __real_memcmp(watch.before, watch.address, watch.size);
        if (changed || (watch.is_due && !only_changes)) {
            exchange("pointers.stored", "pointer", {int64_t(watch.address), int64_t(watch.size)});
            remember(watch.address, watch.address + watch.size);
            watch.is_due = false;
        }
    }
}

void report_access(const void* pointer, size_t size, bool is_store)
{
    if (!in_kernel || uintptr_t(pointer) - uintptr_t(arena) >= ARENA_BYTES || !size) {
        return;
    }
    report_stores(!is_store);
    exchange("pointers.access", "pointer", {int64_t(pointer), int64_t(size), is_store});
    Watch& watch = watches[newest_watch = (newest_watch + 1) % WATCHES];
    watch = {(char*)pointer, size, static_cast<char*>(realloc(watch.before, size)), is_store};
    remember(watch.address, watch.address + size);
}

void report_signal(int number)
{
    exchange("host.crash", "", {number});
}

void* map_next(size_t size)
{
    char* const start = arena + arena_used + GAP_BYTES;
    const size_t free_bytes = ARENA_BYTES - arena_used;
    if (size > free_bytes || free_bytes - size < 3 * GAP_BYTES) {
        return nullptr;
    }
    arena_used += (size / GAP_BYTES + 2) * GAP_BYTES;
    return mprotect(start, size, PROT_READ | PROT_WRITE) ? nullptr : start;
}

// Before the constructors of the user's globals.
__attribute__((constructor(101))) void start()
{
    const int socket = atoi(getenv(CHANNEL_SETTING));
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    channel = fdopen(socket, "w");
    arena = (char*)mmap(nullptr, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED || !map_next(WINDOW_BYTES)) {
        perror("veclane: cannot reserve 256 GiB of addresses for GM (see ulimit -v)");
        _exit(EXIT_FAILURE);
    }
    // The handler has a stack of its own, in case the program has overflowed the other.
    static char spare[256 << 10];
    const stack_t stack = {.ss_sp = spare, .ss_flags = 0, .ss_size = sizeof spare};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = report_signal;
    action.sa_flags = SA_ONSTACK;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
        sigaction(number, &action, nullptr);
    }
}

}  // namespace

uint64_t call(const char* handler, const char* name, std::initializer_list<Argument> arguments)
{
    report_stores();
    return exchange(handler, name, arguments);
}

void* allocate(const char* name, size_t size)
{
    void* const pointer = map_next(size);
    call("host.allocate", name, {int64_t(pointer), scalar(size)});
    return pointer;
}

void release(const char* name, void* pointer)
{
    if (pointer) {
        const size_t size = call("host.release", name, {int64_t(pointer)});
        mmap(pointer, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
}

char* ub_window() { return arena + GAP_BYTES; }

void begin_launch(const char* kernel, int64_t blocks)
{
    call("host.begin_launch", kernel, {blocks, int64_t(ub_window()), WINDOW_BYTES});
    block_count = blocks;
    in_kernel = true;
}

void end_block()
{
    call("host.end_block", "launch", {});
    block_index++;
}

void end_launch()
{
    in_kernel = false;
    for (Watch& watch : watches) {
        watch.size = 0;
    }
    call("host.end_launch", "launch", {});
    block_index = block_count = 0;
}

}  // namespace veclane

// GCC's -fsanitize=kernel-address has the user's code call these before it reads or writes memory.
// It leaves out the C library's functions, so the linker's --wrap sends those here.
extern "C" {

#define ACCESS_HOOKS(size)                                                                  \
    void __asan_load##size##_noabort(void* at) { veclane::report_access(at, size, false); } \
    void __asan_store##size##_noabort(void* at) { veclane::report_access(at, size, true); }

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

void __asan_loadN_noabort(void* at, size_t size) { veclane::report_access(at, size, false); }
void __asan_storeN_noabort(void* at, size_t size) { veclane::report_access(at, size, true); }
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char*) {}
void __asan_after_dynamic_init() {}

decltype(memmove) __real_memmove;
decltype(memset) __real_memset;

void* __wrap_memmove(void* dst, const void* src, size_t size)
{
    veclane::report_access(src, size, false);
    veclane::report_access(dst, size, true);
    return __real_memmove(dst, src, size);
}

void* __wrap_memcpy(void* dst, const void* src, size_t size)
{
    return __wrap_memmove(dst, src, size);
}

void* __wrap_memset(void* dst, int value, size_t size)
{
    veclane::report_access(dst, size, true);
    return __real_memset(dst, value, size);
}

int __wrap_memcmp(const void* one, const void* other, size_t size)
{
    veclane::report_access(one, size, false);
    veclane::report_access(other, size, false);
    return __real_memcmp(one, other, size);
}

}  // extern "C"
