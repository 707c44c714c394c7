/* The functions that filters.yaml names. The generated header checks their signatures. */
#include "filters.h"

/* A kernel gets contiguous tensors of the dtypes that it declared, with `out` already resized. */
bool my_relu_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    (void)ctx;
    const float *input = self->data;
    float *output = out->data;
    for (int64_t i = 0, count = tn_numel(self); i < count; i++)
        output[i] = input[i] < 0 ? 0 : input[i];
    return true;
}

enum { MAX_WIDTH = 255 };

/* Refuses what the kernel cannot do, describes the out, and announces the scratch. */
bool median_filter_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[0].tensor;
    int64_t width = args[1].integer;
    TN_CHECK(ctx, self->rank > 0, "self must have a dimension to filter along");
    TN_CHECK(ctx, width > 0 && width <= MAX_WIDTH && width % 2 == 1,
             "width must be odd and from 1 to %d, but is %" PRId64, MAX_WIDTH, width);
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    tn_plan_scratch(plan, width * tn_thread_count(ctx), sizeof(float));
    return true;
}

typedef struct Filter {
    const float *input;
    float *output;
    float *windows; /* one for each thread */
    int64_t width;
    int64_t row_length;
} Filter;

/* The ends of the row are repeated to fill the window. */
static float median_around(const Filter *filter, const float *row, int64_t center, float *window) {
    for (int64_t count = 0; count < filter->width; count++) {
        int64_t at = center - filter->width / 2 + count, slot = count;
        float value = row[at < 0 ? 0 : at < filter->row_length ? at : filter->row_length - 1];
        for (; slot > 0 && window[slot - 1] > value; slot--)
            window[slot] = window[slot - 1];
        window[slot] = value;
    }
    return window[filter->width / 2];
}

static void filter_elements(void *argument, int64_t begin, int64_t end, int worker) {
    const Filter *filter = argument;
    float *window = filter->windows + worker * filter->width;
    for (int64_t i = begin; i < end; i++) {
        int64_t column = i % filter->row_length;
        filter->output[i] = median_around(filter, filter->input + i - column, column, window);
    }
}

bool median_filter_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t width,
                          TnTensor *out) {
    float *windows = tn_scratch(ctx, (size_t)(width * tn_thread_count(ctx)) * sizeof(float));
    TN_TRY(windows);
    Filter filter = {self->data, out->data, windows, width, self->sizes[self->rank - 1]};
    tn_parallel_for(ctx, tn_numel(self), /* grain */ 4096, filter_elements, &filter);
    return true;
}
