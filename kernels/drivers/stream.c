/* Writing an out that is too large for the caches. */
#include "kernels/drivers/stream.h"

#include <string.h>

#include "kernels/loops/stream.h"
#include "runtime/loops.h"

TN_SINGLE_LOOPS(const TnStreamLoops, stream);

bool tn_can_stream(TnIsa isa) {
    return TN_ISA_ROWS > 1 && TN_PICK(stream_loops, isa, TN_FLOAT32)->copy != NULL;
}

void tn_stream_begin(TnStream *stream, TnIsa isa, void *to) {
    stream->loops = TN_PICK(stream_loops, isa, TN_FLOAT32);
    stream->to = to;
    stream->begin = stream->end = (uintptr_t)to % TN_ALIGNMENT;
}

/* Only whole lines go past the caches: a part of one would cost more than it saves. */
void tn_stream_advance(TnStream *stream, size_t size) {
    stream->end += size;
    size_t whole = stream->end / TN_ALIGNMENT * TN_ALIGNMENT, first = 0;
    if (whole == 0)
        return;
    if (stream->begin) {
        first = TN_ALIGNMENT;
        memcpy(stream->to, stream->buffer + stream->begin, first - stream->begin);
        stream->to += first - stream->begin;
        stream->begin = 0;
    }
    stream->loops->copy(stream->to, stream->buffer + first, whole - first);
    stream->to += whole - first;
    stream->end -= whole;
    if (stream->end)
        memcpy(stream->buffer, stream->buffer + whole, TN_ALIGNMENT);
}

void tn_stream_end(TnStream *stream) {
    memcpy(stream->to, stream->buffer + stream->begin, stream->end - stream->begin);
    stream->loops->fence();
}
