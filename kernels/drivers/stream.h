/* Writing an out that is too large for the caches, front to back, through a small buffer. */
#ifndef TENON_KERNELS_DRIVERS_STREAM_H
#define TENON_KERNELS_DRIVERS_STREAM_H

#include "tenon/context.h"

/* An out of this size has left the caches before anything reads it. */
#define TN_STREAM_MIN_OUT_BYTES ((size_t)16 << 20)

/* A stream should be at least this long, to pay for its end. */
#define TN_STREAM_MIN_BYTES 8192

/* The most that one tn_stream_advance() takes. */
#define TN_STREAM_PIECE 1024

typedef struct TnStream {
    _Alignas(TN_ALIGNMENT) char buffer[TN_ALIGNMENT + TN_STREAM_PIECE];
    const struct TnStreamLoops *loops;
    char *to;          /* where the first waiting byte belongs */
    size_t begin, end; /* the waiting bytes, which lie in their lines as they will at `to` */
} TnStream;

bool tn_can_stream(TnIsa isa);

void tn_stream_begin(TnStream *stream, TnIsa isa, void *to);

/* Where to put the next bytes. */
static inline char *tn_stream_room(TnStream *stream) {
    return stream->buffer + stream->end;
}

/* Takes `size` bytes that were put in the room. */
void tn_stream_advance(TnStream *stream, size_t size);

/* Writes what is still waiting. */
void tn_stream_end(TnStream *stream);

#endif
