/* An interpreter author's first program: resolve an operator by name, then call it. */
#include <stdio.h>

#include <tenon/tenon.h>

int main(void) {
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);

    /* Once, when a model is loaded. */
    const TnKernel *add = tn_registry_resolve(&ctx, registry, "aten::add.out", TN_FLOAT32);

    /* Tensors are views of your own memory. */
    float matrix_data[] = {1, 2, 3, 4, 5, 6}, row_data[] = {10, 20, 30}, out_data[6];
    TnTensor matrix, row, out;
    tn_tensor_wrap(&ctx, &matrix, TN_FLOAT32, TN_INTS(2, 3), matrix_data);
    tn_tensor_wrap(&ctx, &row, TN_FLOAT32, TN_INTS(3), row_data);
    tn_tensor_wrap(&ctx, &out, TN_FLOAT32, TN_INTS(2, 3), out_data);

    /* add.out(Tensor self, Tensor other, *, Scalar alpha, Tensor(a!) out) */
    TnValue args[] = {tn_box_tensor(&matrix), tn_box_tensor(&row), tn_box_int(2),
                      tn_box_tensor(&out)};
    tn_call(&ctx, add, args, TN_COUNT(args), NULL);

    /* The first failure stops every later call, so one check covers them all. */
    if (tn_ok(&ctx))
        printf("%g %g %g\n%g %g %g\n", out_data[0], out_data[1], out_data[2], out_data[3],
               out_data[4], out_data[5]);
    else
        fprintf(stderr, "%s\n", ctx.message);

    tn_registry_destroy(registry);
    tn_context_release(&ctx);
    return !tn_ok(&ctx);
}
