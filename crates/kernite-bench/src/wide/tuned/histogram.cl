kernel void histogram(global uint *counts, global const float *restrict values, int len, int bins,
                      float low, float high) {
    int i = get_global_id(0);
    if (i >= len) return;
    int bin = (int)((values[i] - low) / (high - low) * bins);
    atomic_inc(&counts[clamp(bin, 0, bins - 1)]);
}
