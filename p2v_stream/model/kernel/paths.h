/* Compiles the file PATH_FILE once for each instruction set, and says which can run here.
 * That file defines PATH(update), whose type is Update.
 */
#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ints){__VA_ARGS__})
#endif

#define PATH(name) name##_portable /* SSE2 on x86, NEON on ARM */
#define TARGET
#define LANES 4
#define EVEN 0, 2, 4, 6
#define ODD 1, 3, 5, 7
#include "path.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

#define PATH(name) name##_avx2
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14
#define ODD 1, 3, 5, 7, 9, 11, 13, 15
#include "path.h"

#define PATH(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define LANES 16
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#include "path.h"
#endif

/* NULL where the processor lacks the instructions. */
static Update find_path(const char *name) {
#if defined(__x86_64__)
    if (!strcmp(name, "avx512") && __builtin_cpu_supports("avx512f")) return update_avx512;
    if (!strcmp(name, "avx2") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return update_avx2;
#endif
    return strcmp(name, "portable") ? NULL : update_portable;
}

/* Decay drives unused weights toward denormals, which are slow on x86. */
static void run_path(Update update, Step *step) {
#if defined(__x86_64__)
    unsigned int before = _mm_getcsr();
    _mm_setcsr(before | 0x8040); /* flush to zero, denormals are zero */
    update(step);
    _mm_setcsr(before);
#else
    update(step);
#endif
}
