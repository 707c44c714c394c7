/* Storing past the caches. Where an instruction set cannot, there are no loops. */
#include "kernels/loops/stream.h"

#include "runtime/simd/vector.h"

#ifdef X86
static void copy(char *to, const char *from, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(Vec))
        X86_FLOAT(stream)((Elem *)(to + done), vec_load((const Elem *)(from + done)));
}

static void fence(void) {
    _mm_sfence();
}

const TnStreamLoops TN_LOOP(stream) = {copy, fence};
#else
const TnStreamLoops TN_LOOP(stream) = {NULL, NULL};
#endif
