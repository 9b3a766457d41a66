/* An OpenCL library that stands between kernite and the real one, and misbehaves to order.
   It has only the functions that kernite calls, so a new call cannot escape the sweep unseen.
   mod.rs declares and describes the variables through which a test drives it. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void *P;
typedef uint32_t U;
typedef uint64_t Bits;
typedef size_t Z;

atomic_long countdown, persists, status, fails_commands, fired;
atomic_long handles, bytes, budget, pins, pieces, launches, waits, builds;
atomic_long watched_start, watched_end, dangling;
atomic_long empty_platform, twins, first_twin_has_no_context, builds_fail, company, met;
atomic_long tears_down, splits_drivers, losses, apple_ticks, second_driver, first_is_integrated;

enum { WAIT_LIST_ERROR = -14, USE_HOST_PTR = 8, MEM_FLAGS = 0x1101, MEM_SIZE = 0x1102 };
enum { NAME = 0x102B, UNIFIED_MEMORY = 0x1035, QUEUE_CONTEXT = 0x1090 };

static P library;
__attribute__((constructor)) static void open_library(void) {
    library = dlopen("libOpenCL.so.1", RTLD_NOW);
}
#define REAL(name) \
    ({ static _Atomic(P) real; (__typeof__(name) *)(real ? real : (real = dlsym(library, #name))); })

/* ---- Failures ---- */

static atomic_int is_torn_down;

static void tear_down(void) {
    is_torn_down = tears_down;
    if (is_torn_down) usleep(200000);
}

static int is_due(void) {
    if (is_torn_down) abort();
    if (!(persists && fired) && (countdown <= 0 || --countdown != 0)) return 0;
    return ++fired;
}
static int call_fails(void) { return !fails_commands && is_due(); }
static int command_fails(void) { return fails_commands && is_due(); }

/* Events of commands that ended in error, and whether the next clFinish is to tell. */
static _Atomic(P) failed_events[1024];
static atomic_int failed_count, finish_fails;

static _Atomic(P) *find_failed(P event) {
    for (int i = 0; i < failed_count && i < 1024; i++)
        if (failed_events[i] == event) return &failed_events[i];
    return NULL;
}

int clEnqueueMarkerWithWaitList(P, U, P, P *);

/* Accepts a command that does nothing and ends in error. */
static int end_in_error(P queue, P *event) {
    if (!event) {
        finish_fails = 1;
        return 0;
    }
    int result = REAL(clEnqueueMarkerWithWaitList)(queue, 0, NULL, event);
    failed_events[failed_count++ % 1024] = *event;
    handles++;
    return result;
}

/* Each context, in order of making. The first `losses` of them refuse every command. */
static _Atomic(P) contexts[64];
static atomic_int context_count;

int clGetCommandQueueInfo(P, U, Z, P, P);

static int is_lost(P queue) {
    P context = NULL;
    if (losses) REAL(clGetCommandQueueInfo)(queue, QUEUE_CONTEXT, sizeof context, &context, NULL);
    for (int i = 0; i < losses; i++)
        if (contexts[i] == context) return 1;
    return 0;
}

/* ---- Made-up answers to queries ---- */

static struct { U query; Z size; char value[256]; } answers[16];
static int answer_count;

void answer(U query, const char *value, Z size) {
    answers[answer_count].query = query;
    answers[answer_count].size = size;
    memcpy(answers[answer_count++].value, value, size);
}

static int give(const void *answer, Z bytes, P value, Z *size) {
    if (value) memcpy(value, answer, bytes);
    if (size) *size = bytes;
    return 0;
}

static int has_answer(U query, Z room, P value, Z *size) {
    for (int i = 0; i < answer_count; i++) {
        if (answers[i].query != query) continue;
        if (value && room >= answers[i].size) memcpy(value, answers[i].value, answers[i].size);
        if (size) *size = answers[i].size;
        return 1;
    }
    return 0;
}

/* ---- The shapes of OpenCL's functions ---- */

#define PLAIN(name, parameters, arguments, before) \
    int name parameters { if (call_fails()) return status; before; return REAL(name) arguments; }

#define CREATE(name, parameters, arguments, before, ...) \
    P name parameters { \
        if (call_fails()) { *error = status; return NULL; } \
        before; \
        P made = REAL(name) arguments; \
        handles += made != NULL; \
        __VA_ARGS__; \
        return made; \
    }

