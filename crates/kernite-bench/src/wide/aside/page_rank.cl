#define DAMPING 0.85f

kernel void page_rank(global float *restrict next, global const float *restrict ranks,
                      global const uint *restrict degrees, global const int *restrict starts,
                      global const int *restrict sources, int pages) {
    int page = get_global_id(0);
    if (page >= pages) return;
    float sum = 0.0f;
    for (int k = starts[page], end = starts[page + 1]; k < end; k++) {
        int source = sources[k];
        sum += ranks[source] / (float)degrees[source];
    }
    next[page] = (1.0f - DAMPING) / (float)pages + DAMPING * sum;
}
