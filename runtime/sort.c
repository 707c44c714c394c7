/* Heapsort. */
#include "runtime/sort.h"

/* Puts `index` at `parent` in the heap, or as far below as it belongs. */
static void sift_down(uint32_t *heap, size_t count, size_t parent, uint32_t index,
                      TnPrecedes *precedes, const void *state) {
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && precedes(state, heap[child], heap[child + 1]);
        if (!precedes(state, index, heap[child]))
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = index;
}

void tn_sort_indices(uint32_t *indices, size_t count, TnPrecedes *precedes, const void *state) {
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(indices, count, parent, indices[parent], precedes, state);
    while (count-- > 1) {
        uint32_t displaced = indices[count];
        indices[count] = indices[0];
        sift_down(indices, count, 0, displaced, precedes, state);
    }
}