/* A failed release is the driver's leak, so it counts as done. */
#define RELEASE(name, before) \
    int name(P handle) { \
        before; \
        handles--; \
        int result = REAL(name)(handle); \
        return call_fails() ? status : result; \
    }

#define ENQUEUE(name, parameters, arguments, before, on_failure) \
    int name parameters { \
        if (call_fails()) return status; \
        if (is_lost(queue)) return -5; \
        if (command_fails()) { on_failure; return end_in_error(queue, event); } \
        before; \
        int result = REAL(name) arguments; \
        handles += event && !result; \
        return result; \
    }

/* ---- Discovery ---- */

#define RUSTICL ((P)1)
/* The first twin is told from the second by its lowest bit, if it is to differ. */
#define UNMARKED(device) ((P)((uintptr_t)(device) & ~(uintptr_t)1))

int clGetPlatformIDs(U room, P *platforms, U *count) {
    if (call_fails()) return status;
    U extra = empty_platform || second_driver;
    if (platforms && extra) *platforms++ = RUSTICL, room--;
    int result = REAL(clGetPlatformIDs)(room, platforms, count);
    if (count) *count += extra;
    if (splits_drivers)
        for (char *rest = getenv("OCL_ICD_FILENAMES"); (rest = strchr(rest, ':'));) *rest++ = 0;
    return result;
}

int clGetDeviceIDs(P platform, Bits type, U room, P *devices, U *count) {
    if (call_fails()) return status;
    if (platform == RUSTICL && !second_driver) return -1;
    if (platform == RUSTICL) REAL(clGetPlatformIDs)(1, &platform, NULL);
    int result = REAL(clGetDeviceIDs)(platform, type, room, devices, count);
    if (!result && twins) {
        devices[1] = devices[0];
        devices[0] = (char *)devices[0] + (first_twin_has_no_context || first_is_integrated);
        *count = 2;
    }
    return result;
}

PLAIN(clGetDeviceInfo, (P device, U query, Z room, P value, Z *size),
      (UNMARKED(device), query, room, value, size),
      if (query == UNIFIED_MEMORY && first_is_integrated)
          return give(&(U){device != UNMARKED(device)}, sizeof(U), value, size);
      if (query == NAME && first_is_integrated && device != UNMARKED(device))
          return give("integrated", sizeof "integrated", value, size);
      if (has_answer(query, room, value, size)) return 0)
PLAIN(clGetPlatformInfo, (P platform, U b, Z c, P value, Z *size), (platform, b, c, value, size),
      if (platform == RUSTICL) return give("rusticl", sizeof "rusticl", value, size))

/* ---- Contexts, queues and programs ---- */

CREATE(clCreateContext, (P a, U b, P *devices, P d, P e, int *error), (a, b, devices, d, e, error),
       atexit(tear_down);
       if (*devices != UNMARKED(*devices)) { *error = -2; return NULL; },
       contexts[context_count++ % 64] = made)
CREATE(clCreateCommandQueue, (P a, P b, Bits c, int *error), (a, b, c, error), )
CREATE(clCreateProgramWithSource, (P a, U b, P c, P d, int *error), (a, b, c, d, error), )
CREATE(clCreateKernel, (P a, P b, int *error), (a, b, error), )
RELEASE(clReleaseContext, )
RELEASE(clReleaseCommandQueue, )
RELEASE(clReleaseProgram, )
RELEASE(clReleaseKernel, )
PLAIN(clGetContextInfo, (P a, U b, Z c, P d, P e), (a, b, c, d, e), )
PLAIN(clBuildProgram, (P a, U b, P c, P d, P e, P f), (a, b, c, d, e, f),
      builds++; if (builds_fail) { usleep(50000); return -11; }
      if (tears_down) usleep(500000))
PLAIN(clCompileProgram, (P a, U b, P c, P d, U e, P f, P g, P h, P i), (a, b, c, d, e, f, g, h, i), )
CREATE(clLinkProgram, (P a, U b, P c, P d, U e, P f, P g, P h, int *error),
       (a, b, c, d, e, f, g, h, error), )
