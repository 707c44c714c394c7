/*
 * The window driver: each output pixel combines a box of input pixels, one axis at a time. It
 * serves pooling, its gradients and interpolation, which differ only in their axes' rules.
 */
#ifndef TENON_KERNELS_WINDOW_WINDOW_H
#define TENON_KERNELS_WINDOW_WINDOW_H

#include "kernels/common/image.h"
#include "kernels/window/window_loops.h"

#define TN_MAX_AXES 3

typedef struct TnAxis TnAxis;

/* The window of output `index`. A weighted rule also writes the weights, which start as zeros. */
typedef TnWindow TnWindowRule(const TnAxis *axis, int64_t index, double *weights);

struct TnAxis {
    TnWindowRule *rule; /* NULL leaves the axis as it is */
    int64_t in_size, out_size;
    int64_t step; /* between a window's inputs */
    /* Bounds: n windows in a row lie within (n - 1) * advance + reach inputs. */
    int64_t advance, reach;

    /* For the rule alone. */
    int64_t kernel, stride, padding;
    int64_t divisor; /* fixed, or 0 to count */
    bool counts_padding, aligns_corners;
    double scale;
    bool places_in_float32;
    TnWindowRule *forward; /* the rule that a gradient's rule reverses */
};

typedef struct TnWindowing {
    TnWindowKind kind;
    TnDtype compute; /* a compute type that the kind has a loop for */
    int axis_count;
    TnAxis axes[TN_MAX_AXES]; /* of the last dimensions */
} TnWindowing;

/* The sizes of `input` once its axes have been combined. */
TnShape tn_windowed_shape(const TnWindowing *windowing, const TnTensor *input);

/* Describes the out, and for TN_WINDOW_ARGMAX the indices, and accounts for tn_run_windows(). */
bool tn_plan_windows(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                     const TnWindowing *windowing, const TnTensor *input);

/*
 * The tensors may have any strides, and the input is empty only if the out is. `indices` is NULL
 * unless the kind is TN_WINDOW_ARGMAX.
 */
bool tn_run_windows(TnKernelContext *ctx, const TnWindowing *windowing, const TnTensor *input,
                    const TnTensor *out, const TnTensor *indices);

#endif