PLAIN(clGetProgramBuildInfo, (P a, P b, U c, Z d, P e, P f), (a, b, c, d, e, f), )
PLAIN(clGetKernelInfo, (P a, U b, Z c, P d, P e), (a, b, c, d, e), )
PLAIN(clGetKernelArgInfo, (P a, U b, U c, Z d, P e, P f), (a, b, c, d, e, f), )
PLAIN(clGetKernelWorkGroupInfo, (P a, P b, U query, Z room, P value, Z *size),
      (a, b, query, room, value, size), if (has_answer(query, room, value, size)) return 0)
PLAIN(clSetKernelArg, (P a, U b, Z c, P d), (a, b, c, d), )

/* ---- Memory ---- */

int clGetMemObjectInfo(P, U, Z, P, P);

static void forget_memory(P memory) {
    Z size;
    Bits flags;
    REAL(clGetMemObjectInfo)(memory, MEM_SIZE, sizeof size, &size, NULL);
    REAL(clGetMemObjectInfo)(memory, MEM_FLAGS, sizeof flags, &flags, NULL);
    bytes -= size;
    pins -= !!(flags & USE_HOST_PTR);
}

CREATE(clCreateBuffer, (P a, Bits flags, Z size, P d, int *error), (a, flags, size, d, error),
       if (budget && bytes + (long)size > budget) { *error = -4; return NULL; }
       bytes += size; pins += !!(flags & USE_HOST_PTR))
RELEASE(clReleaseMemObject, forget_memory(handle))
PLAIN(clSetMemObjectDestructorCallback, (P a, P b, P c), (a, b, c), )

/* ---- Commands ---- */

static void note_transfer(U blocks, P host) {
    pieces += !blocks;
    dangling += !blocks && (long)host >= watched_start && (long)host < watched_end;
}

/* Holds the thread until `company` are waiting at once, or a minute has passed. */
static void await_company(void) {
    static atomic_long arrived;
    if (!company || met) return;
    arrived++;
    for (int i = 0; i < 60000 && !met; i++) {
        if (arrived >= company) met = 1;
        usleep(1000);
    }
    arrived--;
}

ENQUEUE(clEnqueueWriteBuffer, (P queue, P b, U blocks, Z d, Z e, P host, U g, P h, P *event),
        (queue, b, blocks, d, e, host, g, h, event), note_transfer(blocks, host), )
ENQUEUE(clEnqueueReadBuffer, (P queue, P b, U blocks, Z d, Z size, P host, U g, P h, P *event),
        (queue, b, blocks, d, size, host, g, h, event), note_transfer(blocks, host),
        memset(host, 0xAA, size / 2))
ENQUEUE(clEnqueueFillBuffer, (P queue, P b, P c, Z d, Z e, Z f, U g, P h, P *event),
        (queue, b, c, d, e, f, g, h, event), , )
ENQUEUE(clEnqueueCopyBuffer, (P queue, P b, P c, Z d, Z e, Z f, U g, P h, P *event),
        (queue, b, c, d, e, f, g, h, event), , )
ENQUEUE(clEnqueueNDRangeKernel, (P queue, P b, U c, P d, P e, P f, U g, P h, P *event),
        (queue, b, c, d, e, f, g, h, event), launches++, )
RELEASE(clReleaseEvent, _Atomic(P) *failed = find_failed(handle); if (failed) *failed = NULL)
PLAIN(clFlush, (P a), (a), )

int clGetEventProfilingInfo(P event, U query, Z room, P value, Z *size) {
    if (call_fails()) return status;
    if (has_answer(query, room, value, size)) return 0;
    int result = REAL(clGetEventProfilingInfo)(event, query, room, value, size);
    if (apple_ticks) *(Bits *)value = *(Bits *)value / 125 * 3;
    return result;
}

int clFinish(P queue) {
    if (call_fails()) return status;
    waits++;
    int result = REAL(clFinish)(queue);
    return atomic_exchange(&finish_fails, 0) ? status : result;
}

int clWaitForEvents(U count, P *events) {
    if (call_fails()) return status;
    waits++;
    await_company();
    int result = REAL(clWaitForEvents)(count, events);
    for (U i = 0; i < count; i++)
        if (find_failed(events[i])) return WAIT_LIST_ERROR;
    return result;
}
